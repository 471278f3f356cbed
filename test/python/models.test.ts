import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { scratch, writeFiles } from "../support/folders.js";
import { checkPython, describePython, runPython } from "../support/python.js";
import { object, ref } from "../validators/build.js";

const program = (name) => join(import.meta.dirname, "programs", name);
const fixtures = ["bank.json", "big.json", "shop"].map((name) =>
  join(import.meta.dirname, "fixtures/models", name),
);
const range = (length) => Array.from({ length }, (_, index) => index);

function generatePython(cwd, inputs, options = {}) {
  return generate({
    cwd,
    inputs,
    out: "bindings",
    language: "python",
    format: false,
    cache: false,
    ...options,
  });
}

function makeChain(length) {
  const steps = range(length).map((index) => [
    `Step${index}`,
    object({}, { before: index > 0 ? ref(`Step${index - 1}`) : true }),
  ]);
  return { $defs: Object.fromEntries(steps) };
}

function makeWideUnion(width) {
  const members = range(width).map((index) => [
    `V${index}`,
    object({ t: { const: `v${index}` } }),
  ]);
  const v = { oneOf: members.map(([name]) => ref(name)) };
  return { $defs: { ...Object.fromEntries(members), Box: object({ v }) } };
}

test("a chain of models that pydantic cannot build is refused", async () => {
  const cwd = scratch({ "chain.json": makeChain(251) });
  await expect(generatePython(cwd, ["chain.json"])).rejects.toThrow(
    '"Step250" leads through more than 250 types',
  );
});

describePython("the models", () => {
  const cwd = scratch({
    "chain.json": makeChain(250),
    "wide.json": makeWideUnion(3500),
  });
  beforeAll(() =>
    generatePython(cwd, [...fixtures, "chain.json", "wide.json"]),
  );

  test("keep every value, and enforce their limits", async () => {
    const pytest = ["-m", "pytest", "-q", "-p", "no:cacheprovider"];
    const { status, stdout } = await runPython(
      [...pytest, "--tb=short", program("test_models.py")],
      { cwd },
    );
    expect(status, stdout).toBe(0);
  });

  test("pass Ruff, mypy and pyright", async () => {
    const cwd = scratch();
    await generatePython(cwd, fixtures, { format: true });
    expect(await checkPython(join(cwd, "bindings"))).toBe("");
  });

  test("agree with the random pydantic models that their schema was exported from", async () => {
    const cwd = scratch();
    const run = (step) =>
      runPython([program("random_models.py"), step], { cwd });
    const exported = await run("export");
    expect(exported.stderr).toBe("");
    writeFiles(cwd, { "team.json": exported.stdout });
    await generatePython(cwd, ["team.json"]);
    expect(await run("check")).toMatchObject({ stdout: "1800\n", stderr: "" });
  });
});
