import { findRoundedConstants } from "../../../model/exact-numbers.js";
import { isScalar } from "../../../model/json-types.js";
import type { JsonValue } from "../../../model/json.js";
import {
  findSoleReference,
  isAnything,
  saysOnly,
  type Schema,
  type SchemaObject,
} from "../../../model/schema.js";
import { printValue } from "../text.js";
import { namePart } from "./function-names.js";
import { printList, getTypeCheck } from "./statements.js";
import type { ValidatorFile } from "./validator-file.js";

/** A check, and the detail that it takes: `aString`, or `arrayOf` and `checkIcon`. */
export type Use = [check: string] | [check: string, detail: string];

/** How to check a schema without a function of its own, if there is a way. */
export function findShorthand(
  schema: Schema,
  name: string,
  file: ValidatorFile,
): Use | undefined {
  const check = findExistingCheck(schema, file);
  if (check) return [check];
  if (typeof schema === "boolean") return undefined;
  if (isPlainEnum(schema)) return chooseEnumUse(schema.enum ?? [], file);
  const type = schema.type?.join();
  if (type === "null" && saysOnly(schema, "type"))
    return chooseEnumUse([null], file);
  if (type === "array" && saysOnly(schema, "type", "items")) {
    const item = chooseCheck(
      schema.items ?? true,
      namePart(name, "item"),
      file,
    );
    return [file.runtime("arrayOf"), item];
  }
  if (type === "object" && saysOnly(schema, "type", "additionalProperties")) {
    const member = schema.additionalProperties ?? true;
    return [
      file.runtime("recordOf"),
      chooseCheck(member, namePart(name, "value"), file),
    ];
  }
  return undefined;
}

export function chooseUse(
  schema: Schema,
  name: string,
  file: ValidatorFile,
): Use {
  return findShorthand(schema, name, file) ?? [file.hoist(schema, name)];
}

/** A check for a schema that takes no detail, so that it can be passed on. */
export function chooseCheck(
  schema: Schema,
  name: string,
  file: ValidatorFile,
): string {
  return findExistingCheck(schema, file) ?? file.hoist(schema, name);
}

/** The call that applies a check to the value in hand. */
export function printUse([check, ...detail]: Use): string {
  return `${check}(${["run", "value", ...detail].join(", ")})`;
}

/** The statement that applies a schema to the value in hand, unless it allows anything. */
export function printApplication(
  schema: Schema,
  name: string,
  file: ValidatorFile,
): string[] {
  return isAnything(schema)
    ? []
    : [`${printUse(chooseUse(schema, name, file))};`];
}

/** Whether comparing a value with a schema's constants is all there is to check. */
export function isPlainEnum(schema: SchemaObject): boolean {
  return (
    schema.enum !== undefined &&
    saysOnly(schema, "enum") &&
    findRoundedConstants(schema).length === 0
  );
}

export function chooseEnumUse(values: JsonValue[], file: ValidatorFile): Use {
  if (values.length === 0) return [file.runtime("nothing")];
  const scalar = printSoleScalar(values);
  return scalar
    ? [file.runtime("exactly"), scalar]
    : [file.runtime("among"), printList(values.map(printValue))];
}

/** The code for an enum's only member, if `===` can compare it. */
export function printSoleScalar([first, second]: JsonValue[]):
  string | undefined {
  const isSole = first !== undefined && second === undefined;
  return isSole && isScalar(first) ? printValue(first) : undefined;
}

function findExistingCheck(
  schema: Schema,
  file: ValidatorFile,
): string | undefined {
  if (schema === false) return file.runtime("nothing");
  if (schema === true || isAnything(schema)) return file.runtime("anything");
  const id = findSoleReference(schema);
  if (id) return file.reference(id);
  const [type, other] = schema.type ?? [];
  const check =
    type && !other && saysOnly(schema, "type") && getTypeCheck(type);
  return check ? file.runtime(check) : undefined;
}
