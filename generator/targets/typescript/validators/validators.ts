import type { Definition, Module } from "../../../model/model.js";
import type { EmitContext, OutputFile } from "../context.js";
import { validatorName } from "../names.js";
import { checkBody } from "./check.js";
import { createCostTest } from "./cost.js";
import {
  checkFunction,
  createValidatorFile,
  type ValidatorFile,
} from "./validator-file.js";

/** `validators.ts`: for each definition, a Standard Schema and the function behind it. */
export function emitValidators(
  module: Module,
  context: EmitContext,
): OutputFile {
  const path = `${module.name}/validators.ts`;
  const file = createValidatorFile(path, module, context, checkBody);
  const isCostly = createCostTest(context.lookup);
  const definitions = module.definitions.map((definition) => {
    const { id, schema } = definition;
    const exported = [
      exportedCheck(definition, file, isCostly(schema)),
      ...file.members
        .filter(({ union }) => union === id)
        .map(
          ({ schema, check }) =>
            `export ${checkFunction(check, checkBody(schema, check, file), file)}`,
        ),
    ];
    return {
      id,
      name: validatorName(context.typeName(id)),
      deprecated: typeof schema === "object" && schema.deprecated,
      check: file.reference(id),
      functions: [...exported, ...file.takeDeclarations()],
    };
  });
  return file.imports.render(
    "validators",
    { definitions },
    {
      helpers: {
        standardSchema: () => file.imports.runtime("validation", "validator"),
      },
    },
  );
}

function exportedCheck(
  { id, schema }: Definition,
  file: ValidatorFile,
  isCostly: boolean,
): string {
  const name = file.reference(id);
  const body = isCostly
    ? [`${file.call("once", "value", file.hoist(schema, `${name}Once`))};`]
    : checkBody(schema, name, file);
  return `export ${checkFunction(name, body, file)}`;
}
