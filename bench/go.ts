import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createModuleFiles } from "../generator/targets/go/module.js";
import { startServerProcess } from "../test/support/servers.js";
import { compareRates, createLoad } from "./notes-load.js";
import {
  GENERATE,
  PUBLISHED,
  resolveInRepository,
  runInScratch,
  runNode,
} from "./processes.js";
import { compareWithQuicktype } from "./quicktype.js";
import type { Row } from "./row.js";

/** Generating Go, decoding and encoding with it, and serving with it. */
export async function benchGo(): Promise<Row[]> {
  return [
    ...(await runInModule(async (cwd) => {
      mkdirSync(join(cwd, "peer"));
      const flags = ["--omit-empty", "--package", "peer", "-o", "peer/peer.go"];
      return [await compareWithQuicktype(cwd, "Go", flags), ...timeCodecs(cwd)];
    })),
    await runInModule(timeRequests),
  ];
}

function runInModule<T>(work: (cwd: string) => Promise<T>): Promise<T> {
  return runInScratch((cwd) => {
    for (const { path, text } of createModuleFiles("example.com/app"))
      writeFileSync(join(cwd, path), text);
    return work(cwd);
  });
}

function copyProgram(from: string, cwd: string, name: string): string {
  cpSync(resolveInRepository(from), join(cwd, name), { recursive: true });
  const program = join(cwd, name, "program");
  execFileSync("go", ["build", "-trimpath", "-o", program, `./${name}`], {
    cwd,
  });
  return program;
}

function timeCodecs(cwd: string): Row[] {
  const examples = join(PUBLISHED, "examples");
  const entries = readdirSync(examples).map(
    (name) => `"${name}": func() any { return new(core.${name}) },`,
  );
  mkdirSync(join(cwd, "codecs"));
  writeFileSync(
    join(cwd, "codecs/ours.go"),
    `package main
    import "example.com/app/generated/core"
    func init() { ours = map[string]func() any{\n${entries.join("\n")}\n} }`,
  );
  const program = copyProgram("bench/go/codecs", cwd, "codecs");
  const times = JSON.parse(
    execFileSync(program, [examples], { encoding: "utf8" }),
  ) as { work: string; ours: number; peer: number }[];
  return times.map(({ work, ours, peer }) => ({
    work: `Decoding and encoding ${work} in Go, against quicktype`,
    ours: `${ours.toFixed(0)} µs`,
    peer: `${peer.toFixed(0)} µs`,
    ratio: ours / peer,
    target: "at most 1 times",
    met: ours <= peer,
  }));
}

async function timeRequests(cwd: string): Promise<Row> {
  const flags = ["--language", "go", "--out", "generated"];
  runNode(cwd, [...GENERATE, resolveInRepository("schemas/notes"), ...flags]);
  const start = (from: string, name: string) =>
    startServerProcess([copyProgram(from, cwd, name), "0"]);
  const ours = await start("examples/notes/go/server", "server");
  const peer = await start("bench/go/byhand", "byhand");
  try {
    const loads = { ours: createLoad(ours.url), peer: createLoad(peer.url) };
    await loads.ours(1000);
    await loads.peer(1000);
    return await compareRates(
      "Requests to the Go notes server, against the method by hand",
      loads,
      { rounds: 11, requests: 1000, least: 0.9 },
    );
  } finally {
    await Promise.all([ours.stop(), peer.stop()]);
  }
}
