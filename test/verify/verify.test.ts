import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { verify } from "../../generator/index.js";
import { object, ref } from "../diff/versions.js";
import { repository, scratch, writeFiles } from "../support/folders.js";
import { runCli, typescriptArgs } from "../support/processes.js";
import { describePython, findPythonTool } from "../support/python.js";

const string = { type: "string" };
const $defs = {
  Named: object({ name: string, title: string }, ["name"]),
  Tag: object(
    {
      label: string,
      colour: { enum: ["red", "blue"] },
      rank: { type: "integer", default: 5 },
      weight: { type: "number", minimum: 0, maximum: 1 },
      shape: { const: "round" },
    },
    ["label"],
  ),
  Note: {
    allOf: [
      ref("Named"),
      object(
        {
          due: { type: ["string", "null"] },
          done: { type: "boolean" },
          main: ref("Tag"),
          tags: { type: "array", items: ref("Tag") },
          data: {},
        },
        ["due", "main"],
      ),
    ],
  },
  Folder: {
    allOf: [
      ref("Named"),
      object({ notes: { type: "array", items: ref("Note") } }),
    ],
  },
};

/** An SDK on Ajv. `schemas` edits what it accepts, and `encode` is the replacer with which it encodes. */
function createSdk({ schemas = "", encode = "value", lacks = [] } = {}) {
  return scratch({
    "schema.json": { $defs },
    "adapter.cjs": `
      const { $defs } = require("./schema.json");
      ${schemas};
      const ajv = new (require("ajv"))({ strict: false }).addSchema({ $id: "s", $defs });
      require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
        const { definition, value } = JSON.parse(line);
        if (${JSON.stringify(lacks)}.includes(definition)) return console.log('{"unknown":true}');
        const valid = ajv.validate("s#/$defs/" + definition, value);
        const encoded = JSON.stringify(value, function (key, value) { return ${encode}; });
        console.log(valid ? '{"valid":true,"value":' + encoded + "}" : '{"valid":false}');
      });`,
  });
}

const options = (cwd, more = {}) => ({
  cwd,
  inputs: ["schema.json"],
  command: [process.execPath, "adapter.cjs"],
  timeoutMs: 120_000,
  ...more,
});

const brief = ({ kind, definition, pointer }) =>
  `${kind} ${definition}${pointer}`;

describe("verify", () => {
  test("finds nothing in a faithful SDK, even if it fills in deedits and tags", async () => {
    const encode =
      "value?.label === undefined ? value : { rank: 5, shape: 'round', ...value }";
    const result = await verify(options(createSdk({ encode })));
    expect(result).toMatchObject({ findings: [], failed: false });
    expect(result.cases).toBeGreaterThan(80);
  });

  test.each([
    [
      "a dropped field",
      { encode: 'key === "colour" ? undefined : value' },
      ["changes-value Tag/colour"],
      { label: "example", colour: "red" },
    ],
    [
      "dropped nulls",
      { encode: "value ?? undefined" },
      ["changes-value Note/data", "changes-value Note/due"],
      {
        name: "example",
        due: "example",
        main: { label: "example" },
        data: null,
      },
    ],
    [
      "a dropped false",
      { encode: "value === false ? undefined : value" },
      ["changes-value Note/done"],
      expect.objectContaining({ done: false }),
    ],
    [
      "a missing enum value",
      { schemas: '$defs.Tag.properties.colour.enum = ["red"]' },
      ["rejects-valid Tag/colour"],
      { label: "example", colour: "blue" },
    ],
    [
      "an optional field that is required",
      { schemas: '$defs.Tag.required.push("colour")' },
      ["rejects-valid Tag/colour"],
      { label: "example" },
    ],
    [
      "an integer of 32 bits",
      { schemas: "$defs.Tag.properties.rank.maximum = 2 ** 32 - 1" },
      ["rejects-valid Tag/rank"],
      { label: "example", rank: 5_000_000_000 },
    ],
    [
      "a float of 32 bits",
      {
        encode: 'key === "weight" ? +Math.fround(value).toPrecision(8) : value',
      },
      ["changes-value Tag/weight"],
      { label: "example", weight: 0.123456789 },
    ],
    [
      "a place that is not checked at all",
      { schemas: "$defs.Note.allOf[1].properties.tags = {}" },
      ["accepts-invalid Note/tags"],
      expect.objectContaining({ tags: 42 }),
    ],
  ])(
    "reports %s once, where it comes from",
    async (_, edits, expected, example) => {
      const { findings, failed } = await verify(options(createSdk(edits)));
      expect(findings.map(brief)).toEqual(expected);
      expect(findings[0].example).toEqual(example);
      expect(findings[0].seenIn).toContain("Folder");
      expect(failed).toBe(true);
    },
  );

  test("fails only for what a baseline lacks, and warns of what it no longer needs", async () => {
    const dropping = (...keys) =>
      createSdk({
        encode: `${JSON.stringify(keys)}.includes(key) ? undefined : value`,
      });
    const cwd = dropping("colour", "done");
    const args = [
      "schema.json",
      "--timeout",
      "120",
      "--",
      process.execPath,
      "adapter.cjs",
    ];
    const saved = await runCli(["verify", "--json", ...args], { cwd });
    expect(saved.status).toBe(1);
    writeFiles(cwd, { "baseline.json": saved.stdout });
    const accept = join(cwd, "baseline.json");
    expect(await verify(options(cwd, { accept }))).toMatchObject({
      failed: false,
      warnings: [],
    });

    const later = await runCli(["verify", "--accept", accept, ...args], {
      cwd: dropping("colour", "rank"),
    });
    expect(later.stderr).toContain("This entry matches no finding.");
    expect(later.stdout).toMatch(
      /^Faults: .*\n {2}Tag.rank: drops the value .*\n {4}{"label":"example","rank":\d}\n\n\d+ cases: 1 changes-value, 1 accepted\.\n$/,
    );
    expect(later.status).toBe(1);
  });

  test("takes the entries that diff takes, with a kind as the rule", async () => {
    const cwd = createSdk({ lacks: ["Folder"] });
    const accepted = [{ rule: "not-implemented", reason: "Next release." }];
    writeFiles(cwd, { "accepted.json": { version: 1, accepted } });
    expect(
      await verify(options(cwd, { accept: "accepted.json" })),
    ).toMatchObject({
      findings: [{ definition: "Folder", accepted: "Next release." }],
      failed: false,
    });
  });

  const eachLine = (code) =>
    `require("readline").createInterface({ input: process.stdin }).on("line", () => { ${code} })`;
  test.each([
    [
      "hangs",
      "setInterval(() => {}, 1000)",
      /no answer within 0.2 s to {"definition":"Named"/,
      200,
    ],
    [
      "dies",
      'throw new Error("no SDK")',
      /ended with status 1. It logged: Error: no SDK/,
    ],
    [
      "prints rubbish",
      eachLine('console.log("Loading")'),
      /not an answer: Loading/,
    ],
    [
      "leaves the value out",
      eachLine(`console.log('{"valid":true}')`),
      /not an answer/,
    ],
    [
      "answers twice",
      eachLine(`console.log('{"valid":false}\\n{"valid":false}')`),
      /more answers/,
    ],
  ])(
    "says what is wrong with an adapter that %s",
    async (_, script, message, timeoutMs = 120_000) => {
      const command = [process.execPath, "-e", script];
      await expect(
        verify(options(createSdk(), { command, timeoutMs })),
      ).rejects.toThrow(message);
    },
  );

  test("finds, through the example adapter, a field that the official SDK drops", async () => {
    const adapter = join(repository, "examples/adapters/typescript-sdk.ts");
    const cwd = scratch({
      "schema.json": { $defs: { PromptArgument: $defs.Named } },
    });
    const command = [process.execPath, ...typescriptArgs(adapter)];
    const { findings } = await verify(options(cwd, { command }));
    expect(findings.map(brief)).toContain("changes-value PromptArgument/title");
  });
});

describe("an SDK with one habit in many types", () => {
  const cwd = join(import.meta.dirname, "fixtures/lax-sdk");
  const place = (definition, pointer) => ({ definition, pointer });

  test("gets one finding for each habit, and none for a type that it lacks", async () => {
    const steps = [];
    const onProgress = (step) => steps.push(step);
    const { findings } = await verify(options(cwd, { onProgress }));
    // Response takes a GetResult without its text, but only as a LaterResult whose tag is not checked.
    expect(findings).toMatchObject([
      {
        kind: "changes-value",
        ...place("GetResult", "/title"),
        writtenIn: place("Named", "/title"),
        alsoIn: [place("LaterResult", "/title"), place("ListResult", "/title")],
      },
      {
        kind: "accepts-invalid",
        ...place("GetResult", "/resultType"),
        alsoIn: [
          place("LaterResult", "/resultType"),
          place("ListResult", "/resultType"),
        ],
      },
      { kind: "not-implemented", definition: "Named" },
    ]);
    expect(steps.at(-1)).toBe("Verifying Response (5 of 5)");
  });

  test("passes with the baseline that commit 107e9db wrote", async () => {
    const accept = "baseline-107e9db.json";
    expect(await verify(options(cwd, { accept }))).toMatchObject({
      failed: false,
    });
  });

  test("fails for a type that its baseline does not list", async () => {
    const { findings } = await verify(options(cwd));
    findings[1].alsoIn.pop();
    const folder = scratch({ "baseline.json": { version: 1, findings } });
    const accept = join(folder, "baseline.json");
    const later = await verify(options(cwd, { accept }));
    expect(later.findings.filter((one) => !one.accepted).map(brief)).toEqual([
      "accepts-invalid ListResult/resultType",
    ]);
    expect(later).toMatchObject({ failed: true, warnings: [] });
  });
});

describePython("the example adapter for Python", () => {
  test("asks the SDK's wire types, which require a tag that its public types do not", async () => {
    const TextContent = object({ type: { const: "text" }, text: string }, [
      "type",
      "text",
    ]);
    const cwd = scratch({ "schema.json": { $defs: { TextContent } } });
    const adapter = join(repository, "examples/adapters/python_sdk.py");
    const command = [findPythonTool("python"), adapter];
    const { findings, cases } = await verify(options(cwd, { command }));
    expect(findings).toEqual([]);
    expect(cases).toBeGreaterThan(5);
  });
});
