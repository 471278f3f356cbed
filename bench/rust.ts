import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pascalCase } from "change-case";
import { compareOnCore } from "./languages.js";
import {
  CARGO_TARGET_DIR,
  PUBLISHED,
  PUBLISHED_SCHEMA,
  resolveInRepository,
  runInScratch,
} from "./processes.js";
import { compareFigures, type Row } from "./row.js";

/** Generating Rust for the published core, and decoding and encoding with it. */
export function benchRust(): Promise<Row[]> {
  return runInScratch(async (cwd) => [
    await compareOnCore(cwd, "Rust"),
    ...timeCodecs(cwd),
  ]);
}

function timeCodecs(cwd: string): Row[] {
  const examples = join(PUBLISHED, "examples");
  cpSync(resolveInRepository("bench/rust/codecs"), cwd, { recursive: true });
  // The crates that the support code needs keep the versions that it is tested with.
  cpSync(
    resolveInRepository("runtimes/rust/Cargo.lock"),
    join(cwd, "Cargo.lock"),
  );
  cpSync(PUBLISHED_SCHEMA, join(cwd, "schema.json"));
  renameSync(join(cwd, "generated"), join(cwd, "src/generated"));
  const entries = readdirSync(examples).map(
    (name) =>
      `("${name}", [round_trip::<generated::core::${name}>, round_trip::<peer::${pascalCase(name)}>]),\n`,
  );
  writeFileSync(join(cwd, "src/codecs.rs"), `[${entries.join("")}]`);
  const output = execFileSync(
    "cargo",
    ["run", "--release", "--quiet", examples],
    {
      cwd,
      env: { ...process.env, CARGO_TARGET_DIR },
      encoding: "utf8",
    },
  );
  const times = JSON.parse(output) as Record<string, [number, number]>;
  return Object.entries(times).map(([work, [ours, peer]]) =>
    compareFigures(
      `Decoding and encoding ${work} in Rust, against typify`,
      { ours, peer, unit: " µs" },
      { most: 1 },
    ),
  );
}
