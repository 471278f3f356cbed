import { createLookup } from "../../generator/model/lookup.js";
import { planSchema } from "../../generator/plan/schema.js";
import { createContext } from "../../generator/targets/go/context.js";
import { language } from "../../generator/targets/go/target.js";
import { printJsonText } from "../../generator/targets/go/text.js";
import { emitTypes } from "../../generator/targets/go/types.js";
import { testAgreement } from "../support/other-languages.js";
import { scratch } from "../support/folders.js";
import { addGoModule, describeGo } from "../support/go.js";
import { buildJudge, compareWithGo } from "./judge.js";

const ROOT = "example.com/app/generated";

/** All the cases are one package, which compiles far sooner than hundreds. Each has a prefix on its names. */
function emitCase(model, prefix) {
  const lookup = createLookup(model);
  const own = createContext({ model, lookup }, ROOT);
  const context = {
    ...own,
    getName: (id) => prefix + own.getName(id),
    claim: (module, name) => prefix + own.claim(module, name),
    getSchemaName: () => `Schema${prefix}`,
  };
  const members = own.declarations.memberSchemas.get("sample");
  const schema = printJsonText(
    planSchema(model.modules[0], lookup, members).text,
  );
  return {
    [`generated/sample/${prefix}_types.go`]: emitTypes("sample", context).text,
    [`generated/sample/${prefix}_schema.go`]: `package sample\nimport "${ROOT}/mcpext/wire"\nvar Schema${prefix} = wire.NewSchema(${schema})`,
  };
}

describeGo("Go and TypeScript agree, and a valid value survives its type", () =>
  testAgreement(async (groups) => {
    const { files } = language.support([], {
      options: {},
      services: [],
      kits: [],
      model: groups[0].model,
      findAbove: () => ({ text: `module ${ROOT}`, toOutput: "" }),
    });
    const subjects = groups.map((group, index) => ({
      ...group,
      key: `${index}`,
      folder: "sample",
      schema: `SchemaCase${index}X`,
      definition: "Root",
      typeName: `Case${index}XRoot`,
    }));
    const cwd = scratch(
      Object.assign(
        Object.fromEntries(
          files.map(({ path, text }) => [`generated/${path}`, text]),
        ),
        ...groups.map(({ model }, index) => emitCase(model, `Case${index}X`)),
      ),
    );
    return compareWithGo(
      await buildJudge(addGoModule(cwd), subjects),
      subjects,
    );
  }),
);
