/** What generated checks import, by the runtime file that has it. */
const EXPORTS = {
  "validation/run": ["Run", "fail", "once"],
  "validation/values": [
    "aBoolean",
    "aNumber",
    "aString",
    "among",
    "anArray",
    "anInteger",
    "anObject",
    "anything",
    "exactly",
    "isArray",
    "isInteger",
    "isLonger",
    "isMultiple",
    "isNumber",
    "isObject",
    "isShorter",
    "nothing",
    "safeIntegers",
  ],
  "validation/objects": [
    "Name",
    "listKeys",
    "optional",
    "optionalString",
    "otherProperties",
    "own",
    "patternProperties",
    "propertyNames",
    "recordOf",
    "required",
    "requiredString",
    "requiredTag",
  ],
  "validation/arrays": [
    "Items",
    "arrayOf",
    "contains",
    "item",
    "items",
    "otherItems",
    "uniqueItems",
  ],
  "validation/unions": ["anyOf", "matches", "oneOf"],
} as const;

export type RuntimeName = (typeof EXPORTS)[keyof typeof EXPORTS][number];

export const RUNTIME_FILES = Object.fromEntries(
  Object.entries(EXPORTS).flatMap(([file, names]) =>
    names.map((name) => [name, file]),
  ),
) as Record<RuntimeName, string>;
