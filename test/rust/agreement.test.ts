import { vi } from "vitest";
import { createLookup } from "../../generator/model/lookup.js";
import { createContext } from "../../generator/targets/rust/context.js";
import { emitModule, language } from "../../generator/targets/rust/target.js";
import { scratch } from "../support/folders.js";
import { testAgreement } from "../support/other-languages.js";
import { BUILD_TIMEOUT, describeRust } from "../support/rust.js";
import { buildJudge, compareWithRust } from "./judge.js";

vi.setConfig({ testTimeout: BUILD_TIMEOUT });

const INPUT = { options: {}, services: [], kits: [], findAbove() {} };

function emitCase({ model, folder }) {
  const own = createContext({ model, lookup: createLookup(model) });
  const context = { ...own, getFolder: () => folder };
  return emitModule({ name: "sample" }, context, INPUT);
}

describeRust(
  "Rust and TypeScript agree, and a valid value survives its type",
  () =>
    testAgreement(async (groups) => {
      const subjects = groups.map((group, index) => ({
        ...group,
        key: `${index}`,
        folder: `case${index}`,
        definition: "Root",
        typeName: "Root",
      }));
      const modules = ["mcpext", ...subjects.map(({ folder }) => folder)];
      const root = `#![allow(dead_code, unused_imports)]\n${modules.map((name) => `pub mod ${name};\n`).join("")}`;
      const files = [
        { path: "mod.rs", text: root },
        ...language.support([], INPUT).files,
        ...subjects.flatMap(emitCase),
      ];
      const cwd = scratch(
        Object.fromEntries(
          files.map(({ path, text }) => [`src/generated/${path}`, text]),
        ),
      );
      return compareWithRust(await buildJudge(cwd, subjects), subjects);
    }),
);
