// A file that is read as TypeScript is never run, so its Zod schemas are not read.
import { ts } from "@ts-morph/common";
import { refuseToRun } from "../forms.js";
import type { Reader } from "../reader.js";
import { locateNode } from "../typescript/program.js";
import { isInference, isInferred } from "./exported-types.js";

/** Refuses a file that uses Zod and has no type of its own to read. Says whether it did. */
export function refuseZodModule(
  reader: Reader,
  file: string,
  ownFiles: ts.SourceFile[],
  exported: ts.Symbol[],
): boolean {
  const zodImport = ownFiles.map(findZodImport).find(Boolean);
  const hasOwnType = exported.some(
    ({ declarations = [] }) => !declarations.some(isInferred),
  );
  if (!zodImport || hasOwnType) return false;
  refuseToRun(reader, locateNode(reader, zodImport), file);
  return true;
}

/** Warns of each exported Zod schema, and of each type among `declarations` that is inferred from one. */
export function warnOfZodSchemas(
  reader: Reader,
  checker: ts.TypeChecker,
  entry: ts.SourceFile,
  declarations: ts.Node[],
): void {
  const warn = (node: ts.Node, message: string) =>
    reader.report.warn(
      locateNode(reader, node),
      message,
      'To read Zod schemas, keep them in a file of their own, list it in the manifest\'s "schema" as { "zod": PATH }, and pass --zod.',
    );
  const module = checker.getSymbolAtLocation(entry);
  for (const symbol of module ? checker.getExportsOfModule(module) : []) {
    const [node] = symbol.declarations ?? [];
    const type = checker.getTypeOfSymbol(symbol);
    if (!node || !["_zod", "_def"].some((key) => type.getProperty(key)))
      continue;
    warn(
      ts.getNameOfDeclaration(node) ?? node,
      `${symbol.name} is a Zod schema, and is left out because this file is read as TypeScript.`,
    );
  }
  function visit(node: ts.Node): void {
    if (isInference(node)) {
      const message = `${node.getText()} has only the type of that Zod schema, without its checks.`;
      warn(node, message);
    } else ts.forEachChild(node, visit);
  }
  declarations
    .filter((node) => findZodImport(node.getSourceFile()))
    .forEach(visit);
}

function findZodImport(file: ts.SourceFile): ts.Node | undefined {
  return file.statements
    .filter(ts.isImportDeclaration)
    .find(({ moduleSpecifier }) =>
      /^.zod(?:\/|.$)/.test(moduleSpecifier.getText()),
    );
}
