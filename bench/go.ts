import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { compareOnCore, generateAfresh } from "./languages.js";
import { compareServers } from "./notes-load.js";
import { PUBLISHED, resolveInRepository, runInScratch } from "./processes.js";
import { compareFigures, type Row } from "./row.js";

/** Generating Go, decoding and encoding with it, and serving with it. */
export async function benchGo(): Promise<Row[]> {
  return [
    ...(await runInScratch(async (cwd) => [
      await compareOnCore(cwd, "Go"),
      ...timeCodecs(cwd),
    ])),
    await runInScratch(timeRequests),
  ];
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
  return times.map(({ work, ours, peer }) =>
    compareFigures(
      `Decoding and encoding ${work} in Go, against quicktype`,
      { ours, peer, unit: " µs" },
      { most: 1 },
    ),
  );
}

function timeRequests(cwd: string): Promise<Row> {
  generateAfresh(cwd, [resolveInRepository("schemas/notes")], "Go");
  const ours = [copyProgram("examples/notes/go/server", cwd, "server")];
  const peer = [copyProgram("bench/go/byhand", cwd, "byhand")];
  return compareServers("Go", { ours, peer }, { cwd, requests: 1000 });
}
