import { findRoundedConstants } from "../../../model/exact-numbers.js";
import { isScalar } from "../../../model/json-types.js";
import type { JsonValue } from "../../../model/json.js";
import {
  isAnything,
  saysOnly,
  findSoleReference,
  type Schema,
  type SchemaObject,
} from "../../../model/schema.js";
import { valueLiteral } from "../text.js";
import { list } from "./code.js";
import { partName } from "./function-names.js";
import { typeCheck } from "./json-types.js";
import type { ValidatorFile } from "./validator-file.js";

/** A check, and the detail that it takes: `aString`, or `arrayOf` and `checkIcon`. */
export type Use = [check: string] | [check: string, detail: string];

/** How to check a schema without a function of its own, if there is a way. */
export function shorthand(
  schema: Schema,
  name: string,
  file: ValidatorFile,
): Use | undefined {
  const check = existingCheck(schema, file);
  if (check) return [check];
  if (typeof schema === "boolean") return undefined;
  if (isPlainEnum(schema)) return enumUse(schema.enum ?? [], file);
  const type = schema.type?.join();
  if (type === "null" && saysOnly(schema, "type")) return enumUse([null], file);
  if (type === "array" && saysOnly(schema, "type", "items")) {
    const item = checkOf(schema.items ?? true, partName(name, "item"), file);
    return [file.runtime("arrayOf"), item];
  }
  if (type === "object" && saysOnly(schema, "type", "additionalProperties")) {
    const member = schema.additionalProperties ?? true;
    return [
      file.runtime("recordOf"),
      checkOf(member, partName(name, "value"), file),
    ];
  }
  return undefined;
}

export function useOf(schema: Schema, name: string, file: ValidatorFile): Use {
  return shorthand(schema, name, file) ?? [file.hoist(schema, name)];
}

/** A check for a schema that takes no detail, so that it can be passed on. */
export function checkOf(
  schema: Schema,
  name: string,
  file: ValidatorFile,
): string {
  return existingCheck(schema, file) ?? file.hoist(schema, name);
}

/** The call that applies a check to the value in hand. */
export function applied([check, ...detail]: Use): string {
  return `${check}(${["run", "value", ...detail].join(", ")})`;
}

/** The statement that applies a schema to the value in hand, unless it allows anything. */
export function apply(
  schema: Schema,
  name: string,
  file: ValidatorFile,
): string[] {
  return isAnything(schema) ? [] : [`${applied(useOf(schema, name, file))};`];
}

/** Whether comparing a value with a schema's constants is all there is to check. */
export function isPlainEnum(schema: SchemaObject): boolean {
  return (
    schema.enum !== undefined &&
    saysOnly(schema, "enum") &&
    findRoundedConstants(schema).length === 0
  );
}

export function enumUse(values: JsonValue[], file: ValidatorFile): Use {
  if (values.length === 0) return [file.runtime("nothing")];
  const scalar = soleScalar(values);
  return scalar
    ? [file.runtime("exactly"), scalar]
    : [file.runtime("among"), list(values.map(valueLiteral))];
}

/** The code for an enum's only member, if `===` can compare it. */
export function soleScalar([first, second]: JsonValue[]): string | undefined {
  const isSole = first !== undefined && second === undefined;
  return isSole && isScalar(first) ? valueLiteral(first) : undefined;
}

function existingCheck(
  schema: Schema,
  file: ValidatorFile,
): string | undefined {
  if (schema === false) return file.runtime("nothing");
  if (schema === true || isAnything(schema)) return file.runtime("anything");
  const id = findSoleReference(schema);
  if (id) return file.reference(id);
  const [type, other] = schema.type ?? [];
  const check = type && !other && saysOnly(schema, "type") && typeCheck(type);
  return check ? file.runtime(check) : undefined;
}
