import { pathToFileURL } from "node:url";
import { ts } from "@ts-morph/common";
import { createReport, relay } from "../../diagnostics/report.js";
import {
  isJsonObject,
  memberAt,
  pointerKeys,
  type JsonObject,
  type JsonValue,
} from "../../model/json.js";
import type { Content } from "../document.js";
import type { Reader } from "../reader.js";
import type { Document } from "../source.js";
import { refuseZodModule, warnOfZodSchemas } from "../zod/beside-types.js";
import { Converter, EndlessType } from "./converter.js";
import { Definitions, type Defined } from "./definitions.js";
import { docCommentOf, fileCommentOf } from "./doc-comments.js";
import {
  reportBrokenExports,
  reportCompilerFault,
  reportTypeErrors,
  warnOfLostTags,
} from "./faults.js";
import { isInPackage } from "./imports.js";
import { createProgram, positionOf } from "./program.js";
import { declarationsOf, original } from "./spelling.js";
import { isIgnored } from "./tags.js";

/** The exported types of a TypeScript file, as a JSON Schema. It is never run. Undefined if faults were reported. */
export function readTypeScript(
  outer: Reader,
  content: Content,
  defined: Defined,
): Document | undefined {
  const reader = { ...outer, report: createReport() };
  const document = read(reader, content, defined);
  relay(reader.report.diagnostics, outer.report);
  return reader.report.hasErrors() ? undefined : document;
}

function read(
  reader: Reader,
  content: Content,
  defined: Defined,
): Document | undefined {
  const program = createProgram(reader, content);
  const entry = program.getSourceFile(content.path);
  if (reader.report.hasErrors()) return undefined;
  if (!entry) throw new Error(`The compiler did not read ${content.file}`);
  const ownFiles = program
    .getSourceFiles()
    .filter((file) => file === entry || !isInPackage(file.fileName));
  for (const file of ownFiles) {
    // What follows the first syntax error is mostly its echo.
    const [fault] = program.getSyntacticDiagnostics(file);
    if (fault) reportCompilerFault(reader, fault);
  }
  if (reader.report.hasErrors()) return undefined;

  const checker = program.getTypeChecker();
  for (const file of ownFiles) reportBrokenExports(reader, checker, file);
  if (reader.report.hasErrors()) return undefined;
  const uri = pathToFileURL(content.path).href;
  const definitions = new Definitions(
    checker,
    entry,
    uri,
    reader.coreNames,
    defined,
  );
  const exported = exportedTypes(checker, entry, definitions);
  const symbols = exported.map(({ symbol }) => symbol);
  if (refuseZodModule(reader, content.file, ownFiles, symbols))
    return undefined;
  if (exported.length === 0) {
    reader.report.error(
      positionOf(reader, entry, 0),
      "The file exports no type.",
      "Export an interface or an alias. A generic type is read only where it is used.",
    );
    return undefined;
  }

  const converter = new Converter(reader, checker, definitions);
  const aliases = new Map<string, JsonObject>();
  for (const { name, symbol } of exported) {
    const isKnown = definitions.own.has(symbol);
    const reference = definitions.refer(symbol, name);
    if (isKnown)
      aliases.set(definitions.freeName(name ?? "Default"), reference);
  }
  try {
    for (const [symbol, name] of definitions.own)
      converter.define(symbol, name);
  } catch (error) {
    if (error instanceof EndlessType) return undefined;
    throw error;
  }

  const declarations = [...definitions.own.keys()]
    .flatMap(declarationsOf)
    .filter((node) => ownFiles.includes(node.getSourceFile()));
  warnOfZodSchemas(reader, checker, entry, declarations);
  reportTypeErrors(reader, program, declarations);
  if (reader.report.hasErrors()) return undefined;
  for (const at of converter.unresolved) {
    converter.refuse(
      { at },
      "This rests on a type in a package that is not known, or is not JSON.",
    );
  }
  if (reader.report.hasErrors()) return undefined;
  for (const declaration of declarations) {
    warnOfLostTags(reader, checker, declaration, converter.honoured);
  }

  const description = fileCommentOf(entry);
  const value = {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    ...(description && { description }),
    $defs: Object.fromEntries([...converter.schemas, ...aliases]),
  };
  function locate(pointer: string) {
    let origin: ts.Node | undefined;
    let member: JsonValue | undefined = value;
    for (const key of pointerKeys(pointer)) {
      member = memberAt(member, key);
      if (isJsonObject(member))
        origin = converter.origins.get(member) ?? origin;
    }
    return origin
      ? positionOf(
          reader,
          ts.getNameOfDeclaration(origin as ts.Declaration) ?? origin,
        )
      : { file: content.file, line: 1, column: 1 };
  }
  return { uri, value, locate };
}

function exportedTypes(
  checker: ts.TypeChecker,
  entry: ts.SourceFile,
  definitions: Definitions,
): { name: string | undefined; symbol: ts.Symbol }[] {
  const exportsOf = (module: ts.Symbol | undefined) =>
    module ? checker.getExportsOfModule(module) : [];
  return exportsOf(checker.getSymbolAtLocation(entry))
    .map((exported) => ({
      name: exported.name === "default" ? undefined : exported.name,
      symbol: original(checker, exported),
    }))
    .filter(
      ({ symbol }) =>
        definitions.isDefinition(symbol) &&
        !declarationsOf(symbol).map(docCommentOf).some(isIgnored),
    );
}
