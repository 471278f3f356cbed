import { writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  compareCosts,
  COMMAND,
  GENERATE,
  runInScratch,
  runInterleaved,
  runNode,
} from "./processes.js";
import type { Row } from "./row.js";

const MEMBERS = 300;
const GROWTH = 4;
const ID = ["--id", "com.example/events"];

/** `diff` on a tagged union whose members all change, beside `generate` and beside a larger union. */
export function benchDiff(): Promise<Row[]> {
  return runInScratch(async (cwd) => {
    const runDiff = (members: number) => {
      const [before, after] = [`old${members}.json`, `new${members}.json`];
      writeFileSync(
        join(cwd, before),
        JSON.stringify(makeSchema(members, 100)),
      );
      writeFileSync(join(cwd, after), JSON.stringify(makeSchema(members, 50)));
      return () => runNode(cwd, [COMMAND, "diff", before, after, ...ID], 1);
    };
    const costs = await runInterleaved(3, {
      diff: runDiff(MEMBERS),
      larger: runDiff(MEMBERS * GROWTH),
      generate: () =>
        runNode(cwd, [
          ...GENERATE,
          `new${MEMBERS}.json`,
          ...ID,
          "--out",
          "generated",
          "--no-cache",
        ]),
    });
    return [
      compareCosts(
        `diff of a union of ${MEMBERS} changed members, against generate`,
        costs.diff,
        costs.generate,
        5,
      ),
      compareCosts(
        `diff of ${GROWTH} times as many members, against ${MEMBERS}`,
        costs.larger,
        costs.diff,
        GROWTH,
      ),
    ];
  });
}

/** One method that takes and returns the union. Half of its members are written in place, and half have a definition. */
function makeSchema(members: number, shortest: number): object {
  const object = (properties: object) => ({
    type: "object",
    properties,
    required: Object.keys(properties),
  });
  const ref = (name: string) => ({ $ref: `#/$defs/${name}` });
  const all = Array.from({ length: members }, (_, index) =>
    object({
      kind: { const: `kind${index}` },
      text: { type: "string", maxLength: shortest + index },
    }),
  );
  const named = all
    .slice(members / 2)
    .map((member, index) => [`Member${index}`, member] as const);
  return {
    $defs: {
      SendRequest: object({
        method: { const: "com.example/events.send" },
        params: object({ event: ref("Event") }),
      }),
      SendResult: object({ event: ref("Event") }),
      Event: {
        oneOf: [
          ...all.slice(0, members / 2),
          ...named.map(([name]) => ref(name)),
        ],
      },
      ...Object.fromEntries(named),
    },
  };
}
