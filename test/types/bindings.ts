import { join } from "node:path";
import { valueLiteral } from "../../generator/emit/text.js";
import { emitTypes } from "../../generator/emit/types/types.js";
import { emitValidators } from "../../generator/emit/validators/validators.js";
import { compile } from "../support/compile.js";
import { writeFiles } from "../support/folders.js";
import { contextOf, modelOf } from "../support/model.js";

/** The text of a document's `types.ts`. */
export async function typesOf(schema: unknown) {
  const model = await modelOf(schema);
  return (await emitTypes(model.modules[0], contextOf(model))).text;
}

/** Writes a document's types and validators to `<folder>/<name>`, and loads the validators. */
export async function writeBindings(
  folder: string,
  name: string,
  schema: unknown,
) {
  const model = await modelOf(schema, { name });
  const [module] = model.modules;
  const types = await emitTypes(module, contextOf(model));
  const validators = emitValidators(module, contextOf(model));
  writeFiles(folder, {
    [types.path]: types.text,
    [validators.path]: validators.text,
  });
  const exports = await import(join(folder, validators.path));
  return {
    types: types.text,
    isValid: (symbol: string, value: unknown) =>
      !exports[`${symbol}Schema`]["~standard"].validate(value).issues,
  };
}

export type Claim = { type: string; accepts?: unknown[]; rejects?: unknown[] };

/** A file that compiles only if the types beside it accept and reject these values. */
export function claimsFile(claims: Claim[]) {
  const lines = claims.flatMap(({ type, accepts = [], rejects = [] }) => {
    const use = (value) => `use<types.${type}>(${valueLiteral(value)});`;
    return [
      ...accepts.map(use),
      ...rejects.map((value) => `// @ts-expect-error\n${use(value)}`),
    ];
  });
  return [
    `import type * as types from "./types.js";`,
    "declare function use<T>(value: T): void;",
    "export type { types, use };",
    ...lines,
  ].join("\n");
}

/** Compiles a folder once, and gives the complaints about each subfolder. Any other complaint counts against all. */
export async function compileEach(folder: string) {
  const complaints = (await compile(folder, { types: [] }))
    .split(/\n(?! )/)
    .filter(Boolean);
  return (name: string) =>
    complaints.filter(
      (line) => line.startsWith(`${name}/`) || !/^[\w-]+\//.test(line),
    );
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
