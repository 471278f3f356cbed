import type { Report } from "../diagnostics/report.js";
import { didYouMean } from "../diagnostics/suggest.js";
import type { Acceptance } from "../load/own-formats.js";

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
    } else if (!items.some((item) => matches(entry, item))) {
      report.warn(
        at,
        `This entry matches no ${noun}.`,
        'Remove it, or copy "definition" and "pointer" from the report as JSON.',
      );
    }
  }
  report.stopOnErrors();
  return items.map(
    (item) => entries.find((entry) => matches(entry, item))?.reason,
  );
}

const REPLACED_VALUE = ["enum-value-removed", "enum-value-added"];

/** The rules under which earlier releases reported what a rule reports now. Stored accept files name those. */
const FORMER_RULES: Record<string, string[]> = {
  "value-changed": REPLACED_VALUE,
  "error-code-changed": REPLACED_VALUE,
  "error-added": ["definition-added"],
  "error-removed": ["definition-removed"],
  "obligation-added": ["prose-changed"],
  "obligation-removed": ["prose-changed"],
};

function matches(entry: Acceptance, item: Named): boolean {
  const namesRule = [item.rule, ...(FORMER_RULES[item.rule] ?? [])].includes(
    entry.rule,
  );
  const namesPlace = (place: Place) =>
    (["definition", "pointer"] as const).every(
      (key) => entry[key] === undefined || entry[key] === place[key],
    );
  return namesRule && [item, item.writtenIn ?? item].some(namesPlace);
}
