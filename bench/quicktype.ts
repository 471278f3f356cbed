import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  compareCosts,
  GENERATE,
  PUBLISHED_SCHEMA,
  resolveInRepository,
  runInterleaved,
  runNode,
} from "./processes.js";
import type { Row } from "./row.js";

/** It has a hundred dependencies, so only a benchmark installs it. */
function installQuicktype(): string {
  const folder = resolveInRepository(".scratch/quicktype");
  const command = join(folder, "node_modules/quicktype/dist/index.js");
  if (!existsSync(command)) {
    const flags = ["--prefix", folder, "--ignore-scripts"];
    execFileSync("npm", ["install", ...flags, "quicktype@26.0.0"]);
  }
  return command;
}

/**
 * Times all bindings for the published core beside quicktype's types. It leaves ours in `cwd/generated`.
 * quicktype's type `Root` has a field for each definition, since it writes only what a root reaches.
 */
export async function compareWithQuicktype(
  cwd: string,
  language: string,
  peerFlags: string[],
): Promise<Row> {
  const { $defs } = JSON.parse(readFileSync(PUBLISHED_SCHEMA, "utf8")) as {
    $defs: object;
  };
  const properties = Object.fromEntries(
    Object.keys($defs).map((name) => [name, { $ref: `#/$defs/${name}` }]),
  );
  const root = { type: "object", properties, $defs };
  writeFileSync(join(cwd, "Root.json"), JSON.stringify(root));
  const quicktype = [
    installQuicktype(),
    "--src-lang",
    "schema",
    "--top-level",
    "Root",
    "Root.json",
  ];
  const lang = language.toLowerCase();
  const { ours, peer } = await runInterleaved(5, {
    ours() {
      rmSync(join(cwd, "generated"), { recursive: true, force: true });
      const flags = ["--language", lang, "--out", "generated", "--no-cache"];
      return runNode(cwd, [...GENERATE, "--core", PUBLISHED_SCHEMA, ...flags]);
    },
    peer: () => runNode(cwd, [...quicktype, "--lang", lang, ...peerFlags]),
  });
  const work = `${language} for the published core, against quicktype`;
  return compareCosts(work, ours, peer, 0.5);
}
