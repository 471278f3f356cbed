// `npm run bench` runs every group but the long soak, and `npm run bench -- NAME...` those that it names.
import { existsSync } from "node:fs";
import { cpus } from "node:os";
import { compileScript, PUBLISHED } from "./processes.js";
import { printTable, type Row } from "./row.js";
import type * as Tasks from "./tasks.js";
import type * as Validators from "./validators.js";

type Group = { run: () => Promise<Row[]>; needsPublished?: true };

const importCompiled = async <Module>(name: string) =>
  (await import(await compileScript(name))) as Module;

const GROUPS: Record<string, Group> = {
  generate: {
    run: async () => (await import("./generate.js")).benchGenerate(),
    needsPublished: true,
  },
  tools: { run: async () => (await import("./tools.js")).benchTools() },
  schemastore: {
    run: async () => (await import("./schemastore.js")).benchSchemaStore(),
  },
  scale: {
    run: async () => (await import("./scale.js")).benchScale(),
    needsPublished: true,
  },
  tsc: {
    run: async () => (await import("./tsc.js")).benchTsc(),
    needsPublished: true,
  },
  validators: {
    run: async () =>
      (await importCompiled<typeof Validators>("validators")).benchValidators(),
    needsPublished: true,
  },
  bundle: { run: async () => (await import("./bundle.js")).benchBundle() },
  http: { run: async () => (await import("./http.js")).benchHttp() },
  python: {
    run: async () => (await import("./python.js")).benchPython(),
    needsPublished: true,
  },
  "python-server": {
    run: async () => (await import("./python-server.js")).benchPythonServer(),
  },
  go: {
    run: async () => (await import("./go.js")).benchGo(),
    needsPublished: true,
  },
  rust: {
    run: async () => (await import("./rust.js")).benchRust(),
    needsPublished: true,
  },
  "rust-server": {
    run: async () => (await import("./rust-server.js")).benchRustServer(),
  },
  tasks: {
    run: async () => (await importCompiled<typeof Tasks>("tasks")).benchTasks(),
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

console.log(
  `Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model ?? "an unknown kind"}`,
);
for (const [name, { run, needsPublished }] of Object.entries(GROUPS)) {
  if (!chosen.includes(name)) continue;
  console.log(`\n# ${name}`);
  if (needsPublished && !existsSync(PUBLISHED)) {
    console.log(`Skipped: it needs the published core in ${PUBLISHED}.`);
    continue;
  }
  const start = performance.now();
  try {
    const rows = await run();
    console.log(printTable(rows));
    if (rows.some(({ met }) => !met)) process.exitCode ??= 1;
  } catch (error) {
    // A run is long, so one group that fails does not cost the figures of the others.
    console.error(error);
    process.exitCode = 2;
  }
  console.log(`It took ${((performance.now() - start) / 1000).toFixed(0)} s.`);
}
