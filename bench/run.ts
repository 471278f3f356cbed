// `npm run bench` runs every group but the long soak, and `npm run bench -- NAME...` those that it names.
import { existsSync } from "node:fs";
import { cpus } from "node:os";
import { compileScript, PUBLISHED } from "./processes.js";
import type { Row } from "./row.js";
import type * as Tasks from "./tasks.js";

type Group = { run: () => Promise<Row[]>; needsPublished?: true };

const GROUPS: Record<string, Group> = {
  generate: {
    run: async () => (await import("./generate.js")).benchGenerate(),
    needsPublished: true,
  },
  scale: {
    run: async () => (await import("./scale.js")).benchScale(),
    needsPublished: true,
  },
  diff: { run: async () => (await import("./diff.js")).benchDiff() },
  tsc: {
    run: async () => (await import("./tsc.js")).benchTsc(),
    needsPublished: true,
  },
  validators: {
    run: async () => (await import("./validators.js")).benchValidators(),
    needsPublished: true,
  },
  python: {
    run: async () => (await import("./python.js")).benchPython(),
    needsPublished: true,
  },
  go: {
    run: async () => (await import("./go.js")).benchGo(),
    needsPublished: true,
  },
  rust: {
    run: async () => (await import("./rust.js")).benchRust(),
    needsPublished: true,
  },
  http: { run: async () => (await import("./http.js")).benchHttp() },
  "python-server": {
    run: async () => (await import("./python-server.js")).benchPythonServer(),
  },
  "rust-server": {
    run: async () => (await import("./rust-server.js")).benchRustServer(),
  },
  bundle: { run: async () => (await import("./bundle.js")).benchBundle() },
  tasks: {
    run: async () =>
      (
        (await import(await compileScript("tasks"))) as typeof Tasks
      ).benchTasks(),
  },
  soak: { run: async () => (await import("./soak.js")).benchSoak() },
};

const names = Object.keys(GROUPS);
const given = process.argv.slice(2);
const chosen =
  given.length > 0 ? given : names.filter((name) => name !== "soak");
if (!chosen.every((name) => names.includes(name))) {
  console.error(`The groups are ${names.join(", ")}.`);
  process.exit(2);
}

const rows: Row[] = [];
for (const [name, { run, needsPublished }] of Object.entries(GROUPS)) {
  if (!chosen.includes(name)) continue;
  if (needsPublished && !existsSync(PUBLISHED)) {
    console.error(
      `Skipped ${name}: it needs the published core in ${PUBLISHED}.`,
    );
    continue;
  }
  console.error(`Measuring ${name}`);
  rows.push(...(await run()));
}

const table = [
  ["Work", "Ours", "Peer", "Ratio", "Target", ""],
  ...rows.map(({ work, ours, peer, ratio, target, met }) => [
    work,
    ours,
    peer,
    ratio.toPrecision(ratio < 1 ? 2 : 3),
    target,
    target === "none" ? "" : met ? "met" : "MISSED",
  ]),
];
const measureColumn = (column: number) =>
  Math.max(...table.map((cells) => cells[column]?.length ?? 0));
console.log(
  `\nNode ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model ?? "an unknown kind"}\n`,
);
for (const cells of table) {
  console.log(
    cells
      .map((cell, column) => cell.padEnd(measureColumn(column)))
      .join("  ")
      .trimEnd(),
  );
}
if (rows.some(({ met }) => !met)) process.exitCode = 1;
