import type { Options } from "json-schema-to-typescript";
import { generateType } from "json-schema-to-typescript/dist/src/generator.js";
import type {
  AST,
  TInterfaceParam,
} from "json-schema-to-typescript/dist/src/types/AST.js";
import type { TypeScriptFile } from "../file.js";
import { escapeComment, printString } from "../text.js";
import { NEVER, type ObjectType, type Type } from "./type.js";

// Types go straight to the printing stage of json-schema-to-typescript. Its
// earlier stages would rename definitions, make interfaces of them and obey
// keywords such as `tsType`.

/** The printer reads no other option. */
const OPTIONS = { unknownAny: true } as Options;

export function printType(type: Type, imports: TypeScriptFile): string {
  return (
    silenceLogging(() => generateType(toAst(type, imports), OPTIONS))
      // The printer leaves separators and direction marks raw in a quoted key.
      .replace(/^"(?:[^"\\\n]|\\[^\n])*"(?=\??: )/gm, (key) =>
        printString(JSON.parse(key) as string),
      )
      .replace(/^\/\*\*\n \* (.*)\n \*\/$/gm, "/** $1 */")
  );
}

/** The printer logs to stdout whenever the environment has `VERBOSE`. */
function silenceLogging(print: () => string): string {
  const { VERBOSE } = process.env;
  if (!VERBOSE) return print();
  delete process.env["VERBOSE"];
  try {
    return print();
  } finally {
    process.env["VERBOSE"] = VERBOSE;
  }
}

function toAst(type: Type, imports: TypeScriptFile): AST {
  const convert = (inner: Type) => toAst(inner, imports);
  switch (type.form) {
    case "text":
      return type === NEVER ? { type: "NEVER" } : toCustomAst(type.key);
    case "name":
      return toCustomAst(imports.type(type.id));
    case "array":
      return { type: "ARRAY", params: convert(type.item) };
    case "tuple":
      return {
        type: "TUPLE",
        // Left to itself, the printer spells optional items as a union of every length.
        minItems: type.items.length,
        params: type.items
          .map(convert)
          .map((item, index) =>
            index < type.required
              ? item
              : toCustomAst(`${generateType(item, OPTIONS)}?`),
          ),
        ...(type.rest !== NEVER && { spreadParam: convert(type.rest) }),
      };
    case "object":
      return {
        type: "INTERFACE",
        superTypes: [],
        params: toParams(type, convert),
      };
    case "union":
      return { type: "UNION", params: type.types.map(convert) };
    case "intersection":
      return { type: "INTERSECTION", params: type.types.map(convert) };
  }
}

function toCustomAst(code: string): AST {
  return { type: "CUSTOM_TYPE", params: code };
}

/** The printer adds `undefined` to an index signature that has optional members to cover. */
function toParams(
  { members, signature }: ObjectType,
  convert: (type: Type) => AST,
): TInterfaceParam[] {
  const list = members.map(({ name, type, required, comment }) => {
    const ast = convert(type);
    if (comment) ast.comment = escapeComment(comment);
    return toParam(name, ast, required, false);
  });
  if (signature) {
    const { prefix, type } = signature;
    const key = prefix ? `\`${prefix}\${string}\`` : "string";
    list.push(toParam(`[key: ${key}]`, convert(type), true, true));
  }
  return list;
}

function toParam(
  keyName: string,
  ast: AST,
  isRequired: boolean,
  isIndexSignature: boolean,
): TInterfaceParam {
  return {
    keyName,
    ast,
    isRequired,
    isIndexSignature,
    isPatternProperty: false,
    isUnreachableDefinition: false,
  };
}
