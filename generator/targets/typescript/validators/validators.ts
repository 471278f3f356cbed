import { cached } from "../../../model/cached.js";
import type { Lookup } from "../../../model/lookup.js";
import type { Definition, Module } from "../../../model/model.js";
import { listMembers } from "../../../model/parts.js";
import type { Schema } from "../../../model/schema.js";
import { printDefinitions } from "../../../plan/published-schema.js";
import type { EmitContext, OutputFile } from "../context.js";
import { createFile } from "../file.js";
import { nameValidator } from "../names.js";
import { printCheckBody } from "./check.js";
import {
  printCheckFunction,
  createValidatorFile,
  type ValidatorFile,
} from "./validator-file.js";

/** `validators.ts`: for each definition, a Standard Schema and the function behind it. */
export function emitValidators(
  module: Module,
  context: EmitContext,
): OutputFile {
  const path = `${module.name}/validators.ts`;
  const file = createValidatorFile(path, module, context, printCheckBody);
  const isCostly = createCostTest(context.lookup);
  const definitions = module.definitions.map((definition) => {
    const { id, schema } = definition;
    const exported = [
      printExportedCheck(definition, file, isCostly(schema)),
      ...file.members
        .filter(({ union }) => union === id)
        .map(
          ({ schema, check }) =>
            `export ${printCheckFunction(check, printCheckBody(schema, check, file), file)}`,
        ),
    ];
    return {
      id,
      name: nameValidator(context.typeName(id)),
      deprecated: typeof schema === "object" && schema.deprecated,
      check: file.reference(id),
      schemaKey: definition.name,
      functions: [...exported, ...file.takeDeclarations()],
    };
  });
  return file.imports.render(
    "validators",
    { definitions, jsonSchema: context.jsonSchema },
    {
      helpers: {
        standardSchema: () => file.imports.runtime("validation", "validator"),
        jsonSchemas: () =>
          file.imports.generated(module.name, "schemas", "definitions"),
      },
    },
  );
}

/** `schemas.ts`: the data from which the validators give their JSON Schemas. */
export function emitJsonSchema(
  module: Module,
  context: EmitContext,
): OutputFile {
  const schemas: unknown = JSON.parse(printDefinitions(module, context));
  const file = createFile(`${module.name}/schemas.ts`, context);
  return file.render("schemas", { schemas });
}

function printExportedCheck(
  { id, schema }: Definition,
  file: ValidatorFile,
  isCostly: boolean,
): string {
  const name = file.reference(id);
  const body = isCostly
    ? [`${file.call("once", "value", file.hoist(schema, `${name}Once`))};`]
    : printCheckBody(schema, name, file);
  return `export ${printCheckFunction(name, body, file)}`;
}

const MOST_CALLS = 100;

/**
 * Tells whether checking one value against a schema can take very many calls.
 * They double with each definition that reaches the next by two routes.
 */
function createCostTest(lookup: Lookup): (schema: Schema) => boolean {
  const calls: (schema: Schema) => number = cached((schema: Schema) => {
    if (typeof schema === "boolean") return 0;
    const { $ref, allOf = [], dependentSchemas = {} } = schema;
    const all = [
      $ref ? lookup($ref).schema : true,
      ...allOf,
      ...Object.values(dependentSchemas),
    ];
    const alternatives = [
      listMembers(schema),
      [schema.then ?? true, schema.else ?? true],
    ];
    const costliest = (schemas: Schema[]) =>
      schemas.reduce((most, each) => Math.max(most, calls(each)), 0);
    return [...all.map(calls), ...alternatives.map(costliest)].reduce(
      (sum, count) => sum + count,
      1,
    );
  });
  return (schema) => calls(schema) > MOST_CALLS;
}
