import { join } from "node:path";
import { expect, test } from "vitest";
import { createGeneratedJudge } from "../support/agreement.js";
import { listCodeBlocks, extractFiles, readDoc } from "../support/docs.js";
import { scratch } from "../support/folders.js";
import { runCli } from "../support/processes.js";

test.each(["TypeScript", "Zod"])(
  "the manual's example in %s generates",
  async (heading) => {
    const section = readDoc("schemas.md", heading);
    const cwd = scratch(extractFiles(section));
    const [command] = listCodeBlocks(section, "sh");
    const args = command.trim().split(" ").slice(2);
    expect(await runCli(args, { cwd })).toMatchObject({
      status: 0,
      stderr: "",
    });

    const validators = await import(join(cwd, "generated/words/validators.ts"));
    const accepts = (definition) => (value) =>
      createGeneratedJudge(validators, { definition, value });
    const params = [{ text: "a", added: true }, { text: "" }, {}];
    expect(params.map(accepts("CountParams"))).toEqual([true, false, false]);
    const results = [1, 0.5, "1"].map((a) => ({
      resultType: "complete",
      counts: { a },
    }));
    expect(results.map(accepts("CountResult"))).toEqual([true, false, false]);
  },
);
