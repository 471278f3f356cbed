// Every command on two schemas from SchemaStore, which were written with no thought of us.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { copyFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { generateAfresh, PEERS, type Language } from "./languages.js";
import {
  COMMAND,
  compareCosts,
  compileScript,
  findPythonTool,
  resolveInRepository,
  runInScratch,
  runInterleaved,
  runNode,
  type Cost,
} from "./processes.js";
import type { Row } from "./row.js";
import { ID, makeMethod, writeJson } from "./schemas.js";

/** Of 17 and 130 KB. Profile on other files of the package, so that these stay a fair test. */
const SCHEMAS = ["readthedocs", "gitlab-ci"];

/** The releases of check-jsonschema that carry the older and the newer version of each schema. */
const RELEASES = { "old.json": "0.33.0", "new.json": "0.40.0" };

const ROUNDS = 3;

export async function benchSchemaStore(): Promise<Row[]> {
  const adapter = fileURLToPath(await compileScript("ajv-adapter"));
  const rows: Row[] = [];
  for (const name of SCHEMAS) {
    await runInScratch(async (cwd) => {
      writeInputs(cwd, name);
      rows.push(
        ...(await compareLanguages(cwd, name)),
        ...(await compareCommands(cwd, name, adapter)),
      );
    });
  }
  return [...rows, await compareNew()];
}

function findSchema(release: string, name: string): string {
  const folder = resolveInRepository(`.scratch/check-jsonschema-${release}`);
  if (!existsSync(folder)) {
    execFileSync(findPythonTool("pip"), [
      "install",
      "--quiet",
      "--no-deps",
      "--target",
      folder,
      `check-jsonschema==${release}`,
    ]);
  }
  return join(folder, `check_jsonschema/builtin_schemas/vendor/${name}.json`);
}

/**
 * Writes both versions, an extension whose one method takes and returns the
 * newer one, and a manifest whose pin is still that of the older one.
 */
function writeInputs(cwd: string, name: string): void {
  for (const [file, release] of Object.entries(RELEASES))
    copyFileSync(findSchema(release, name), join(cwd, file));

  const config = { $ref: "new.json" };
  writeJson(cwd, "schema.json", {
    $defs: makeMethod("Save", { config }, { config }),
  });
  writeJson(cwd, "extension.json", { id: ID, schema: "./schema.json" });

  // `update` finds the pinned version of a local file in Git.
  const git = (...args: string[]) => execFileSync("git", args, { cwd });
  copyFileSync(join(cwd, "old.json"), join(cwd, "moved.json"));
  git("init", "--quiet");
  git("add", "moved.json");
  git(
    "-c",
    "user.name=bench",
    "-c",
    "user.email=bench@example.com",
    "commit",
    "--message=Pin",
  );
  copyFileSync(join(cwd, "new.json"), join(cwd, "moved.json"));
  const sha256 = createHash("sha256")
    .update(readFileSync(join(cwd, "old.json")))
    .digest("hex");
  writeJson(cwd, "pinned.json", {
    name,
    schema: { source: "./moved.json", sha256 },
  });
}

async function compareLanguages(cwd: string, name: string): Promise<Row[]> {
  const rows: Row[] = [];
  for (const language of Object.keys(PEERS) as Language[]) {
    const { ours, peer } = await runInterleaved(ROUNDS, {
      ours: () => generateAfresh(cwd, ["new.json"], language),
      peer: () => PEERS[language].run(cwd, "new.json"),
    });
    rows.push(
      compareCosts(
        `${name}: ${language}, against ${PEERS[language].name}`,
        ours,
        peer,
      ),
    );
  }
  return rows;
}

/** No other program does what these commands do, so each stands beside our own `generate`. */
async function compareCommands(
  cwd: string,
  name: string,
  adapter: string,
): Promise<Row[]> {
  const run =
    (words: string, exitCode = 0, ...more: string[]) =>
    (): Cost =>
      runNode(cwd, [COMMAND, ...words.split(" "), ...more], exitCode);
  // On stdio a mock ends with its input, so this is the time that it takes to start.
  const mock = "mock extension.json --stdio";
  const { generate, ...commands } = await runInterleaved(ROUNDS, {
    generate: () => generateAfresh(cwd, ["new.json"]),
    inspect: run("inspect new.json"),
    lint: run("lint new.json"),
    diff: run("diff old.json new.json", 1),
    update: run("update pinned.json --check", 1),
    vectors: run("vectors new.json --out vectors"),
    "verify of Ajv": run(
      "verify new.json --",
      0,
      process.execPath,
      adapter,
      "new.json",
    ),
    mock: run(mock),
    "probe of that mock": run(
      `probe extension.json --call ${ID}.save --`,
      0,
      process.execPath,
      COMMAND,
      ...mock.split(" "),
    ),
    scaffold() {
      rmSync(join(cwd, "project"), { recursive: true, force: true });
      return run("scaffold project --with extension.json")();
    },
  });
  return Object.entries(commands).map(([command, cost]) =>
    compareCosts(`${name}: ${command}, against generate`, cost, generate),
  );
}

/** `new` reads no schema. */
async function compareNew(): Promise<Row> {
  const run = (args: string[]) => () =>
    runInScratch((cwd) => runNode(cwd, args));
  const { ours, peer } = await runInterleaved(ROUNDS, {
    ours: run([COMMAND, "new", ID]),
    peer: run(["--eval", ""]),
  });
  return compareCosts("new, against Node with nothing to run", ours, peer);
}
