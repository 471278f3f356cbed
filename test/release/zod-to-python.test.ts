import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repository, writeFiles } from "../support/folders.js";
import {
  createOutsideFolder,
  npmInstall,
  readOutput,
} from "../support/packed.js";
import { cliArgs, runCli } from "../support/processes.js";
import { describePython, findPythonTool } from "../support/python.js";

const SCHEMA = `import { z } from "zod";

export const WordSchema = z.object({
  text: z.string().regex(/^\\p{L}+$/u),
  meaning: z.string().max(80),
});
export const AddRequestSchema = z.object({
  method: z.literal("com.example/words.add"),
  params: z.object({ word: WordSchema }),
});
export const AddResultSchema = z.object({ count: z.int().min(1) });
export const FindParamsSchema = z.object({ text: z.string() });
export const FindResultSchema = z.object({ word: WordSchema });
`;

const SCENARIOS = `version: 1
scenarios:
  - name: A word that was added can be found
    steps:
      - method: com.example/words.add
        params: { word: { text: thé, meaning: tea } }
        result: { count: 1 }
      - method: com.example/words.find
        params: { text: thé }
        result: { word: { meaning: tea } }
  - name: An unknown word is refused
    steps:
      - method: com.example/words.find
        params: { text: coffee }
        error: unknownWord
`;

const SERVER = `from bindings.words.server import ExtendedServer, UnknownWordError, WordsExtension
from bindings.words.types import AddResult, FindResult

known = {}


class Words(WordsExtension):
    async def add(self, params, context):
        known[params.word.text] = params.word
        return AddResult(count=len(known))

    async def find(self, params, context):
        if params.text not in known:
            raise UnknownWordError()
        return FindResult(word=known[params.text])


ExtendedServer("words", extensions=[Words()]).run("stdio")
`;

describePython("an extension that is written in Zod and packed", () => {
  test("gives a Python server that passes its scenarios, from the package alone", async () => {
    const author = createOutsideFolder({
      "package.json": { type: "module" },
      "words/schema.ts": SCHEMA,
      "words/scenarios.yaml": SCENARIOS,
      "words/extension.json": {
        id: "com.example/words",
        schema: { zod: "./schema.ts" },
        scenarios: "./scenarios.yaml",
        methods: { "com.example/words.find": { params: "FindParams" } },
        errors: { unknownWord: { code: 1, description: "No such word." } },
      },
    });
    const runOurs = (cwd, line) =>
      readOutput(process.execPath, [...cliArgs, ...line.split(" ")], { cwd });
    const { devDependencies } = JSON.parse(
      readFileSync(join(repository, "package.json"), "utf8"),
    );
    await npmInstall(author, `zod@${devDependencies.zod}`);
    await runOurs(author, "generate words --zod --out sdk --package words-mcp");
    await npmInstall(join(author, "sdk"));
    await readOutput("npm", ["pack"], { cwd: join(author, "sdk") });

    // This project has neither Zod nor the SDK, and no flag allows code to run.
    const cwd = createOutsideFolder({ "package.json": { type: "module" } });
    await npmInstall(cwd, join(author, "sdk/words-mcp-0.1.0.tgz"));
    const script = `import { WORDS_ID, WordSchema } from "words-mcp";
      console.log(WORDS_ID, WordSchema["~standard"].validate({}).issues.length);`;
    expect(
      await readOutput(
        process.execPath,
        ["--input-type=module", "-e", script],
        { cwd },
      ),
    ).toBe("com.example/words 2\n");
    await runOurs(cwd, "generate words-mcp --language python --out bindings");

    const probe = async (server) => {
      writeFiles(cwd, { "server.py": server });
      const command = [findPythonTool("python"), "server.py"];
      const { status, stdout, stderr } = await runCli(
        [
          "probe",
          "words-mcp",
          "--scenarios",
          "--json",
          "--timeout",
          "60",
          "--",
          ...command,
        ],
        { cwd },
      );
      expect(stdout, stderr).not.toBe("");
      const { checks } = JSON.parse(stdout);
      const scenarios = checks
        .filter(({ name }) => name === "scenario")
        .map(({ outcome }) => outcome);
      return { outcome: { status, scenarios }, log: stdout + stderr };
    };
    const right = await probe(SERVER);
    expect(right.outcome, right.log).toEqual({
      status: 0,
      scenarios: ["passed", "passed"],
    });
    const wrong = await probe(SERVER.replace("len(known)", "7"));
    expect(wrong.outcome, wrong.log).toEqual({
      status: 1,
      scenarios: ["failed", "passed"],
    });
  }, 600_000);
});
