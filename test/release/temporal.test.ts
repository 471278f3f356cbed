import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { generate, scaffold } from "../../generator/index.js";
import { withTasks } from "../../kits/tasks/client.js";
import { describeWith } from "../support/availability.js";
import { compile } from "../support/compile.js";
import { extractFiles, readDoc } from "../support/docs.js";
import { repository, scratch } from "../support/folders.js";
import { run, typescriptArgs } from "../support/processes.js";
import { installRuntime } from "../support/runtime-package.js";
import {
  hasTemporal,
  startTemporal,
  temporalNeed,
  workerPackages,
} from "../support/temporal.js";
import { connect, text } from "../tasks/server.js";

const example = join(repository, "examples/temporal");

/** A scratch folder in which all of Temporal's packages are installed. */
function scratchWithTemporal(files?) {
  const folder = scratch(files);
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(
    join(workerPackages, "@temporalio"),
    join(folder, "node_modules/@temporalio"),
  );
  return folder;
}

test("a project cannot keep its tasks in two homes", async () => {
  const inputs = ["tasks:postgres", "tasks:temporal"];
  await expect(
    scaffold({ cwd: scratch(), folder: "both", inputs }),
  ).rejects.toThrow("cannot have both tasks:postgres and tasks:temporal");
});

test.each([
  [
    "temporal.ts",
    ["@modelcontextprotocol/server", "@modelcontextprotocol/server/stdio"],
  ],
  ["temporal/workflow.ts", []],
])("%s loads no database, and no package but %j", async (file, expected) => {
  const { metafile } = await build({
    entryPoints: [join(repository, "kits/tasks", file)],
    bundle: true,
    write: false,
    metafile: true,
    packages: "external",
    platform: "node",
    format: "esm",
  });
  const packages = Object.values(metafile.outputs)
    .flatMap(({ imports }) => imports.map(({ path }) => path))
    .filter((path) => !path.startsWith("node:"));
  expect([...new Set(packages)].sort()).toEqual(expected);
});

describeWith(temporalNeed, hasTemporal, "programs on Temporal", () => {
  let temporal;
  beforeAll(async () => void (temporal = await startTemporal()));
  afterAll(() => temporal?.stop());

  function launch(args, cwd) {
    const child = spawn(process.execPath, args, {
      cwd,
      env: { ...process.env, PORT: "0", TEMPORAL_ADDRESS: temporal.address },
    });
    const exited = once(child, "exit");
    const kill = () => (child.kill("SIGKILL"), exited);
    onTestFinished(kill);
    let output = "";
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (chunk) => (output += chunk));
    /** Waits until the program has printed this, and returns the match. */
    const prints = (pattern) =>
      vi.waitFor(
        () => (expect(output).toMatch(pattern), pattern.exec(output)[0]),
        { timeout: 120_000 },
      );
    return { kill, prints, output: () => output };
  }

  test("the example compiles", async () => {
    const tsc = join(repository, "node_modules/typescript-7/bin/tsc");
    expect(await run(process.execPath, [tsc], { cwd: example })).toMatchObject({
      status: 0,
      stdout: "",
    });
  });

  test("the example renders no finished scene again after its worker is killed", async () => {
    const start = (file, ...args) =>
      launch([...typescriptArgs(file), ...args], example);
    const [first, server] = [start("worker.ts"), start("server.ts")];
    const client = start("client.ts", await server.prints(/http\S+/), "3");
    await first.prints(/Rendered scene 2/);
    await first.kill();
    const second = start("worker.ts");
    await client.prints(/Published at https/);
    expect(second.output()).not.toContain("Rendered scene 1");
    expect((first.output() + second.output()).match(/Published .*/g)).toEqual([
      "Published scene-1.mp4, scene-2.mp4, scene-3.mp4",
    ]);
  });

  test("the manual's example compiles, and publishes its video", async () => {
    const page = readDoc("temporal.md")
      .replaceAll("127.0.0.1:7233", temporal.address)
      .replace("port: 3000", "port: 0");
    const cwd = scratchWithTemporal(extractFiles(page));
    const { packages } = await generate({
      cwd,
      inputs: ["tasks:temporal"],
      out: "generated",
      format: false,
    });
    expect(
      Object.keys(packages).filter((name) => /temporal|pg/.test(name)),
    ).toEqual(["@temporalio/client"]);
    expect(await compile(cwd)).toBe("");

    launch(typescriptArgs("src/worker.ts"), cwd);
    const server = launch(typescriptArgs("src/server.ts"), cwd);
    const client = await connect(new URL(await server.prints(/http\S+/)));
    const tasks = withTasks(client, {
      onInput: () => ({ action: "accept", content: { publish: true } }),
    });
    expect(
      await tasks.callTool({ name: "render", arguments: { title: "Tea" } }),
    ).toMatchObject(text("Published Tea.mp4."));
  });

  test("a scaffolded project compiles, builds, and passes its tests with its worker", async () => {
    const root = scratchWithTemporal();
    installRuntime(root);
    await scaffold({ cwd: root, folder: "videos", inputs: ["tasks:temporal"] });
    expect(await compile(root, { allowImportingTsExtensions: true })).toBe("");
    const cwd = join(root, "videos");
    const { scripts, dependencies } = JSON.parse(
      readFileSync(join(cwd, "package.json"), "utf8"),
    );
    const ranges = ["client", "worker", "workflow"].map(
      (name) => dependencies[`@temporalio/${name}`],
    );
    expect(new Set(ranges)).toEqual(new Set([expect.stringMatching(/^\^1\./)]));

    const script = (name, env?) =>
      run("sh", ["-c", scripts[name]], { cwd, env });
    const passing = (skipped) => ({
      status: 0,
      stdout: expect.stringContaining(`skipped ${skipped}`),
    });
    expect(await script("test", { TEMPORAL_ADDRESS: "" })).toMatchObject(
      passing(1),
    );
    expect(await script("build")).toMatchObject({ status: 0 });
    launch(["dist/worker.js"], cwd);
    expect(
      await script("test", { TEMPORAL_ADDRESS: temporal.address }),
    ).toMatchObject(passing(0));
  });
});
