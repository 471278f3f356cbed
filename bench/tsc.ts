import {
  compareCosts,
  GENERATE,
  PUBLISHED_SCHEMA,
  resolveInRepository,
  runInScratch,
  runInterleaved,
  runJson2ts,
  runNode,
} from "./processes.js";
import type { Row } from "./row.js";

const TSC = [
  resolveInRepository("node_modules/typescript/lib/tsc.js"),
  ..."--noEmit --strict --skipLibCheck --lib es2023 --module preserve".split(
    " ",
  ),
];

/** How long the compiler takes over our output for the published core, beside json2ts's. */
export function benchTsc(): Promise<Row[]> {
  return runInScratch(async (cwd) => {
    runJson2ts(cwd);
    runNode(cwd, [...GENERATE, "--core", PUBLISHED_SCHEMA, "--out", "out"]);
    const compile =
      (...files: string[]) =>
      () =>
        runNode(cwd, [...TSC, ...files]);
    const { peer, types, all } = await runInterleaved(3, {
      peer: compile("json2ts.ts"),
      types: compile("out/core/types.ts"),
      all: compile(
        "out/core/guards.ts",
        "out/core/methods.ts",
        "out/protocol.ts",
      ),
    });
    return [
      compareCosts("tsc over the core's types, against json2ts's", types, peer),
      compareCosts(
        "tsc over all the core's bindings, against the same",
        all,
        peer,
      ),
    ];
  });
}
