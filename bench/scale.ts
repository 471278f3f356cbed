import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  COMMAND,
  compareCosts,
  PUBLISHED_SCHEMA,
  runInScratch,
  runInterleaved,
  runNode,
} from "./processes.js";
import type { Row } from "./row.js";

const COPIES = 50;

/** The arguments of each command, which read `old.json` and `new.json`. */
const COMMANDS = {
  generate: "generate --core old.json --out typescript --no-cache",
  "generate for Python":
    "generate --core old.json --out python --no-cache --language python",
  diff: "diff old.json new.json",
  vectors: "vectors --core old.json --out vectors",
};

/** Many copies of the published core in one schema, beside one copy. */
export async function benchScale(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [name, command] of Object.entries(COMMANDS)) {
    const prepareRun = (count: number) => () =>
      runInScratch((cwd) => {
        writeVersions(cwd, count);
        return runNode(cwd, [COMMAND, ...command.split(" ")]);
      });
    const { one } = await runInterleaved(3, { one: prepareRun(1) });
    const many = await prepareRun(COPIES)();
    const row = compareCosts(
      `${COPIES} copies of the core against one, ${name}`,
      many,
      one,
      COPIES,
    );
    rows.push({
      ...row,
      target: `${row.target}, under 1 GiB`,
      met: row.met && many.mebibytes < 1024,
    });
  }
  return rows;
}

/** In the new version, each copy's tools and resources have one more optional field. */
function writeVersions(cwd: string, count: number): void {
  const $defs = copyCore(count);
  writeFileSync(join(cwd, "old.json"), JSON.stringify({ $defs }));
  for (const [name, { properties }] of Object.entries($defs)) {
    if (properties && /^(Copy\d+)?(Tool|Resource)$/.test(name))
      properties["added"] = { type: "string" };
  }
  writeFileSync(join(cwd, "new.json"), JSON.stringify({ $defs }));
}

type Definitions = Record<string, { properties?: Record<string, object> }>;

/** Each copy after the first has names and methods of its own. */
function copyCore(count: number): Definitions {
  const text = readFileSync(PUBLISHED_SCHEMA, "utf8");
  const entries = Array.from({ length: count }, (_, index) => {
    const tag = index === 0 ? "" : `Copy${index}`;
    const { $defs } = JSON.parse(text, (key, value: unknown) => {
      if (key === "$ref" && typeof value === "string")
        return value.replace("$defs/", `$&${tag}`);
      const { const: name } = Object(value) as { const?: string };
      return key === "method" && name
        ? { type: "string", const: name + tag }
        : value;
    }) as { $defs: Definitions };
    return Object.entries($defs).map(
      ([name, schema]) => [tag + name, schema] as const,
    );
  });
  return Object.fromEntries(entries.flat());
}
