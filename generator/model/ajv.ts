import { Ajv2020, type ValidateFunction } from "ajv/dist/2020.js";
import { allModules } from "./lookup.js";
import type { Model } from "./model.js";
import {
  mapSubschemas,
  patternFlags,
  type DefinitionId,
  type Schema,
} from "./schema.js";

/** Gives the validator of a definition, or of any schema in the model. Each compiles on first use. */
export type AjvFor = (target: DefinitionId | Schema) => ValidateFunction;

/** Validates in process, for commands that cannot run generated code. */
export function ajvFor(model: Model): AjvFor {
  const regExp = (pattern: string) =>
    new RegExp(pattern, patternFlags(pattern));
  const ajv = new Ajv2020({
    strict: false,
    allErrors: true,
    validateFormats: false,
    validateSchema: false,
    ownProperties: true,
    code: { regExp: Object.assign(regExp, { code: "new RegExp" }) },
  });
  for (const module of allModules(model)) {
    for (const { id, schema } of module.definitions) {
      ajv.addSchema(withUris(schema), uriOf(id));
    }
  }
  const compiled = new Map<DefinitionId | Schema, ValidateFunction>();
  return (target) => {
    const validate =
      compiled.get(target) ??
      ajv.compile(
        typeof target === "string" ? { $ref: uriOf(target) } : withUris(target),
      );
    compiled.set(target, validate);
    return validate;
  };
}

function uriOf(id: DefinitionId): string {
  return `model:/${Buffer.from(id).toString("hex")}`;
}

function withUris(schema: Schema): Schema {
  if (typeof schema === "boolean") return schema;
  const copy = mapSubschemas(schema, withUris);
  if (copy.$ref) copy.$ref = uriOf(copy.$ref);
  return copy;
}
