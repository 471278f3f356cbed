/** One line of the report. `ours`, `peer` and `target` carry their units. */
export type Row = {
  work: string;
  ours: string;
  peer: string;
  /**
   * Our figure divided by the peer's. Lower is better for times and sizes, and
   * higher for rates.
   */
  ratio: number;
  target: string;
  met: boolean;
};

/** A bound on the ratio. A row without one is only there to be read. */
export type Target = { most?: number | undefined; least?: number | undefined };

/** `unit` follows each figure directly, so it starts with a space if it needs one. */
export function compareFigures(
  work: string,
  { ours, peer, unit }: { ours: number; peer: number; unit: string },
  { most, least }: Target = {},
): Row {
  const format = (figure: number) =>
    (figure < 100 ? figure.toPrecision(3) : figure.toFixed(0)) + unit;
  const ratio = ours / peer;
  return {
    work,
    ours: format(ours),
    peer: format(peer),
    ratio,
    target: most ? `at most ${most}` : least ? `at least ${least}` : "none",
    met: ratio <= (most ?? Infinity) && ratio >= (least ?? 0),
  };
}

export function printTable(rows: Row[]): string {
  const table = [
    ["Work", "Ours", "Peer", "Ratio", "Target", ""],
    ...rows.map(({ work, ours, peer, ratio, target, met }) => [
      work,
      ours,
      peer,
      ratio.toPrecision(ratio < 1 ? 2 : 3),
      target,
      target === "none" ? "" : met ? "met" : "MISSED",
    ]),
  ];
  const measureColumn = (column: number) =>
    Math.max(...table.map((cells) => cells[column]?.length ?? 0));
  const printLine = (cells: string[]) =>
    cells.map((cell, column) => cell.padEnd(measureColumn(column))).join("  ");
  return table.map((cells) => printLine(cells).trimEnd()).join("\n");
}
