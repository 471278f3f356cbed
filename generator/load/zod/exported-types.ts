// Running a module shows nothing of its types, so the compiler is asked for them.
import { ts } from "@ts-morph/common";
import { resolveAlias } from "../typescript/declarations.js";
import { isInPackage } from "../typescript/imports.js";
import { locateOffset } from "./instrument.js";
import type { ExportedType } from "./messages.js";

/** The types that a module exports and that reading it as TypeScript would make definitions. */
export function listExportedTypes(
  path: string,
  imports: ts.CompilerOptions,
  core: string[],
): ExportedType[] {
  const options = { ...imports, noLib: true, types: [] };
  // Packages are left unread, since Zod's own declarations take longer than all the rest.
  const host: ts.CompilerHost = {
    ...ts.createCompilerHost(options, true),
    fileExists: (file) => !isInPackage(file) && ts.sys.fileExists(file),
  };
  const program = ts.createProgram([path], options, host);
  const checker = program.getTypeChecker();
  const entry = program.getSourceFile(path);
  const module = entry && checker.getSymbolAtLocation(entry);
  return (module ? checker.getExportsOfModule(module) : []).flatMap((named) => {
    const symbol = resolveAlias(checker, named);
    const node = symbol.declarations
      ? symbol.declarations.find(isOwnType)
      : named.declarations?.find(
          (one) =>
            ts.isTypeOnlyExportDeclaration(one) && !core.includes(named.name),
        );
    if (!node) return [];
    const source = node.getSourceFile();
    const start = (ts.getNameOfDeclaration(node) ?? node).getStart();
    return {
      name: named.name,
      at: locateOffset(source.fileName, source, start),
    };
  });
}

/** A generic type is no definition, and one that is inferred from a schema says nothing new. */
function isOwnType(node: ts.Declaration): boolean {
  if (ts.isEnumDeclaration(node)) return true;
  if (!ts.isInterfaceDeclaration(node) && !ts.isTypeAliasDeclaration(node))
    return false;
  return !node.typeParameters && !isInferred(node);
}

/** Whether a declaration only names the type of a schema, as `z.infer<typeof Note>` does. */
export function isInferred(node: ts.Node): boolean {
  if (ts.isTypeAliasDeclaration(node)) return isInference(node.type);
  if (!ts.isInterfaceDeclaration(node) || node.members.length > 0) return false;
  const bases = node.heritageClauses?.flatMap(({ types }) => types) ?? [];
  return bases.length === 1 && bases.every(isInference);
}

export function isInference(node: ts.Node): boolean {
  if (!ts.isTypeReferenceNode(node) && !ts.isExpressionWithTypeArguments(node))
    return false;
  return /^(?:\w+\.)*(?:infer|Infer|TypeOf|input|output)\s*<\s*typeof\s/.test(
    node.getText(),
  );
}
