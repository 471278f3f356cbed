import { printCode, escapeInline } from "../../text/markdown.js";
import type { Change, Diff } from "./change.js";
import {
  describeTotals,
  describeVictims,
  describeWitness,
  groupByLevel,
  type Entry,
} from "./summary.js";

const LABELS = { breaking: "Breaking", caution: "Check", safe: "Safe" };

/** An upgrade checklist by method, for a changelog or a pull request. */
export function formatMarkdown({ changes, remedy }: Diff): string {
  const blocks = ["# Migration notes", describeTotals(groupByLevel(changes))];
  if (remedy) blocks.push(`> ${prose(remedy)}`);
  const list = (heading: string, some: Change[], item: typeof task) => {
    const entries = groupByLevel(some).flatMap((section) => section.entries);
    if (entries.length > 0)
      blocks.push(`## ${heading}`, entries.map(item).join("\n"));
  };

  // The changes come worst first, and so do the methods.
  const tasks = changes.filter(({ level }) => level !== "safe");
  for (const method of new Set(tasks.flatMap(({ methods }) => methods))) {
    const own = tasks.filter(({ methods }) => methods.includes(method));
    list(printCode(method), own, task);
  }
  const others = tasks.filter(({ methods }) => methods.length === 0);
  list("Outside the methods", others, task);
  const safe = changes.filter(({ level }) => level === "safe");
  list("What needs no action", safe, note);
  return `${blocks.join("\n\n")}\n`;
}

function task(entry: Entry): string {
  const { level, breaks } = entry;
  const victims =
    breaks.length > 0 && `Update ${escapeInline(describeVictims(entry))}.`;
  return item(`[ ] **${LABELS[level]}:** `, entry, victims);
}

function note(entry: Entry): string {
  const { methods } = entry;
  return item(
    "",
    entry,
    methods.length > 0 && `Affects ${methods.map(printCode).join(", ")}.`,
  );
}

function item(lead: string, entry: Entry, effect: string | false): string {
  const { rule, message, places, witness, accepted } = entry;
  const details = [
    `In ${places.map(printCode).join(", ")}.`,
    effect,
    witness !== undefined &&
      `Only ${describeWitness(entry, witness, printCode)}`,
    accepted !== undefined && `Accepted: ${escapeInline(accepted)}`,
  ].filter((detail) => detail !== false);
  return [`- ${lead}${prose(message)} (${printCode(rule)})`, ...details].join(
    "\n  - ",
  );
}

/** A message, with what it quotes set as code. */
function prose(message: string): string {
  return message
    .split(/("(?:[^"\\]|\\.)*")/)
    .map((piece, index) =>
      index % 2 ? printCode(piece.slice(1, -1) || piece) : escapeInline(piece),
    )
    .join("");
}
