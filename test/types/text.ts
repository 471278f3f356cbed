import { emitTypes } from "../../generator/targets/typescript/types/types.js";
import { createContext, buildModel } from "../support/model.js";

/** The text of a document's `types.ts`. */
export async function typesOf(schema: unknown) {
  const model = await buildModel(schema);
  return (await emitTypes(model.modules[0], createContext(model))).text;
}

/** A declaration's type on one line, without comments. */
export function spelling(types: string, symbol: string) {
  const declaration = types
    .replace(/^\/\*\*[^]*?\*\/\n/gm, "")
    .split(/^export type /m)
    .find((text) => text.startsWith(`${symbol} = `));
  return declaration
    ?.slice(`${symbol} = `.length)
    .replace(/;\s*$/, "")
    .replaceAll("{\n", "{ ")
    .replaceAll("\n}", " }")
    .replaceAll("\n", "; ");
}
