import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync } from "node:fs";
import { join } from "node:path";
import { startServerProcess } from "../test/support/servers.js";
import { compareRates, createLoad } from "./notes-load.js";
import {
  GENERATE,
  resolveInRepository,
  runInScratch,
  runNode,
} from "./processes.js";
import type { Row } from "./row.js";

const CARGO_TARGET_DIR =
  process.env["CARGO_TARGET_DIR"] ?? resolveInRepository(".scratch/cargo");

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
    return [await timeRequests()];
  });
}

async function timeRequests(): Promise<Row> {
  const start = (name: string) =>
    startServerProcess([join(CARGO_TARGET_DIR, "release", name), "0"]);
  const [ours, peer] = [await start("server"), await start("by-hand")];
  try {
    const loads = { ours: createLoad(ours.url), peer: createLoad(peer.url) };
    await loads.ours(1000);
    await loads.peer(1000);
    return await compareRates(
      "Requests to the Rust notes server, against the method by hand",
      loads,
      { rounds: 11, requests: 1000, least: 0.9 },
    );
  } finally {
    await Promise.all([ours.stop(), peer.stop()]);
  }
}
