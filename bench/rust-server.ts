import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync } from "node:fs";
import { join } from "node:path";
import { compareServers } from "./notes-load.js";
import {
  CARGO_TARGET_DIR,
  GENERATE,
  resolveInRepository,
  runInScratch,
  runNode,
} from "./processes.js";
import type { Row } from "./row.js";

const BY_HAND = `serde_json = "1"\n\n[[bin]]\nname = "by-hand"\npath = "by-hand.rs"\n`;

/** The Rust notes server beside the same method on rmcp alone. */
export function benchRustServer(): Promise<Row[]> {
  return runInScratch(async (cwd) => {
    const copy = (from: string, to: string) =>
      cpSync(resolveInRepository(from), join(cwd, to), { recursive: true });
    copy("examples/notes/rust", ".");
    copy("runtimes/rust/Cargo.lock", "Cargo.lock");
    copy("bench/rust/by-hand.rs", "by-hand.rs");
    appendFileSync(join(cwd, "Cargo.toml"), BY_HAND);
    runNode(cwd, [
      ...[...GENERATE, resolveInRepository("schemas/notes")],
      ...["--language", "rust", "--package", "notes-mcp", "--out", "bindings"],
    ]);
    execFileSync(
      "cargo",
      ["build", "--release", "--quiet", "--bin=server", "--bin=by-hand"],
      { cwd, env: { ...process.env, CARGO_TARGET_DIR } },
    );
    const ours = [join(CARGO_TARGET_DIR, "release/server")];
    const peer = [join(CARGO_TARGET_DIR, "release/by-hand")];
    return [
      await compareServers("Rust", { ours, peer }, { cwd, requests: 1000 }),
    ];
  });
}
