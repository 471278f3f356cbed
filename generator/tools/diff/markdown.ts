import { append } from "../../model/collections.js";
import { escapeInline, printCode } from "../../text/markdown.js";
import type { Change, Diff } from "./change.js";
import type { RuleId } from "./rules.js";
import {
  describePlace,
  describeTotals,
  describeVictims,
  describeWitness,
  groupByLevel,
  type Entry,
} from "./summary.js";

const LABELS = { breaking: "Breaking", caution: "Check", safe: "New" };

/** The safe changes that ask nothing of an implementer. Any other is safe for old peers, but still has to be built. */
const INERT: RuleId[] = [
  "definition-added",
  "deprecation-removed",
  "prose-changed",
];

function chooseSection({ rule, level }: Change) {
  if (rule.startsWith("obligation-")) return "text";
  if (rule === "deprecation-added") return "deprecated";
  if (INERT.includes(rule)) return "inert";
  return level === "safe" || rule === "error-added" ? "build" : "change";
}

/** An upgrade checklist, for a changelog or a pull request: what to build, and what to change in each method. */
export function formatMarkdown({ changes, remedy, advice }: Diff): string {
  const blocks = ["# Migration notes", describeTotals(groupByLevel(changes))];
  for (const text of [remedy, advice])
    if (text) blocks.push(`> ${printMessage(text)}`);
  const select = (section: ReturnType<typeof chooseSection>) =>
    changes.filter((change) => chooseSection(change) === section);
  const addSection = (heading: string, items: string[]) => {
    if (items.length > 0) blocks.push(`## ${heading}`, items.join("\n"));
  };

  addSection("What to build", listEntries(select("build")).map(printNewWork));
  // The changes come worst first, and so do the methods.
  const tasks = select("change");
  for (const method of new Set(tasks.flatMap(({ methods }) => methods))) {
    const own = tasks.filter(({ methods }) => methods.includes(method));
    addSection(printCode(method), listEntries(own).map(printTask));
  }
  const others = tasks.filter(({ methods }) => methods.length === 0);
  addSection("Outside the methods", listEntries(others).map(printTask));
  addSection("What the text requires", printObligations(select("text")));
  addSection(
    "What is deprecated",
    listEntries(select("deprecated")).map(printNote),
  );
  addSection(
    "What needs no action",
    listEntries(select("inert")).map(printNote),
  );
  return `${blocks.join("\n\n")}\n`;
}

function listEntries(changes: Change[]): Entry[] {
  return groupByLevel(changes).flatMap(({ entries }) => entries);
}

function printTask(entry: Entry): string {
  const { level, breaks } = entry;
  const victims =
    breaks.length > 0 && `Update ${escapeInline(describeVictims(entry))}.`;
  return printItem(`[ ] **${LABELS[level]}:** `, entry, victims);
}

function printNewWork(entry: Entry): string {
  return printItem("[ ] ", entry, printMethods(entry));
}

function printNote(entry: Entry): string {
  return printItem("", entry, printMethods(entry));
}

/** The methods that a change affects, unless its message names the only one. */
function printMethods({ methods, message }: Entry): string | false {
  const isNamed = methods.every((name) => message.includes(`"${name}"`));
  return !isNamed && `Affects ${methods.map(printCode).join(", ")}.`;
}

function printItem(lead: string, entry: Entry, effect: string | false): string {
  const { rule, message, places, witness, accepted } = entry;
  const details = [
    `In ${places.map(printCode).join(", ")}.`,
    effect,
    witness !== undefined &&
      `Only ${describeWitness(entry, witness, printCode)}`,
    accepted !== undefined && `Accepted: ${escapeInline(accepted)}`,
  ].filter((detail) => detail !== false);
  return [
    `- ${lead}${printMessage(message)} (${printCode(rule)})`,
    ...details,
  ].join("\n  - ");
}

/** One item for each place, so that a reworded sentence stands beside what it replaces. */
function printObligations(changes: Change[]): string[] {
  const byPlaces = new Map<string, Entry[]>();
  const sorted = changes.toSorted((a, b) =>
    describePlace(a).localeCompare(describePlace(b), "en"),
  );
  for (const entry of listEntries(sorted))
    append(byPlaces, entry.places.map(printCode).join(", "), entry);
  return [...byPlaces].map(([places, entries]) =>
    [
      `- [ ] In ${places}:`,
      ...entries.map(({ message, accepted }) =>
        [
          printMessage(message, printSentence),
          ...(accepted === undefined
            ? []
            : [`Accepted: ${escapeInline(accepted)}`]),
        ].join(" "),
      ),
    ].join("\n  - "),
  );
}

/** Prints a quoted sentence of a description as text, but keeps its code spans. */
function printSentence(quoted: string): string {
  return (JSON.parse(quoted) as string)
    .split(/`([^`]+)`/)
    .map((piece, index) => (index % 2 ? printCode(piece) : escapeInline(piece)))
    .join("");
}

/** Prints a message. By default, what it quotes is set as code. */
function printMessage(
  message: string,
  printQuoted = (quoted: string) => printCode(quoted.slice(1, -1) || quoted),
): string {
  return message
    .split(/("(?:[^"\\]|\\.)*")/)
    .map((piece, index) =>
      index % 2 ? printQuoted(piece) : escapeInline(piece),
    )
    .join("");
}
