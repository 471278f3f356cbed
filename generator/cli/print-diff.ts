import { describePosition } from "../diagnostics/report.js";
import type { Diff } from "../tools/diff/change.js";
import {
  describeTotals,
  describeVictims,
  describeWitness,
  groupByLevel,
} from "../tools/diff/summary.js";
import { print } from "./terminal.js";

const STYLES = {
  breaking: "red",
  caution: "yellow",
  safe: "green",
  accepted: "cyan",
} as const;

/** Prints changes for a terminal, the worst first. */
export function printDiff({ changes, remedy, advice }: Diff): void {
  const sections = groupByLevel(changes);
  for (const { name, entries } of sections) {
    for (const entry of entries) {
      const { rule, message, places, methods, breaks, witness, accepted } =
        entry;
      const position = describePosition(entry.oldAt ?? entry.at);
      print([STYLES[name], `${name}:`], ` ${message} `, ["dim", `[${rule}]`]);
      print("  in ", places.join(", "), ["dim", ` (${position})`]);
      const effects = [
        methods.length > 0 && `affects ${methods.join(", ")}`,
        breaks.length > 0 &&
          `${entry.level === "breaking" ? "breaks" : "may break"} ${describeVictims(entry)}`,
      ].filter(Boolean);
      if (effects.length > 0) print(`  ${effects.join("; ")}`);
      if (witness) print(`  only ${describeWitness(entry, witness)}`);
      if (accepted !== undefined) print(`  reason: ${accepted}`);
    }
    print();
  }
  if (remedy) print(remedy);
  if (advice) print(advice);
  print(["bold", describeTotals(sections)]);
}
