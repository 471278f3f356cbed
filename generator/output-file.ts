/** A file in memory. Its path is relative to the output folder, with forward slashes. */
export type OutputFile = {
  path: string;
  text: string;
  /** Whether it is laid out as its formatter does by default. */
  isFormatted?: boolean;
};

/** How a file on disk differs from the output. */
export type Change = {
  path: string;
  state: "missing" | "changed" | "left-over";
};
