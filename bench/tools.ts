import { generateAfresh } from "./languages.js";
import {
  COMMAND,
  compareCosts,
  runInScratch,
  runInterleaved,
  runNode,
} from "./processes.js";
import type { Row } from "./row.js";
import { ID, writeMethods, writeUnions } from "./schemas.js";

const AS_EXTENSION = ["new.json", "--id", ID];

/** For each tool, a schema that is hard on it. */
export const HARD_WORK = [
  {
    what: "diff on a union of 300 that all change",
    write: (cwd: string, times: number) => writeUnions(cwd, 300 * times),
    run: (cwd: string) =>
      runNode(cwd, [COMMAND, "diff", "old.json", ...AS_EXTENSION], 1),
  },
  {
    what: "vectors for 1,000 methods",
    write: (cwd: string, times: number) => writeMethods(cwd, 1000 * times),
    run: (cwd: string) =>
      runNode(cwd, [COMMAND, "vectors", ...AS_EXTENSION, "--out", "vectors"]),
  },
];

/** `diff` and `vectors` beside `generate` on the same schema. */
export async function benchTools(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const { what, write, run } of HARD_WORK) {
    const { ours, peer } = await runInScratch((cwd) => {
      write(cwd, 1);
      return runInterleaved(3, {
        ours: () => run(cwd),
        peer: () => generateAfresh(cwd, AS_EXTENSION),
      });
    });
    rows.push(compareCosts(`${what}, against generate`, ours, peer, 5));
  }
  return rows;
}
