import type { Node, ObjectLiteralExpression, SourceFile } from "ts-morph";
import { SyntaxKind } from "./ts-morph.js";

// ts-morph finds the places, and the text is spliced in, because its own edits
// re-indent the code around them.

type Insertion = { offset: number; text: string };

/**
 * Adds to a handler file the stubs of `stubFile`, a new handler file that is
 * indented by two spaces, and with `needsImport` the import that they use.
 */
export function insertStubs(
  text: string,
  handlers: ObjectLiteralExpression,
  stubFile: SourceFile,
  needsImport: boolean,
): string {
  const lineEnd = /\r?\n/.exec(text)?.[0] ?? "\n";
  const insertions = [
    ...(needsImport
      ? [placeImport(text, handlers.getSourceFile(), stubFile)]
      : []),
    ...placeStubs(text, handlers, stubFile),
  ];
  return insertions
    .sort((a, b) => a.offset - b.offset)
    .reduceRight(
      (result, { offset, text: added }) =>
        result.slice(0, offset) +
        added.replaceAll("\n", lineEnd) +
        result.slice(offset),
      text,
    );
}

function placeImport(
  text: string,
  source: SourceFile,
  stubFile: SourceFile,
): Insertion {
  const line = stubFile
    .getImportDeclarationOrThrow((each) => !each.isTypeOnly())
    .getText();
  const last = source.getImportDeclarations().at(-1);
  if (!last) {
    return {
      offset: /^\uFEFF?(#!.*\r?\n)?/.exec(text)?.[0].length ?? 0,
      text: `${line}\n`,
    };
  }
  const offset =
    last.getTrailingCommentRanges().at(-1)?.getEnd() ?? last.getEnd();
  const endsLine = /^[ \t]*(\r?\n|$)/.test(text.slice(offset));
  return { offset, text: `\n${line}${endsLine ? "" : "\n"}` };
}

function placeStubs(
  text: string,
  handlers: ObjectLiteralExpression,
  stubFile: SourceFile,
): Insertion[] {
  const last = handlers.getProperties().at(-1);
  const outer = readIndent(text, handlers);
  const inner = last ? readIndent(text, last) : outer;
  const unit = inner.slice(outer.length) || "  ";
  const stubs = stubFile
    .getFirstDescendantByKindOrThrow(SyntaxKind.ObjectLiteralExpression)
    .getText()
    .replace(/^\{\n|,?\n\}$/g, "")
    .replace(
      /^(?: {2})+/gm,
      (spaces) => outer + unit.repeat(spaces.length / 2),
    );

  const closing = handlers.getEnd() - 1;
  const offset = text.slice(0, closing).trimEnd().length;
  const closesOnOwnLine = text.slice(offset, closing).includes("\n");
  const lacksComma = last && !handlers.compilerNode.properties.hasTrailingComma;
  const isSpaced = /\n\s*\n/.test(
    text.slice(last?.getPos() ?? offset, last?.getStart(true) ?? offset),
  );
  return [
    ...(lacksComma ? [{ offset: last.getEnd(), text: "," }] : []),
    {
      offset,
      text: `${isSpaced ? "\n" : ""}\n${stubs}${lacksComma ? "" : ","}${closesOnOwnLine ? "" : `\n${outer}`}`,
    },
  ];
}

/** The indentation of the line on which a node starts. */
function readIndent(text: string, node: Node): string {
  const start = text.lastIndexOf("\n", node.getStart()) + 1;
  return /^[ \t]*/.exec(text.slice(start))?.[0] ?? "";
}
