import { createWorkspace } from "./format.js";

// Reads as much of a user's Python file as is needed to add a method to a class. Ruff finds the tokens.

/** Offsets count bytes of UTF-8, as Ruff's do. */
export type Statement = {
  /** The text of each token on its logical line, without comments. */
  words: string[];
  start: number;
  /** The end of its last line, or of its body's. That includes the line break. */
  end: number;
  body: Statement[];
};

export type Binding = { source: string; name: string; local: string };

const TOKEN = /(\w+) (\d+)\.\.(\d+)/g;

/** Returns the top-level statements of a file. Throws if it is not valid Python. */
export function outline(text: string): Statement[] {
  const workspace = createWorkspace();
  // Only the formatter says that the syntax is wrong.
  workspace.format(text);
  const bytes = Buffer.from(text);
  const top: Statement[] = [];
  const parents: Statement[] = [];
  let current: Statement | undefined;
  let last: Statement | undefined;
  for (const [, kind = "", from, to] of workspace
    .tokens(text)
    .matchAll(TOKEN)) {
    const [start, end] = [Number(from), Number(to)];
    if (kind === "Comment" || kind === "NonLogicalNewline") continue;
    if (kind === "Indent" && last) parents.push(last);
    else if (kind === "Dedent") parents.pop();
    else if (kind === "Newline") {
      for (const each of [...parents, ...(current ? [current] : [])])
        each.end = end;
      current = undefined;
    } else {
      if (!current) {
        last = current = { words: [], start, end, body: [] };
        (parents.at(-1)?.body ?? top).push(current);
      }
      current.words.push(bytes.toString("utf8", start, end));
    }
  }
  return top;
}

/** The names that a `from … import …` statement binds. Any other statement has none. */
export function listImported({ words }: Statement): Binding[] {
  const at = words.indexOf("import");
  if (words[0] !== "from" || at < 0) return [];
  const source = words.slice(1, at).join("");
  const items = words.slice(at + 1).filter((word) => !"()".includes(word));
  return items
    .join(" ")
    .split(",")
    .filter((item) => item.trim())
    .map((item) => {
      const [name = "", , local = name] = item.trim().split(" ");
      return { source, name, local };
    });
}

/** The name that a function, a class, an assignment or a plain `import` binds. */
export function findBoundName({ words }: Statement): string | undefined {
  const [first, second] = words.filter((word) => word !== "async");
  if (first === "import") return words.at(-2) === "as" ? words.at(-1) : second;
  if (first === "def" || first === "class") return second;
  return second === "=" || second === ":" ? first : undefined;
}

/** The last part of the name of each base of a class, without its type arguments. */
export function listBases({ words }: Statement): string[] {
  const bases: string[] = [];
  let depth = 0;
  for (const [index, word] of words.entries()) {
    if ("([".includes(word)) depth += 1;
    else if (")]".includes(word)) depth -= 1;
    else if (depth === 0 && word === ":") break;
    else if (
      depth === 1 &&
      words.indexOf("(") < index &&
      /^\p{XID_Start}|^_/u.test(word) &&
      ![".", "="].includes(words[index + 1] ?? "") &&
      words[index - 1] !== "="
    )
      bases.push(word);
  }
  return words.includes("(") ? bases : [];
}
