import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { makePrintable } from "../../text/display.js";
import { escapeInline, printTable } from "../../text/markdown.js";

// A description is Markdown, but it is never copied onto the page. It is parsed and printed
// again, so raw HTML stays text, and nothing that it leaves open can swallow the rest.

/** Gives the Markdown for the target of a `{@link}`, or undefined if there is no such definition. */
export type ResolveLink = (name: string, label?: string) => string | undefined;

type Setting = {
  resolveLink: ResolveLink;
  /** The level of the heading that the text stands under. */
  level: number;
};

/** The parser takes quadratic time on unmatched marks, so a longer paragraph stays plain text. */
const LONGEST_PARAGRAPH = 8000;

const DOC_LINK = /\{@link(code|plain)?\s+([^\s|}]+)[\s|]*([^}]*)\}/g;

/** A link may lead to the web, to a mailbox, or to a place beside the page. */
const SAFE_URL = /^(?:https?:|mailto:|[^:]*(?:[/?#]|$))/i;

/** A description as paragraphs, lists, tables and code. */
export function printProse(text: string | undefined, setting: Setting): string {
  return printBlocks(parse(text ?? ""), setting);
}

/** A description on one line, for a table's cell or a list's item. */
export function printProseLine(
  text: string | undefined,
  resolveLink: ResolveLink,
): string {
  const printFlat = (token: Token): string[] => {
    const block = token as MarkedToken;
    switch (block.type) {
      case "space":
      case "def":
      case "hr":
        return [];
      case "list":
        return block.items.map(
          (item) => `• ${item.tokens.flatMap(printFlat).join(" ")}`,
        );
      case "blockquote":
        return block.tokens.flatMap(printFlat);
      case "code":
        return [printCodeSpan(block.text)];
      case "heading":
      case "paragraph":
      case "text":
        return [printLine(block.tokens ?? [block], resolveLink)];
      default:
        return [escapeInline(block.raw)];
    }
  };
  return parse(text ?? "")
    .flatMap(printFlat)
    .join("<br>");
}

/** A bar ends a table's cell even inside a code span. */
export function escapeCell(markdown: string): string {
  return markdown.replace(/\\.|\|/g, (found) =>
    found === "|" ? "\\|" : found,
  );
}

function parse(text: string): Token[] {
  const asText = () =>
    text
      .split(/\n\s*\n/)
      .map((raw): Tokens.Text => ({ type: "text", raw, text: raw }));
  const isTooLong = text
    .split(/\n\s*(?:\n|[-*+|]|\d+\.)/)
    .some((paragraph) => paragraph.length > LONGEST_PARAGRAPH);
  // The parser also recurses once for each level of a quote or a list.
  if (isTooLong || /^[\s>*+\d.)-]{200}/m.test(text)) return asText();
  return Lexer.lex(text);
}

function printBlocks(tokens: Token[], setting: Setting, gap = "\n\n"): string {
  return tokens
    .map((token) => printBlock(token as MarkedToken, setting))
    .filter(Boolean)
    .join(gap);
}

function printBlock(block: MarkedToken, setting: Setting): string {
  const { resolveLink, level } = setting;
  switch (block.type) {
    case "space":
    case "def":
      return "";
    case "hr":
      return "***";
    case "heading": {
      const marks = "#".repeat(
        Math.min(6, Math.max(level + 1, level + block.depth - 1)),
      );
      return `${marks} ${printLine(block.tokens, resolveLink)}`;
    }
    case "code": {
      const fence = "`".repeat(Math.max(3, countBackticks(block.text) + 1));
      const language = /^[\w+#-]+/.exec(block.lang ?? "")?.[0] ?? "";
      const lines = block.text.replaceAll("\t", "  ").split("\n");
      return [fence + language, ...lines.map(makePrintable), fence].join("\n");
    }
    case "blockquote":
      return printBlocks(block.tokens, setting).replace(/^/gm, "> ");
    case "list":
      return block.items
        .map((item, index) => {
          const mark = block.ordered
            ? `${Number(block.start) + index}. `
            : "- ";
          const body = printBlocks(
            item.tokens,
            setting,
            block.loose ? "\n\n" : "\n",
          );
          return (
            mark + body.replace(/\n(?=.)/g, `\n${" ".repeat(mark.length)}`)
          );
        })
        .join(block.loose ? "\n\n" : "\n");
    case "table": {
      const printRow = (cells: Tokens.TableCell[]) =>
        cells.map(({ tokens }) => escapeCell(printLine(tokens, resolveLink)));
      return printTable(printRow(block.header), block.rows.map(printRow));
    }
    case "paragraph":
    case "text":
      return printLine(block.tokens ?? [block], resolveLink);
    default:
      return printLine([{ type: "text", raw: block.raw }], resolveLink);
  }
}

/** One line that starts no block. */
function printLine(tokens: Token[], resolveLink: ResolveLink): string {
  return printInline(tokens, resolveLink)
    .trim()
    .replace(/^[-+=:]|(?<=^\d+)[.)]/, "\\$&");
}

function printInline(tokens: Token[], resolveLink: ResolveLink): string {
  const wrap = (mark: string, inner: Token[]) =>
    mark + printInline(inner, resolveLink) + mark;
  const print = (token: MarkedToken): string => {
    switch (token.type) {
      case "strong":
        return wrap("**", token.tokens);
      case "em":
        return wrap("*", token.tokens);
      case "del":
        return wrap("~~", token.tokens);
      case "codespan":
        return printCodeSpan(token.text);
      // An image would load from wherever the schema says, so it becomes a link.
      case "image":
      case "link":
        return printLink(
          printInline(token.tokens, () => undefined),
          token.href,
        );
      case "br":
        return " ";
      case "escape":
        return escapeInline(token.text);
      default:
        return escapeInline(token.raw);
    }
  };

  // The parser may cut a doc link into several tokens, as it does at a URL.
  const source = tokens.map(({ raw }) => raw).join("");
  const links = [...source.matchAll(DOC_LINK)];
  let offset = 0;
  let printedUntil = 0;
  const pieces = tokens.flatMap((token) => {
    const start = offset;
    const end = (offset += token.raw.length);
    if (token.type !== "text")
      return start < printedUntil ? [] : print(token as MarkedToken);
    const printTextUntil = (until: number) =>
      escapeInline(source.slice(Math.max(start, printedUntil), until));
    const linked = links
      .filter(({ index }) => index >= start && index < end)
      .flatMap((link) => {
        const before = printTextUntil(link.index);
        printedUntil = link.index + link[0].length;
        return [before, printDocLink(link, resolveLink)];
      });
    return [...linked, printTextUntil(end)];
  });
  // An exclamation mark before a link would make it an image.
  return pieces
    .filter(Boolean)
    .map((piece, index, all) =>
      all[index + 1]?.startsWith("[") ? piece.replace(/!$/, "\\!") : piece,
    )
    .join("");
}

/** `{@link Note}`, `{@link Note the note}` or `{@link https://example.com | a page}`. */
function printDocLink(
  [, style, target = "", given = ""]: RegExpExecArray,
  resolveLink: ResolveLink,
): string {
  const words = given.trim();
  const label = style === "code" ? printCodeSpan(words) : escapeInline(words);
  if (/^https?:/.test(target))
    return printLink(words ? label : escapeInline(target), target);
  return (
    resolveLink(target, words ? label : undefined) ??
    (words ? label : printCodeSpan(target))
  );
}

function printLink(label: string, url: string): string {
  // An entity could spell the colon of a scheme.
  if (!SAFE_URL.test(url) || /&#?\w+;/.test(url)) return label;
  const encoded = makePrintable(url).replace(
    /[ ()<>|\\`]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  return `[${label || escapeInline(url)}](${encoded})`;
}

function printCodeSpan(code: string): string {
  const text = makePrintable(code.replace(/\s+/g, " "));
  const fence = "`".repeat(countBackticks(text) + 1);
  const padding = /^`|`$/.test(text) ? " " : "";
  return text.trim() && fence + padding + text + padding + fence;
}

/** The length of the longest run. */
function countBackticks(text: string): number {
  return (text.match(/`+/g) ?? []).reduce(
    (longest, run) => Math.max(longest, run.length),
    0,
  );
}
