import { expect, test } from "vitest";
import { createReport } from "../../generator/diagnostics/report.js";
import { createLookup } from "../../generator/model/lookup.js";
import { reportUnportablePatterns } from "../../generator/plan/patterns.js";
import { collectSupport } from "../../generator/targets/python/support.js";
import { createContext } from "../../generator/targets/python/context.js";
import { emitTypes } from "../../generator/targets/python/types/types.js";
import { emitValidators } from "../../generator/targets/python/validators.js";
import { testAgreement } from "../support/other-languages.js";
import { scratch } from "../support/folders.js";
import { buildModel } from "../support/model.js";
import { describePython } from "../support/python.js";
import { disagreements } from "./judge.js";

/** Holds the Python for the root of each schema to the TypeScript. */
async function compare(groups) {
  const emitted = groups.flatMap(({ model }, index) => {
    const context = createContext({ model, lookup: createLookup(model) });
    return [emitTypes, emitValidators].map((emit) => {
      const { path, text } = emit(model.modules[0], context);
      return { path: path.replace("sample", `case${index}`), text };
    });
  });
  const wire = { path: "wire.py", text: "from ._runtime.wire import to_wire" };
  const files = [
    ...emitted,
    ...collectSupport([...emitted, wire], { kits: [] }).files,
  ];
  const cwd = scratch(
    Object.fromEntries(
      files.map(({ path, text }) => [`bindings/${path}`, text]),
    ),
  );
  return disagreements(
    cwd,
    groups.map((group, index) => ({
      ...group,
      folder: `case${index}`,
      definition: "Root",
      typeName: "Root",
    })),
  );
}

describePython(
  "Python and TypeScript agree, and a valid value survives its type",
  () => testAgreement(compare),
);

test.each([
  ["(a)(?<=\\1)b", "a backreference with a lookbehind"],
  ["^(?:(a)|b)+\\1$", "a backreference to a repeated group"],
  ["\\1(a)", "a backreference to a group that is not before it"],
])("the pattern %s is refused by name", async (pattern, cause) => {
  const report = createReport();
  reportUnportablePatterns(
    await buildModel({ patternProperties: { [pattern]: false } }),
    "Python",
    report,
  );
  expect(() => report.stopOnErrors()).toThrow(
    `schema.json:1:1: error: The pattern ${JSON.stringify(pattern)} has ${cause}`,
  );
});
