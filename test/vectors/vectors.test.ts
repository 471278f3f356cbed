import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { Ajv2020 } from "ajv/dist/2020.js";
import { describe, expect, test } from "vitest";
import { vectors } from "../../generator/commands/vectors.js";
import { toJsonKey } from "../../generator/model/json.js";
import { describeShared, shared } from "../support/availability.js";
import { readFiles, repository, scratch } from "../support/folders.js";
import { runCli } from "../support/processes.js";

const notes = join(repository, "schemas/notes");

/** The file as a consumer reads it. */
async function written(options) {
  const out = scratch();
  const { files } = await vectors({ ...options, out });
  return JSON.parse(readFiles(out)[basename(files[0].path)]);
}

function listSchemas(folder) {
  return Object.entries(readFiles(folder))
    .filter(
      ([path]) => path.endsWith(".json") && !/extension|examples/.test(path),
    )
    .map(([path, text]) => ({
      uri: pathToFileURL(join(folder, path)).href,
      text,
    }));
}

/** Ajv on the files as their authors wrote them, with no model between. */
function oracle(folder) {
  const ajv = new Ajv2020({
    strict: false,
    validateFormats: false,
    inlineRefs: false,
    code: { optimize: false },
  });
  const uris = new Map();
  const core = join(repository, "schemas/core");
  for (const { uri, text } of [...new Set([core, folder])].flatMap(
    listSchemas,
  )) {
    const schema = JSON.parse(
      text.replace(/mcp:core#\/\$defs\/(\w+)/g, (_, name) => uris.get(name)),
    );
    ajv.addSchema({ ...schema, $id: uri });
    for (const name of Object.keys(schema.$defs))
      uris.set(name, `${uri}#/$defs/${name}`);
  }
  return ({ definition }) => {
    // Params that are written inline have no name of their own.
    const message =
      uris.get(definition.replace(/Params$/, "")) ??
      uris.get(definition.replace(/Params$/, "Request"));
    const places = [
      uris.get(definition),
      `${message}/properties/params`,
      `${message}/allOf/1/properties/params`,
    ];
    return places.map((uri) => uri && ajv.getSchema(uri)).find(Boolean);
  };
}

async function expectTrueLabels(options, folder, isCorrected = () => false) {
  const { suites } = await written(options);
  const findValidator = oracle(folder);

  expect(suites.length).toBeGreaterThan(0);
  const values = suites.flatMap(({ definition, cases }) =>
    cases.map(({ value }) => definition + toJsonKey(value)),
  );
  expect(new Set(values).size).toBe(values.length);
  for (const { sameAs, definition } of suites.filter(({ cases }) => !cases[0]))
    expect(suites[sameAs]).toMatchObject({ definition });
  for (const suite of suites.filter(({ sameAs }) => sameAs === undefined)) {
    const validate = findValidator(suite);
    const wrong = suite.cases.filter(
      (entry) => validate(entry.value) !== entry.valid && !isCorrected(entry),
    );
    expect(wrong.slice(0, 3), suite.definition).toEqual([]);
    expect(suite.gaps.filter(({ category }) => category !== "invalid")).toEqual(
      [],
    );
    expect(suite.cases.map(({ category }) => category)).toEqual(
      expect.arrayContaining(["minimal", "invalid"]),
    );
  }
}

describe("vectors", () => {
  test("has a suite for each method, result kind and other value of an extension", async () => {
    const file = await written({ inputs: [notes] });
    expect(file).toMatchObject({
      version: 1,
      name: "notes",
      id: "com.example/notes",
      seed: 0,
    });
    expect(
      file.suites.map(({ subject, method, kind, key }) =>
        [subject, method ?? key, kind].join(" ").trim(),
      ),
    ).toEqual([
      "params com.example/notes.get",
      "result com.example/notes.get complete",
      "result com.example/notes.get com.example/notes.pending",
      "params com.example/notes.save",
      "result com.example/notes.save complete",
      "notification notifications/com.example/notes.changed",
      "filter subscriptions/listen",
      "settings",
      "meta com.example/notes",
    ]);
  });

  test.each(["core", "notes", "tasks", "skills", "server-card"])(
    "labels the cases of %s as Ajv does on its schema files",
    async (name) => {
      const folder = join(repository, "schemas", name);
      await expectTrueLabels(
        { inputs: name === "core" ? [] : [folder] },
        folder,
      );
    },
  );

  test("has no input_required result that asks for nothing, and names each step", async () => {
    const steps = [];
    const { suites } = await written({
      onProgress: (step) => steps.push(step),
    });
    const { cases } = suites.find(({ kind }) => kind === "input_required");
    const asks = cases
      .filter(({ valid }) => valid)
      .map(({ value: { inputRequests = {}, requestState } }) =>
        [
          Object.keys(inputRequests).length > 0,
          requestState !== undefined,
        ].join(),
      );
    expect(new Set(asks)).toEqual(
      new Set(["true,false", "false,true", "true,true"]),
    );
    expect(steps.at(-1)).toMatch(/^Sampling \w+ \((\d+) of \1\)$/);
  });

  test("writes the same bytes for the same seed, and others for another", async () => {
    const bytes = async (seed) => {
      const out = scratch();
      await vectors({ inputs: [notes], out, seed });
      return readFiles(out)["notes.json"].replace(/"seed":\d+/, "");
    };
    expect(await bytes(1)).toBe(await bytes(1));
    expect(await bytes(1)).not.toBe(await bytes(2));
  });

  test("removes the file of an input that has gone, and no other", async () => {
    const out = scratch({ "mine.json": {} });
    await vectors({ inputs: [notes, "tasks"], out });
    await vectors({ inputs: [notes], out });
    expect(Object.keys(readFiles(out))).toEqual([
      ".mcp-extgen-files",
      "mine.json",
      "notes.json",
    ]);
  });

  test("counts its cases, and warns at a definition for which it found none", async () => {
    const Code = { type: "string", pattern: "^(?=.*[α-ω])(?=.*[А-Я])" };
    const cwd = scratch({
      "codes.json": { $defs: { Code, Flag: { type: "boolean" } } },
    });
    const { status, stdout, stderr } = await runCli(
      ["vectors", "codes.json", "--out", "out"],
      { cwd },
    );
    expect(stderr).toMatch(
      /^codes\.json:3:\d+: warning: Code has no minimal case, and 2 more\./,
    );
    expect(stdout).toBe(
      "out/codes.json: 3 cases, 1 of them invalid\nWrote 1 file to out.\n",
    );
    expect(status).toBe(0);
  });

  test.each([NaN, 1.5])(
    "refuses the seed %s and writes nothing",
    async (seed) => {
      const out = join(scratch(), "out");
      await expect(vectors({ inputs: [notes], out, seed })).rejects.toThrow(
        "whole number",
      );
      expect(existsSync(out)).toBe(false);
    },
  );
});

describeShared("vectors of published schemas", () => {
  test("have Ajv's labels on the core, but for the result kinds that it leaves open", async () => {
    const folder = shared("published/core/2026-07-28");
    const isCorrected = ({ pointer, rule }) =>
      pointer === "/resultType" && rule === "enum";
    await expectTrueLabels(
      { core: join(folder, "schema.json") },
      folder,
      isCorrected,
    );
  });

  test("have Ajv's labels on Tasks", async () => {
    await expectTrueLabels(
      { inputs: [shared("examples/published-tasks")] },
      shared("published/tasks/current"),
    );
  });

  test("have no result kinds under an older core", async () => {
    const { suites } = await written({
      core: shared("published/core/2025-06-18/schema.json"),
    });
    expect(suites).toContainEqual(
      expect.objectContaining({ subject: "result", method: "initialize" }),
    );
    expect(JSON.stringify(suites)).not.toContain("resultType");
  });
});
