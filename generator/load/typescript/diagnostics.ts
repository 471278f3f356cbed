// Reports what the checker and the conversion would otherwise ignore in silence.
import { ts } from "@ts-morph/common";
import type { Reader } from "../reader.js";
import {
  findName,
  findReferent,
  isField,
  isTypeDeclaration,
  listDeclarations,
  type TypeDeclaration,
} from "./declarations.js";
import { listAllTags, readDocComment } from "./doc-comments.js";
import { isInPackage } from "./imports.js";
import { isInLibrary, locateNode } from "./program.js";
import { findSubject, findTypeTag, isIgnored, type Tag } from "./tags.js";

/** Global types that the small library lacks, and that JSON could not carry anyway. */
const NOT_JSON =
  /^(?:(?:Readonly|Weak)?(?:Map|Set)|URL|URLSearchParams|Buffer|Blob|File|Headers|AbortSignal|ReadableStream|(?:Async)?Iterable|BigInt)$/;

/** The compiler's code for a name that two `export *` both give, of which it keeps the first. */
const AMBIGUOUS_EXPORT = 2308;

export const NOT_JSON_FIX =
  'Write the type that is sent, or name it in a tag, as in "@TJS-type string". "@ignore" leaves a type or a property out.';

export function reportCompilerError(
  reader: Reader,
  { file, start, messageText }: ts.Diagnostic,
): void {
  const text = ts.flattenDiagnosticMessageText(messageText, " ");
  const at = file && locateNode(reader, file, start);
  reader.report.error(at, `TypeScript says: ${text.replace(/\s+/g, " ")}`);
}

/** Reports each `export … from` that leads nowhere, since its types would just be absent. */
export function reportBrokenExports(
  reader: Reader,
  checker: ts.TypeChecker,
  file: ts.SourceFile,
): void {
  for (const { moduleSpecifier: from, exportClause } of file.statements.filter(
    ts.isExportDeclaration,
  )) {
    if (!from) continue;
    const reportError = (node: ts.Node, message: string) =>
      reader.report.error(locateNode(reader, node), message);
    const module = checker.getSymbolAtLocation(from);
    if (!module) reportError(from, `${from.getText()} cannot be found.`);
    if (!module || !exportClause || !ts.isNamedExports(exportClause)) continue;
    for (const { name, propertyName = name } of exportClause.elements) {
      if (checker.tryGetMemberInModuleExports(propertyName.text, module))
        continue;
      reportError(
        propertyName,
        `${from.getText()} does not export ${propertyName.text}.`,
      );
    }
  }
}

/**
 * Reports the type errors in the declarations that the definitions rest on, since
 * the checker reads a broken type as `any`. Errors in the rest of a file are ignored.
 * Gives those declarations, apart from the ones in packages.
 */
export function reportTypeErrors(
  reader: Reader,
  program: ts.Program,
  entry: ts.SourceFile,
  roots: TypeDeclaration[],
): Set<TypeDeclaration> {
  const checker = program.getTypeChecker();
  const files = new Set([entry]);
  const reached = new Set(roots);
  const explained: ts.Node[] = [];

  function visit(node: ts.Node): void {
    if (isNotRead(node)) {
      explained.push(node);
      return;
    }
    node.forEachChild(visit);
    const symbol = findReferent(checker, node);
    for (const declaration of listDeclarations(symbol)) {
      const { fileName } = declaration.getSourceFile();
      if (!isInLibrary(declaration) && !isInPackage(fileName)) {
        reached.add(declaration);
      }
    }
    const name = findName(node);
    if (!name || symbol?.declarations) return;
    const type = checker.getTypeAtLocation(node);
    if (!(type.flags & ts.TypeFlags.Any)) return;
    explained.push(node);
    reportUnknown(reader, checker, name);
  }
  for (const declaration of reached) {
    visit(declaration);
    files.add(declaration.getSourceFile());
  }

  for (const file of files) {
    for (const diagnostic of program.getSemanticDiagnostics(file)) {
      const { start = -1, code } = diagnostic;
      const holds = (node: ts.Node) =>
        node.getSourceFile() === file && node.pos <= start && start < node.end;
      const matters =
        code === AMBIGUOUS_EXPORT ||
        ([...reached].some(holds) && !explained.some(holds));
      if (matters) reportCompilerError(reader, diagnostic);
    }
  }
  return reached;
}

/** Whether a part of a declaration does not affect its schema, such as the body of a class's method. */
function isNotRead(node: ts.Node): boolean {
  const { parent } = node;
  const isInitializer =
    isField(parent) && parent.type && node.pos >= parent.type.end;
  if (ts.isBlock(node) || ts.isDecorator(node) || isInitializer) return true;
  if (ts.isHeritageClause(node))
    return node.token === ts.SyntaxKind.ImplementsKeyword;
  if (
    ts.isParameter(node) &&
    ts.isConstructorDeclaration(parent) &&
    !isField(node)
  )
    return true;
  if (!isField(node) && !isTypeDeclaration(node)) return false;
  const { NonPublicAccessibilityModifier, Static } = ts.ModifierFlags;
  const flags = ts.getCombinedModifierFlags(node);
  const comment = readDocComment(node);
  return (
    (flags & (NonPublicAccessibilityModifier | Static)) !== 0 ||
    (isIgnored(comment) && isField(node)) ||
    !["integer", "number", undefined].includes(findTypeTag(comment)?.type)
  );
}

function reportUnknown(
  reader: Reader,
  checker: ts.TypeChecker,
  name: ts.Node,
): void {
  const text = name.getText();
  const at = locateNode(reader, name);
  const [declaration] =
    checker.getSymbolAtLocation(name.getFirstToken() ?? name)?.declarations ??
    [];
  const from = ts.findAncestor(declaration, ts.isImportDeclaration);
  if (from) {
    const specifier = from.moduleSpecifier.getText();
    const isFound = checker.getSymbolAtLocation(from.moduleSpecifier);
    reader.report.error(
      at,
      isFound
        ? `${specifier} does not give the type ${text}.`
        : `${text} comes from ${specifier}, which cannot be found.`,
      isFound ? undefined : "Correct the path, or install the package.",
    );
  } else if (NOT_JSON.test(text)) {
    reader.report.error(
      at,
      `JSON cannot carry the type ${text}.`,
      NOT_JSON_FIX,
    );
  } else {
    reader.report.error(
      at,
      `The type of ${text} is not known.`,
      "Declare it, or import it.",
    );
  }
}

/** Warns of each constraint in a declaration that stands where it is not read: in another kind of comment, or in a decorator. */
export function warnOfStrayTags(
  reader: Reader,
  declaration: TypeDeclaration,
): void {
  if (!declaration.getFullText().includes("@")) return;
  const placed = new Set<number>();
  (function visit(node: ts.Node): void {
    if (ts.isDecorator(node)) {
      reader.report.warn(
        locateNode(reader, node),
        "Decorators are not read, so what this one checks is not checked.",
        "Write a doc tag, as in /** @minimum 1 */.",
      );
    }
    const isSkipped = isNotRead(node);
    const tags = [
      ...(isField(node) || node === declaration
        ? readDocComment(node).tags
        : []),
      ...(isSkipped ? listAllTags(node) : []),
    ];
    for (const { offset } of tags) placed.add(offset);
    if (!isSkipped) node.forEachChild(visit);
  })(declaration);

  for (const tag of listAllTags(declaration)) {
    if (placed.has(tag.offset) || !findSubject(tag)) continue;
    reader.report.warn(
      locateNode(reader, declaration, tag.offset),
      `@${tag.name} has no effect here.`,
      "Put it in the one /** */ comment right before a type or a property.",
    );
  }
}

/** The first tag that passes a test, in a node or in anything that it refers to. */
export function findTag(
  checker: ts.TypeChecker,
  start: ts.Node,
  isWanted: (tag: Tag) => boolean,
): { tag: Tag; holder: ts.Node } | undefined {
  const reached = new Set([start]);
  function visit(node: ts.Node): ReturnType<typeof findTag> {
    // The tags of the declaration that is being read apply to the whole result.
    const isHolder =
      node !== start && (isField(node) || isTypeDeclaration(node));
    const tag = isHolder && readDocComment(node).tags.find(isWanted);
    if (tag) return { tag, holder: node };
    for (const declaration of findReferent(checker, node)?.declarations ?? []) {
      if (!isInLibrary(declaration)) reached.add(declaration);
    }
    return node.forEachChild(visit);
  }
  for (const node of reached) {
    const found = visit(node);
    if (found) return found;
  }
  return undefined;
}
