import { diffModules } from "../../generator/tools/diff/diff.js";
import { buildModel } from "../support/model.js";

export const ID = "com.example/sample";

export const ref = (name: string) => ({ $ref: `#/$defs/${name}` });

export const object = (
  properties: object,
  required: string[] = [],
  rest = {},
) => ({
  type: "object",
  properties,
  required,
  ...rest,
});

export const message = (method: string, params: unknown = object({})) =>
  object({ method: { const: method }, params }, ["method", "params"]);

/** An extension whose one method, `sample/get`, has these params and this result. */
export const sample = (
  params: unknown,
  result: unknown = object({}),
  others = {},
) => ({
  GetRequest: message("sample/get", params),
  GetResult: result,
  ...others,
});

export async function buildVersion($defs: object, manifest: object = {}) {
  const model = await buildModel({ $defs }, { id: ID, ...manifest });
  return { model, module: model.modules[0] };
}

export async function listChanges(before: object, after: object) {
  return diffModules(await buildVersion(before), await buildVersion(after))
    .changes;
}
