// Rewrites the author's code so that it tells the `watcher` of `calls.ts` what it does.
import { ts } from "@ts-morph/common";
import type { Position } from "../../model/position.js";
import type { watcher } from "./calls.js";
import { WATCHER } from "./messages.js";

const { factory } = ts;

/** Zod's functions whose last argument is a value, or a function that computes one. */
const TAKES_FALLBACK = /^(?:_?default|prefault|catch)$/;

export function locateOffset(
  file: string,
  source: ts.SourceFile,
  offset: number,
): Position {
  const { line, character } = source.getLineAndCharacterOfPosition(offset);
  return { file, line: line + 1, column: character + 1 };
}

export function instrument(path: string): ts.TransformerFactory<ts.SourceFile> {
  return (context) => (source) => {
    function visit(node: ts.Node): ts.VisitResult<ts.Node> {
      const visited = ts.visitEachChild(node, visit, context);
      if (ts.isVariableStatement(node) && isInModuleScope(node))
        return [visited, noteVariables(node)];
      if (!ts.isCallExpression(node) || ts.isOptionalChain(node))
        return visited;
      const callee = node.expression;
      if (callee.kind === ts.SyntaxKind.SuperKeyword) return visited;
      const name = ts.isPropertyAccessExpression(callee) ? callee.name : callee;
      const [start, call] = [node, name].map((part) =>
        locateOffset(path, source, part.getStart(source)),
      );
      return callWatcher("noteCall", [
        watchCall(visited as ts.CallExpression, name),
        factory.createStringLiteral(JSON.stringify({ start, call })),
      ]);
    }
    return ts.visitEachChild(source, visit, context);
  };
}

function callWatcher(name: keyof typeof watcher, values: ts.Expression[]) {
  const callee = factory.createPropertyAccessExpression(
    factory.createIdentifier(WATCHER),
    name,
  );
  return factory.createCallExpression(callee, undefined, values);
}

function watchCall(call: ts.CallExpression, name: ts.Node): ts.Expression {
  const { expression: callee } = call;
  const values = [...call.arguments];
  const last = values.at(-1);
  if (last && ts.isIdentifier(name) && TAKES_FALLBACK.test(name.text)) {
    if (ts.isSpreadElement(last) || returnsLiteral(last)) return call;
    const watched = values.with(-1, callWatcher("watchFallback", [last]));
    return factory.updateCallExpression(call, callee, undefined, watched);
  }
  // `eval` sees the variables around it only if it is called directly.
  return ts.isIdentifier(callee) && callee.text !== "eval"
    ? callWatcher("callFunction", [callee, ...values])
    : call;
}

/** Whether a function only writes a value out, as `() => []` does. */
function returnsLiteral(node: ts.Node): boolean {
  return ts.isArrowFunction(node) && isLiteral(node.body);
}

function isLiteral(node: ts.Node): boolean {
  if (ts.isParenthesizedExpression(node) || ts.isAsExpression(node))
    return isLiteral(node.expression);
  if (ts.isPrefixUnaryExpression(node)) return isLiteral(node.operand);
  if (ts.isArrayLiteralExpression(node)) return node.elements.every(isLiteral);
  if (ts.isObjectLiteralExpression(node)) {
    return node.properties.every(
      (member) =>
        ts.isPropertyAssignment(member) &&
        !ts.isComputedPropertyName(member.name) &&
        isLiteral(member.initializer),
    );
  }
  const { TrueKeyword, FalseKeyword, NullKeyword } = ts.SyntaxKind;
  return (
    ts.isLiteralExpression(node) ||
    [TrueKeyword, FalseKeyword, NullKeyword].includes(node.kind)
  );
}

/** A `declare` makes no variable. */
function isInModuleScope({ parent, modifiers }: ts.VariableStatement): boolean {
  const isDeclared = modifiers?.some(
    ({ kind }) => kind === ts.SyntaxKind.DeclareKeyword,
  );
  return ts.isSourceFile(parent) && !isDeclared;
}

function noteVariables({ declarationList }: ts.VariableStatement) {
  const members = declarationList.declarations.flatMap(
    ({ name, initializer }) =>
      initializer && ts.isIdentifier(name)
        ? factory.createShorthandPropertyAssignment(name.text)
        : [],
  );
  return factory.createExpressionStatement(
    callWatcher("noteVariables", [
      factory.createObjectLiteralExpression(members),
    ]),
  );
}
