import type { Both, Finding, Step } from "./finding.js";

/** Everything that a step would report, at any depth, were it taken. */
export type Trial = (step: Step) => Finding[];

/**
 * Matches the items of two lists, cheapest first. `offer` gives the cost of two
 * items that may match. It is worked out only where an item has a choice.
 */
export function matchCheapest<T>(
  lists: Both<T[]>,
  offer: (items: Both<T>) => (() => number) | undefined,
): { kept: Both<T>[]; removed: T[]; added: T[] } {
  const offers = lists.before.flatMap((before, row) =>
    lists.after.flatMap((after, column) => {
      const cost = offer({ before, after });
      return cost ? [{ items: { before, after }, row, column, cost }] : [];
    }),
  );
  const contested =
    new Set(offers.map(({ row }) => row)).size < offers.length ||
    new Set(offers.map(({ column }) => column)).size < offers.length;
  const priced = offers
    .map((entry) => ({ ...entry, cost: contested ? entry.cost() : 0 }))
    .sort((one, other) => one.cost - other.cost);

  const rows = new Set<number>();
  const columns = new Set<number>();
  const kept: Both<T>[] = [];
  for (const { items, row, column } of priced) {
    if (rows.has(row) || columns.has(column)) continue;
    rows.add(row);
    columns.add(column);
    kept.push(items);
  }
  return {
    kept,
    removed: lists.before.filter((_, row) => !rows.has(row)),
    added: lists.after.filter((_, column) => !columns.has(column)),
  };
}
