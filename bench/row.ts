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
