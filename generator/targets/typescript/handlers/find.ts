import type { ObjectLiteralExpression, SourceFile } from "ts-morph";
import { addUnderscores, findFreeName } from "../../../model/namer.js";
import { Node, Project, SyntaxKind, ts } from "./ts-morph.js";
import { FAILURE } from "./stubs.js";

// Reads a handler file, which the user may have arranged in any way.

/** The files that it imports are read only if the type checker is asked about them. */
export function parseHandlers(path: string, text: string): SourceFile {
  const project = new Project({
    compilerOptions: {
      target: ts.ScriptTarget.ESNext,
      moduleResolution: ts.ModuleResolutionKind.Bundler,
      lib: ["lib.es5.d.ts"],
      types: [],
    },
  });
  // ts-morph would drop a byte-order mark, and so shift every offset.
  return project.createSourceFile(path, text.replace(/^\uFEFF/, " "), {
    overwrite: true,
  });
}

export function findSyntaxError(
  source: SourceFile,
): { offset: number; cause: string } | undefined {
  const alone = new Project({
    useInMemoryFileSystem: true,
    skipLoadingLibFiles: true,
  });
  const copy = alone.createSourceFile("handlers.ts", source.getFullText());
  const [error] = alone
    .getProgram()
    .compilerObject.getSyntacticDiagnostics(copy.compilerNode);
  return (
    error && {
      offset: error.start,
      cause: ts.flattenDiagnosticMessageText(error.messageText, " "),
    }
  );
}

/** The object literal that has the handlers' usual name, or else their type. */
export function findHandlers(
  source: SourceFile,
  { typeName, valueName }: { typeName: string; valueName: string },
): ObjectLiteralExpression | undefined {
  const localType = findLocalName(source, typeName) ?? typeName;
  const literals = source.getDescendantsOfKind(
    SyntaxKind.ObjectLiteralExpression,
  );
  const isTyped = (node: Node) => {
    const type = Node.isReturnTyped(node)
      ? node.getReturnTypeNode()
      : Node.isTyped(node)
        ? node.getTypeNode()
        : undefined;
    return (
      Node.isTypeReference(type) &&
      type.getTypeName().getText().split(".").at(-1) === localType
    );
  };
  const isNamed = (node: Node) =>
    Node.isVariableDeclaration(node) && node.getName() === valueName;
  return (
    literals.find((literal) => listHolders(literal).some(isNamed)) ??
    literals.find((literal) => listHolders(literal).some(isTyped))
  );
}

/** The nodes that a value passes through on its way to a variable or out of a function. */
function listHolders(value: Node): Node[] {
  const parent = value.getParentOrThrow();
  if (
    Node.isParenthesizedExpression(parent) ||
    Node.isSatisfiesExpression(parent) ||
    Node.isAsExpression(parent)
  ) {
    return [parent, ...listHolders(parent)];
  }
  if (Node.isReturnStatement(parent)) {
    return parent
      .getAncestors()
      .filter((node) => Node.isReturnTyped(node))
      .slice(0, 1);
  }
  return Node.isVariableDeclaration(parent) || Node.isArrowFunction(parent)
    ? [parent]
    : [];
}

/** The members that an object spells out, by name. */
export function listWrittenMembers(
  literal: ObjectLiteralExpression,
): Map<string, Node> {
  return new Map(
    literal.getProperties().flatMap((member) => {
      const name = member.compilerNode.name;
      const key =
        name && ts.isComputedPropertyName(name) ? undefined : name?.text;
      return key === undefined ? [] : [[key, member]];
    }),
  );
}

/** Every name that an object has, with its spreads and computed keys. Undefined if the types do not tell. */
export function listAllMembers(
  literal: ObjectLiteralExpression,
): string[] | undefined {
  const written = [...listWrittenMembers(literal).keys()];
  if (written.length === literal.getProperties().length) return written;
  const isOpen = (node: Node) =>
    node.getType().isAny() || node.getType().getStringIndexType();
  const spreads = literal
    .getChildrenOfKind(SyntaxKind.SpreadAssignment)
    .map((spread) => spread.getExpression());
  if ([literal, ...spreads].some(isOpen)) return undefined;
  return literal
    .getType()
    .getProperties()
    .map((property) => property.getName());
}

/** The name under which a file has, or can import, the error that stubs throw. */
export function nameFailure(source: SourceFile): {
  local: string;
  isImported: boolean;
} {
  const imported = findLocalName(source, FAILURE);
  if (imported) return { local: imported, isImported: true };
  const taken = new Set(
    source
      .getDescendantsOfKind(SyntaxKind.Identifier)
      .map((name) => name.getText()),
  );
  const local = findFreeName(
    [FAILURE],
    (each) => taken.has(each),
    addUnderscores,
  );
  return { local, isImported: false };
}

function findLocalName(source: SourceFile, name: string): string | undefined {
  const entry = source
    .getImportDeclarations()
    .flatMap((declaration) => declaration.getNamedImports())
    .find((each) => each.getName() === name);
  return entry && (entry.getAliasNode()?.getText() ?? name);
}
