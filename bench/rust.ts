import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pascalCase } from "change-case";
import {
  PUBLISHED,
  PUBLISHED_SCHEMA,
  resolveInRepository,
  runInScratch,
} from "./processes.js";
import { compareWithQuicktype } from "./quicktype.js";
import type { Row } from "./row.js";

/** Generating Rust for the published core, and decoding and encoding with it. */
export function benchRust(): Promise<Row[]> {
  return runInScratch(async (cwd) => {
    const flags = ["--skip-serializing-none", "-o", "peer.rs"];
    return [await compareWithQuicktype(cwd, "Rust", flags), ...timeCodecs(cwd)];
  });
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
  const CARGO_TARGET_DIR =
    process.env["CARGO_TARGET_DIR"] ?? resolveInRepository(".scratch/cargo");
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
  return Object.entries(times).map(([work, [ours, peer]]) => ({
    work: `Decoding and encoding ${work} in Rust, against typify`,
    ours: `${ours.toFixed(1)} µs`,
    peer: `${peer.toFixed(1)} µs`,
    ratio: ours / peer,
    target: "at most 1 times",
    met: ours <= peer,
  }));
}
