import type { Report } from "../diagnostics/report.js";
import { didYouMean } from "../diagnostics/suggest.js";
import type { Acceptance } from "../load/accepted.js";

/** A change of `diff` or a finding of `verify`, as an entry names it. */
type Named = Place & { rule: string; writtenIn?: Place };

type Place = { definition: string | null; pointer: string };

/** For each item, the reason of the first entry that names it. Warns of entries that name none. */
export function findReasons(
  items: Named[],
  entries: Acceptance[],
  { rules, noun }: { rules: readonly string[]; noun: string },
  report: Report,
): (string | undefined)[] {
  for (const entry of entries) {
    const { rule, at } = entry;
    if (!rules.includes(rule)) {
      const fix =
        didYouMean(rule, [...rules]) ?? "Copy the rule from the report.";
      report.error(at, `There is no rule ${JSON.stringify(rule)}.`, fix);
    } else if (!items.some((item) => names(entry, item))) {
      report.warn(
        at,
        `This entry matches no ${noun}.`,
        'Remove it, or copy "definition" and "pointer" from the report as JSON.',
      );
    }
  }
  report.stopOnErrors();
  return items.map(
    (item) => entries.find((entry) => names(entry, item))?.reason,
  );
}

/** Version 0.1.0 told each of these changes as a value that went and one that came, and accept files name those. */
const ONCE_A_PAIR = ["value-changed", "error-code-changed"];
const THE_PAIR = ["enum-value-removed", "enum-value-added"];

function names(entry: Acceptance, item: Named): boolean {
  const namesRule =
    entry.rule === item.rule ||
    (ONCE_A_PAIR.includes(item.rule) && THE_PAIR.includes(entry.rule));
  const namesPlace = (place: Place) =>
    (["definition", "pointer"] as const).every(
      (key) => entry[key] === undefined || entry[key] === place[key],
    );
  return namesRule && [item, item.writtenIn ?? item].some(namesPlace);
}
