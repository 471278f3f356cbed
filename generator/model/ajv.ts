import { Ajv2020, type ValidateFunction } from "ajv/dist/2020.js";
import { replaceKeywords } from "./ajv-keywords.js";
import { own } from "./json.js";
import { lookupIn } from "./lookup.js";
import type { Model } from "./model.js";
import {
  mapSubschemas,
  patternFlags,
  type DefinitionId,
  type Schema,
} from "./schema.js";

/** Gives the validator of a definition, or of any schema in the model. Each compiles on first use. */
export type AjvFor = (target: DefinitionId | Schema) => ValidateFunction;

/**
 * Validates in process, for commands that cannot run generated code. Ajv takes
 * 19.99 for no multiple of 0.01, unless `decimal` allows for rounding.
 */
export function ajvFor(model: Model, { decimal = false } = {}): AjvFor {
  const lookup = lookupIn(model);
  const regExp = (pattern: string) =>
    new RegExp(pattern, patternFlags(pattern));
  const ajv = new Ajv2020({
    strict: false,
    allErrors: true,
    validateFormats: false,
    validateSchema: false,
    ownProperties: true,
    ...(decimal && { multipleOfPrecision: 6 }),
    // Most validators run a few times, so compiling them is the cost.
    meta: false,
    inlineRefs: false,
    code: {
      optimize: false,
      regExp: Object.assign(regExp, { code: "new RegExp" }),
    },
  });
  replaceKeywords(ajv);

  const added = new Set<DefinitionId>();
  function uriOf(id: DefinitionId): string {
    const uri = `model:/${Buffer.from(id).toString("hex")}`;
    if (!added.has(id)) {
      added.add(id);
      ajv.addSchema(withUris(lookup(id).schema), uri);
    }
    return uri;
  }

  function withUris(schema: Schema): Schema {
    if (typeof schema === "boolean") return schema;
    const copy = mapSubschemas(schema, withUris);
    if (copy.$ref) copy.$ref = uriOf(copy.$ref);
    // Ajv passes over a property of this name, but not over a pattern.
    const hidden = own(copy.properties, "__proto__");
    if (hidden !== undefined)
      copy.patternProperties = {
        "^__proto__$": hidden,
        ...copy.patternProperties,
      };
    return copy;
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
