import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  compared,
  GENERATE,
  inScratch,
  interleaved,
  runNode,
} from "./processes.js";
import { PUBLISHED_SCHEMA } from "./published.js";
import type { Row } from "./row.js";

/** Many copies of the published core in one schema, beside one copy. Each run formats, and has no cache. */
export function benchScale(): Promise<Row[]> {
  return inScratch(async (cwd) => {
    const generate = (count: number) => () => {
      writeFileSync(join(cwd, "big.json"), JSON.stringify(copies(count)));
      return runNode(cwd, [
        ...GENERATE,
        "--core",
        "big.json",
        "--out",
        `out${count}`,
        "--no-cache",
      ]);
    };
    const { one } = await interleaved(3, { one: generate(1) });
    return [10, 50].map((count) => {
      const cost = generate(count)();
      const row = compared(
        `${count} copies of the core, against one`,
        cost,
        one,
        count,
      );
      return {
        ...row,
        target: `${row.target}, under 1 GiB`,
        met: row.met && cost.mebibytes < 1024,
      };
    });
  });
}

/** Each copy after the first has names and methods of its own. */
function copies(count: number): object {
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
    }) as { $defs: object };
    return Object.entries($defs).map(([name, schema]): [string, unknown] => [
      tag + name,
      schema,
    ]);
  });
  return { $defs: Object.fromEntries(entries.flat()) };
}
