import { splitPointer } from "../../model/json.js";
import { preview } from "../../text/display.js";
import { mergeChanges, type Change, type Witness } from "./change.js";
import { quote } from "./compare/finding.js";

/** How many characters of a witness are shown to people. JSON output has all of it. */
const LONGEST_WITNESS = 400;

/** Changes that have the same rule and message, shown once with all their places. */
export type Entry = Change & { places: string[] };

export type Section = {
  name: "breaking" | "caution" | "safe" | "accepted";
  /** The number of changes, which may exceed that of the entries. */
  size: number;
  entries: Entry[];
};

/** Arranges changes for people to read. Empty sections are left out. */
export function groupByLevel(changes: Change[]): Section[] {
  const names = ["breaking", "caution", "safe", "accepted"] as const;
  return names.flatMap((name) => {
    const members = changes.filter(
      ({ level, accepted }) =>
        name === (accepted === undefined ? level : "accepted"),
    );
    const entries = new Map<string, Entry>();
    for (const change of members) {
      const key = quote(change.rule, change.message, change.accepted ?? null);
      const earlier = entries.get(key);
      const places = earlier?.places ?? [];
      places.push(describePlace(change));
      entries.set(key, {
        ...(earlier ? mergeChanges(earlier, change) : change),
        places,
      });
    }
    const size = members.length;
    return size > 0 ? { name, size, entries: [...entries.values()] } : [];
  });
}

/** Such as `Note.tags.*` */
export function describePlace({ definition, pointer }: Change): string {
  return [definition ?? "manifest", ...splitPointer(pointer)].join(".");
}

/** Such as `old clients and old servers` */
export function describeVictims({ breaks }: Change): string {
  const roles = breaks.filter(
    (role) => role !== "sender" && role !== "receiver",
  );
  const victims = (roles.length > 0 ? roles : breaks).map((role) =>
    role === "source" ? "code that imports the bindings" : `old ${role}s`,
  );
  return new Intl.ListFormat("en-GB").format(victims);
}

/** Such as `2 breaking, 1 caution.` */
export function describeTotals(sections: Section[]): string {
  const totals = sections.map(({ name, size }) => `${size} ${name}`);
  return totals.length > 0 ? `${totals.join(", ")}.` : "No changes.";
}

/** Such as `the old Note accepts {"id":""}` */
export function describeWitness(
  change: Change,
  { validIn, value, definition }: Witness,
  mark = (text: string) => text,
): string {
  const shown = preview(value, LONGEST_WITNESS);
  return `the ${validIn} ${mark(definition ?? change.definition ?? "version")} accepts ${mark(shown)}`;
}
