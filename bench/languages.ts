// `generate` for each language, and the generator of types that it is measured against.
import { execFileSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { createModuleFiles } from "../generator/targets/go/module.js";
import {
  compareCosts,
  findPythonTool,
  GENERATE,
  PUBLISHED_SCHEMA,
  resolveInRepository,
  runInterleaved,
  runJson2ts,
  runNode,
  runProgram,
  type Cost,
} from "./processes.js";
import type { Row } from "./row.js";

type Peer = { name: string; run: (cwd: string, schema: string) => Cost };

export const PEERS = {
  TypeScript: {
    name: "json2ts",
    run: runJson2ts,
  },
  Python: {
    name: "datamodel-code-generator",
    run: (cwd, schema) =>
      runProgram(cwd, findPythonTool("datamodel-codegen"), [
        ...["--input", schema, "--input-file-type", "jsonschema"],
        ...["--output", "models.py"],
        ...["--output-model-type", "pydantic_v2.BaseModel"],
      ]),
  },
  Go: {
    name: "quicktype",
    run(cwd, schema) {
      mkdirSync(join(cwd, "peer"), { recursive: true });
      const flags = ["--omit-empty", "--package", "peer", "-o", "peer/peer.go"];
      return runQuicktype(cwd, schema, flags);
    },
  },
  Rust: {
    name: "quicktype",
    run: (cwd, schema) =>
      runQuicktype(cwd, schema, ["--skip-serializing-none", "-o", "peer.rs"]),
  },
} satisfies Record<string, Peer>;

export type Language = keyof typeof PEERS;

/** It has a hundred dependencies, so only a benchmark installs it. */
function runQuicktype(cwd: string, schema: string, flags: string[]): Cost {
  const folder = resolveInRepository(".scratch/quicktype");
  const command = join(folder, "node_modules/quicktype/dist/index.js");
  if (!existsSync(command)) {
    const where = ["--prefix", folder, "--ignore-scripts"];
    execFileSync("npm", ["install", ...where, "quicktype@26.0.0"]);
  }
  const source = ["--src-lang", "schema", "--top-level", "Root", schema];
  return runNode(cwd, [command, ...source, ...flags]);
}

/** Writes all bindings to an empty `cwd/generated`, with nothing cached. */
export function generateAfresh(
  cwd: string,
  inputs: string[],
  language: Language = "TypeScript",
): Cost {
  rmSync(join(cwd, "generated"), { recursive: true, force: true });
  if (language === "Go") {
    for (const { path, text } of createModuleFiles("example.com/app"))
      writeFileSync(join(cwd, path), text);
  }
  return runNode(cwd, [
    ...[...GENERATE, ...inputs, "--language", language.toLowerCase()],
    ...["--out", "generated", "--no-cache"],
  ]);
}

/** Times all bindings for the published core beside the peer's types, and leaves both in `cwd`. */
export async function compareOnCore(
  cwd: string,
  language: Language,
): Promise<Row> {
  const { name, run }: Peer = PEERS[language];
  const schema = name === "quicktype" ? writeRoot(cwd) : PUBLISHED_SCHEMA;
  const { ours, peer } = await runInterleaved(5, {
    ours: () => generateAfresh(cwd, ["--core", PUBLISHED_SCHEMA], language),
    peer: () => run(cwd, schema),
  });
  const work = `${language} for the published core, against ${name}`;
  return compareCosts(work, ours, peer, 0.5);
}

/** quicktype writes only what a root reaches, so it gets one with a field for each definition. */
function writeRoot(cwd: string): string {
  const { $defs } = JSON.parse(readFileSync(PUBLISHED_SCHEMA, "utf8")) as {
    $defs: object;
  };
  const properties = Object.fromEntries(
    Object.keys($defs).map((name) => [name, { $ref: `#/$defs/${name}` }]),
  );
  const root = { type: "object", properties, $defs };
  writeFileSync(join(cwd, "Root.json"), JSON.stringify(root));
  return "Root.json";
}
