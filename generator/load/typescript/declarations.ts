// What a name in a type refers to, and what is declared under it.
import { ts } from "@ts-morph/common";

export type TypeDeclaration =
  | ts.InterfaceDeclaration
  | ts.ClassDeclaration
  | ts.TypeAliasDeclaration
  | ts.EnumDeclaration;

type Reference =
  ts.TypeReferenceNode | ts.ExpressionWithTypeArguments | ts.ImportTypeNode;

export function isTypeDeclaration(node: ts.Node): node is TypeDeclaration {
  return (
    ts.isInterfaceDeclaration(node) ||
    ts.isClassDeclaration(node) ||
    ts.isTypeAliasDeclaration(node) ||
    ts.isEnumDeclaration(node)
  );
}

export function isReference(node: ts.Node): node is Reference {
  return (
    ts.isTypeReferenceNode(node) ||
    ts.isExpressionWithTypeArguments(node) ||
    ts.isImportTypeNode(node)
  );
}

/** Whether a node declares a property or an index signature, with its type if that is written. */
export function isField(
  node: ts.Node,
): node is ts.Declaration & { type?: ts.TypeNode } {
  return (
    ts.isPropertySignature(node) ||
    ts.isPropertyDeclaration(node) ||
    ts.isPropertyAssignment(node) ||
    ts.isIndexSignatureDeclaration(node) ||
    ts.isGetAccessorDeclaration(node) ||
    (ts.isParameter(node) &&
      ts.isParameterPropertyDeclaration(node, node.parent))
  );
}

/** Lists the declarations of a type. An interface may have several. */
export function listDeclarations(symbol?: ts.Symbol): TypeDeclaration[] {
  return (symbol?.declarations ?? []).filter(isTypeDeclaration);
}

export function listParameters(
  symbol?: ts.Symbol,
): readonly ts.TypeParameterDeclaration[] {
  const [declaration] = listDeclarations(symbol);
  return declaration && !ts.isEnumDeclaration(declaration)
    ? (declaration.typeParameters ?? [])
    : [];
}

/** What an interface or a class lists after `extends`. */
export function listBases(
  symbol?: ts.Symbol,
): ts.ExpressionWithTypeArguments[] {
  return listDeclarations(symbol)
    .flatMap((node) =>
      "heritageClauses" in node ? (node.heritageClauses ?? []) : [],
    )
    .filter(({ token }) => token === ts.SyntaxKind.ExtendsKeyword)
    .flatMap(({ types }) => types);
}

/** The symbol behind an import or an export. */
export function resolveAlias(
  checker: ts.TypeChecker,
  symbol: ts.Symbol,
): ts.Symbol {
  return symbol.flags & ts.SymbolFlags.Alias
    ? checker.getAliasedSymbol(symbol)
    : symbol;
}

/** The name in a reference or after `typeof`. */
export function findName(node: ts.Node): ts.Node | undefined {
  if (ts.isTypeQueryNode(node)) return node.exprName;
  if (!isReference(node)) return undefined;
  if (ts.isTypeReferenceNode(node)) return node.typeName;
  return ts.isImportTypeNode(node) ? node.qualifier : node.expression;
}

/** A cache, since the checker resolves a name again each time that it is asked. */
const referents = new WeakMap<ts.Node, ts.Symbol | undefined>();

/** What a reference or a `typeof` refers to. */
export function findReferent(
  checker: ts.TypeChecker,
  node: ts.Node,
): ts.Symbol | undefined {
  const name = findName(node);
  if (name && !referents.has(node)) {
    const symbol = checker.getSymbolAtLocation(name);
    referents.set(node, symbol && resolveAlias(checker, symbol));
  }
  return referents.get(node);
}

/**
 * A reference to a generic type without arguments, as if it were written beside
 * the declaration. The checker fills in the defaults only for such a reference.
 */
export function referWithDefaults({
  name,
  parent,
}: TypeDeclaration): ts.TypeNode {
  const text = `type _ = ${name?.text ?? "never"}`;
  const { ESNext } = ts.ScriptTarget;
  const [alias] = ts.createSourceFile("_.ts", text, ESNext, true).statements;
  return Object.assign(alias as ts.TypeAliasDeclaration, { parent }).type;
}

/** The members of a union, or else the type alone. `undefined` is left out, since JSON has no such value. */
export function splitUnion(type: ts.Type): ts.Type[] {
  const { Undefined, Void, Never } = ts.TypeFlags;
  const members = type.isUnion() ? type.types : [type];
  return members.filter(({ flags }) => !(flags & (Undefined | Void | Never)));
}

/** The name of a type where it is declared. A bundler numbers the names that clash, as in `Request$1`. */
export function getDeclaredName(symbol: ts.Symbol): string {
  const [declaration] = listDeclarations(symbol);
  return declaration?.name?.text.replace(/\$\d+$/, "") ?? "Default";
}

/** The node to point a diagnostic at: a declaration's name, or else the whole declaration. */
export function findPlace(node: ts.Node): ts.Node {
  return ts.getNameOfDeclaration(node as ts.Declaration) ?? node;
}
