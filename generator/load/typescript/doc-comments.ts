import { ts } from "@ts-morph/common";
import { truncate } from "../../text/display.js";
import { classifyTag, type DocComment, type Tag } from "./tags.js";

/** Matches a tag. It also matches code spans and links, so that an `@` inside one is not taken for a tag. */
const TAG = /```[^]*?```|`[^`\n]*`|(?<=^|[\s*/])@([A-Za-z][\w.-]*)/g;

const comments = new WeakMap<ts.Node, DocComment>();

/**
 * The doc comment before a declaration. The compiler's own reading misses one
 * that follows another token on its line, as in `{ COMMENT size: number }`.
 */
export function readDocComment(node: ts.Node): DocComment {
  let comment = comments.get(node);
  if (!comment) comments.set(node, (comment = readComment(node)));
  return comment;
}

function readComment(node: ts.Node): DocComment {
  const source = node.getSourceFile();
  const findLine = (offset: number) =>
    source.getLineAndCharacterOfPosition(offset).line;
  const range = [
    ...(ts.getTrailingCommentRanges(source.text, node.pos) ?? []).filter(
      ({ end }) => findLine(end) === findLine(node.getStart()),
    ),
    ...(ts.getLeadingCommentRanges(source.text, node.pos) ?? []),
  ].findLast(({ pos }) => source.text.startsWith("/**", pos));
  const comment = range && parseComment(source.text, range);
  return comment && !isAboutFile(comment) ? comment : { text: "", tags: [] };
}

/**
 * The comments on the members of the union or the enum that a declaration has, as a list
 * for its description. Constants are joined into one schema, which has no other place for them.
 */
export function listMemberComments(
  declaration: ts.Node,
  checker: ts.TypeChecker,
): string {
  const labelled = listWrittenMembers(declaration).flatMap(
    ({ member, before }) => {
      const { text } = readDocComment(member).text
        ? readDocComment(member)
        : readDocComment(before);
      if (!text) return [];
      return `- ${labelMember(member, checker)}: ${text.replace(/\s+/g, " ")}`;
    },
  );
  return labelled.join("\n");
}

/** `before` is the bar that stands before a member, since a comment usually stands before that. */
function listWrittenMembers(
  declaration: ts.Node,
): { member: ts.Node; before: ts.Node }[] {
  if (ts.isEnumDeclaration(declaration))
    return declaration.members.map((member) => ({ member, before: member }));
  let { type } = declaration as { type?: ts.Node };
  while (type && (ts.isParenthesizedTypeNode(type) || ts.isArrayTypeNode(type)))
    type = ts.isArrayTypeNode(type) ? type.elementType : type.type;
  if (!type || !ts.isUnionTypeNode(type)) return [];
  const tokens = type.getChildAt(0).getChildren();
  return type.types.map((member) => ({
    member,
    before: tokens[tokens.indexOf(member) - 1] ?? member,
  }));
}

/** A constant as JSON, an object by its first constant field, and any other member as it is written. */
function labelMember(member: ts.Node, checker: ts.TypeChecker): string {
  const type = checker.getTypeAtLocation(member);
  const tag = ts.isTypeLiteralNode(member)
    ? member.members.find(
        (field) =>
          ts.isPropertySignature(field) &&
          field.type &&
          ts.isLiteralTypeNode(field.type),
      )
    : undefined;
  const text =
    type.isStringLiteral() || type.isNumberLiteral()
      ? JSON.stringify(type.value)
      : (tag ?? member).getText().replace(/[;,]$/, "").replace(/\s+/g, " ");
  return `\`${truncate(text, 60)}\``;
}

/** The text of the comment that describes a whole file. */
export function readFileComment({ text }: ts.SourceFile): string | undefined {
  const comment = ts
    .getLeadingCommentRanges(text, 0)
    ?.map((range) => parseComment(text, range))
    .find(isAboutFile);
  return comment?.text || comment?.tags.find(isFileTag)?.text;
}

/** The tags in every comment before and inside a declaration, whether or not it is a doc comment. */
export function listAllTags(node: ts.Node): Tag[] {
  const { text } = node.getSourceFile();
  const ranges = new Map<number, ts.CommentRange>();
  const add = (found: ts.CommentRange[] = []) => {
    for (const range of found) ranges.set(range.pos, range);
  };
  (function visit(part: ts.Node): void {
    add(ts.getLeadingCommentRanges(text, part.pos));
    add(ts.getTrailingCommentRanges(text, part.end));
    part.getChildren().forEach(visit);
  })(node);
  return [...ranges.values()].flatMap(
    (range) => parseComment(text, range).tags,
  );
}

function isFileTag({ name }: Tag): boolean {
  return /^(?:packageDocumentation|module|file|fileoverview)$/.test(name);
}

function isAboutFile({ tags }: DocComment): boolean {
  return tags.some(isFileTag);
}

function parseComment(
  fileText: string,
  { pos, end }: ts.TextRange,
): DocComment {
  const raw = fileText.slice(pos, end).replace(/\*+\/$/, "");
  const starts = findTags(raw);
  const between = (from: number, to: number | undefined) =>
    raw
      .slice(from, to)
      .replace(/[ \t]*(?:\r\n?|\n)[ \t]*(?:\* ?)?/g, "\n")
      .trim();
  return {
    text: between("/**".length, starts[0]?.index),
    tags: starts.map(({ 0: whole, index }, number) => ({
      name: whole.replace(/^@(?:TJS-)?/, ""),
      isPrefixed: whole.startsWith("@TJS-"),
      text: between(index + whole.length, starts[number + 1]?.index),
      offset: pos + index,
    })),
  };
}

/** Where the tags of a comment start. An `@` inside a sentence or a pattern does not start a tag. */
function findTags(raw: string): RegExpExecArray[] {
  const starts: RegExpExecArray[] = [];
  for (const match of raw.matchAll(TAG)) {
    const { 0: whole, 1: name, index } = match;
    if (!name) continue;
    const last = starts.at(-1);
    const before = raw.slice(last ? last.index + last[0].length : 0, index);
    const after = /^.*?(?=\s@|$)/m.exec(raw.slice(index + whole.length))?.[0];
    const words = after?.trim().match(/"[^"]*"|\S+/g)?.length ?? 0;
    const kind = classifyTag(name);
    const continuesSentence = /[\w,][\s*]*$/.test(before);
    const isTag = () => {
      if (/(?:^\/\/|^\/\*|[\r\n])[ \t*]*$/.test(before)) {
        // A word with an `@` may start a line only because its sentence was wrapped there.
        return kind !== "flag" || words === 0 || !!last || !continuesSentence;
      }
      if (!/\s$/.test(before)) return false;
      const holder = last?.[1] && !/[\r\n]/.test(before) ? last[1] : undefined;
      if (holder?.endsWith("pattern"))
        return kind !== undefined && before.trim() !== "";
      if (holder && !["prose", undefined].includes(classifyTag(holder)))
        return true;
      if (kind === "flag") return words === 0;
      return kind === "rule" || (!!kind && (words <= 1 || !continuesSentence));
    };
    if (isTag()) starts.push(match);
  }
  return starts;
}
