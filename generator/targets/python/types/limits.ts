import type { Limit, Type } from "../../../plan/declarations/declarations.js";
import { toPortablePattern } from "../../../plan/patterns.js";
import type { PythonFile } from "../file.js";
import { printCall, printJson, printRawString } from "../text.js";

/** What `Annotated` holds beside a type: the arguments of pydantic's `Field`, and other marks. */
export type Marks = { field: string[]; others: string[] };

/** The keywords that pydantic's `Field` enforces exactly and exports, for each type. */
const FIELD_ARGUMENTS: Partial<Record<Type["kind"], Record<string, string>>> = {
  string: { minLength: "min_length", maxLength: "max_length" },
  list: { minItems: "min_length", maxItems: "max_length" },
  map: { minProperties: "min_length", maxProperties: "max_length" },
  integer: {
    minimum: "ge",
    exclusiveMinimum: "gt",
    maximum: "le",
    exclusiveMaximum: "lt",
    multipleOf: "multiple_of",
  },
};

/** A format is no rule, and a Python float cannot hold a fraction that JavaScript rounds. */
export function isEnforced({ keyword, value }: Limit): boolean {
  const isRounded =
    /^-?\d+[.e]/i.test(value) && String(Number(value)) !== value;
  return keyword !== "format" && !isRounded;
}

/** A type's own limits, in `Field` where that can take them, and otherwise in the runtime's `Limits`. */
export function spellLimits(
  type: Type,
  file: Pick<PythonFile, "runtime">,
): Marks {
  const field: Record<string, string> = {};
  // A keyword may repeat, and an argument may not.
  const groups: Record<string, string>[] = [];
  const isWhole = type.kind === "integer" ? /^-?\d+$/ : /^\d{1,15}$/;
  for (const { keyword, value } of (type.limits ?? []).filter(isEnforced)) {
    if (isImplied(keyword, type)) continue;
    const argument = FIELD_ARGUMENTS[type.kind]?.[keyword];
    if (argument && isWhole.test(value) && !(argument in field)) {
      field[argument] = value;
      continue;
    }
    const group = groups.find((each) => !(keyword in each)) ?? {};
    if (!groups.includes(group)) groups.push(group);
    group[keyword] =
      keyword === "pattern"
        ? printRawString(toPortablePattern(JSON.parse(value) as string))
        : printJson(value);
  }
  return {
    field: Object.entries(field).map(([name, value]) => `${name}=${value}`),
    others: groups.map((group) =>
      printCall(file.runtime("rules", "Limits"), [], group),
    ),
  };
}

/** A tuple of a fixed length has no need of bounds on it. */
function isImplied(keyword: string, type: Type): boolean {
  return (
    type.kind === "tuple" &&
    type.rest.kind === "never" &&
    type.required === type.items.length &&
    keyword !== "uniqueItems"
  );
}
