import { expect, test } from "vitest";
import { readModel } from "../../generator/commands/read-model.js";
import {
  diff,
  generate,
  inspect,
  lint,
  vectors,
} from "../../generator/index.js";
import { shop } from "../generate/sample.js";
import { repository, scratch } from "../support/folders.js";

// The built-in core is analysed once, and all the models of a process share it.

function freeze(value) {
  if (typeof value !== "object" || !value || Object.isFrozen(value)) return;
  Object.values(Object.freeze(value)).forEach(freeze);
}

test("no command changes the core that models share", async () => {
  const cwd = scratch(shop());
  const readCore = async () => (await readModel({ cwd })).model.core;
  const core = await readCore();
  freeze(core);

  const options = { cwd, inputs: ["shop", "tasks"], format: false };
  await generate({ ...options, out: "ts", reference: true });
  await generate({ ...options, out: "py", language: "python" });
  await vectors({ ...options, out: "vectors" });
  await lint(options);
  await diff({ cwd, old: "shop", new: "tasks" });
  expect(await readCore()).toBe(core);
});

test("a caller may change the model that inspect gives", async () => {
  const findTool = async () =>
    (await inspect()).model.core.definitions.find(
      ({ name }) => name === "Tool",
    );
  (await findTool()).schema.required.push("mine");
  expect((await findTool()).schema.required).not.toContain("mine");
});

test("positions in the core follow the working folder", async () => {
  const findFile = async (cwd) => (await readModel({ cwd })).model.core.at.file;
  expect(await findFile(repository)).toBe("schemas/core/extension.json");
  expect(await findFile(scratch())).toBe("../../schemas/core/extension.json");
});
