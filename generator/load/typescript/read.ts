import { pathToFileURL } from "node:url";
import { ts } from "@ts-morph/common";
import { createReport, relay } from "../../diagnostics/report.js";
import {
  isJsonObject,
  findChild,
  splitPointer,
  type JsonValue,
} from "../../model/json.js";
import type { Content } from "../document.js";
import { settleNumbers } from "../exact-numbers.js";
import type { Reader } from "../reader.js";
import type { Document } from "../source.js";
import { refuseZodModule, warnOfZodSchemas } from "../zod/beside-types.js";
import { Converter, EndlessType, MOST_DEPTH } from "./converter.js";
import { findPlace, listDeclarations } from "./declarations.js";
import { Definitions, type Defined } from "./definitions.js";
import { readFileComment } from "./doc-comments.js";
import {
  listExports,
  nameExports,
  sortExports,
  warnOfAbsences,
} from "./exports.js";
import {
  reportBrokenExports,
  reportCompilerError,
  reportTypeErrors,
  warnOfStrayTags,
} from "./diagnostics.js";
import { isInPackage } from "./imports.js";
import { OtherInputs } from "./other-inputs.js";
import { createProgram, locateNode } from "./program.js";
import { Spellings } from "./spelling.js";

/** The exported types of a TypeScript file, as a JSON Schema. It is never run. Undefined if errors were reported. */
export function readTypeScript(
  outer: Reader,
  content: Content,
  defined: Defined,
): Document | undefined {
  const reader = { ...outer, report: createReport() };
  let document: Document | undefined;
  try {
    document = read(reader, content, defined);
  } catch (error) {
    // The compiler has no limit of its own, and runs out of stack.
    if (error instanceof RangeError && error.message.includes("call stack")) {
      reader.report.error(
        { file: content.file, line: 1, column: 1 },
        `This file, or one that it imports, is nested too deeply. The limit is ${MOST_DEPTH} levels.`,
        "Give an inner type a name.",
      );
    } else if (!(error instanceof EndlessType)) throw error;
  }
  relay(reader.report.diagnostics, outer.report);
  return reader.report.hasErrors() ? undefined : document;
}

function read(
  reader: Reader,
  content: Content,
  defined: Defined,
): Document | undefined {
  const program = createProgram(
    reader,
    content,
    reader.required.flatMap(({ files }) => files),
  );
  const entry = program.getSourceFile(content.path);
  if (reader.report.hasErrors()) return undefined;
  if (!entry) throw new Error(`The compiler did not read ${content.file}`);
  const ownFiles = program
    .getSourceFiles()
    .filter((file) => file === entry || !isInPackage(file.fileName));
  for (const file of ownFiles) {
    // Later syntax errors mostly result from the first, so only that is reported.
    const [diagnostic] = program.getSyntacticDiagnostics(file);
    if (diagnostic) reportCompilerError(reader, diagnostic);
  }
  if (reader.report.hasErrors()) return undefined;

  const checker = program.getTypeChecker();
  for (const file of ownFiles) reportBrokenExports(reader, checker, file);
  if (reader.report.hasErrors()) return undefined;
  const uri = pathToFileURL(content.path).href;
  const spellings = new Spellings(checker);
  const required = reader.required.flatMap(({ name: input, files }) =>
    files
      .flatMap((path) => program.getSourceFile(path) ?? [])
      .filter((file) => file !== entry)
      .flatMap((file) => listExports(checker, file))
      .map((exported) => ({ ...exported, input })),
  );
  const others = new OtherInputs(reader, checker, entry, required);
  const definitions = new Definitions(checker, spellings, others, uri, defined);
  const { exported, leftOut } = sortExports(checker, definitions, entry);
  const symbols = exported.map(({ symbol }) => symbol);
  if (refuseZodModule(reader, content.file, ownFiles, symbols))
    return undefined;
  if (exported.length === 0) {
    warnOfAbsences(reader, definitions, leftOut);
    reader.report.error(
      locateNode(reader, entry, 0),
      `The file exports no type${leftOut.length > 0 ? " that can be a definition" : ""}.`,
      "Export an interface or an alias.",
    );
    return undefined;
  }

  const converter = new Converter(reader, checker, spellings, definitions);
  const aliases = nameExports(reader, definitions, exported);
  for (const [symbol, name] of definitions.own) converter.define(symbol, name);
  warnOfAbsences(reader, definitions, leftOut);

  const declarations = [...definitions.own.keys()]
    .flatMap(listDeclarations)
    .filter((node) => ownFiles.includes(node.getSourceFile()));
  warnOfZodSchemas(reader, checker, entry, declarations);
  const reached = reportTypeErrors(reader, program, entry, declarations);
  if (reader.report.hasErrors()) return undefined;
  for (const at of converter.unresolved) {
    converter.refuse(
      { at },
      "This rests on a type in a package that is not known, or is not JSON.",
    );
  }
  if (reader.report.hasErrors()) return undefined;
  for (const declaration of reached) warnOfStrayTags(reader, declaration);

  const description = readFileComment(entry);
  const value = {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    ...(description && { description }),
    $defs: Object.fromEntries([...converter.schemas, ...aliases]),
  };
  function locate(pointer: string) {
    let origin: ts.Node | undefined;
    let member: JsonValue | undefined = value;
    for (const key of splitPointer(pointer)) {
      member = findChild(member, key);
      if (isJsonObject(member))
        origin = converter.origins.get(member) ?? origin;
    }
    return origin
      ? locateNode(reader, findPlace(origin))
      : { file: content.file, line: 1, column: 1 };
  }
  return settleNumbers({ uri, value, locate });
}
