import { cached } from "../model/cached.js";
import { getJsonType } from "../model/json-types.js";
import { findModule, type Lookup } from "../model/lookup.js";
import type { Definition, Model, Module } from "../model/model.js";
import { createNamer } from "../model/namer.js";
import { toTypeName } from "../model/identifiers.js";
import {
  isAnything,
  type DefinitionId,
  type Schema,
  type SchemaObject,
} from "../model/schema.js";
import { printCopyMark } from "../text/copy-mark.js";
import {
  DRAFT,
  printJson,
  referToKey,
  writeKeywords,
  type Json,
  type Keywords,
} from "./schema-json.js";

// A module's schema for people and their tools: JSON Schema 2020-12 as an author
// would write it, with its prose and its unions. It stands alone, so it holds a
// copy of each definition that it takes from the core or a required input.
// A `$comment` marks each copy, and reading the file again uses the original. Params
// that were written in place get an entry, and a result requires its `resultType`.

type Context = { model: Model; lookup: Lookup };

/** The text of a module's `schema.json`. Read as an input, it means what the module's source means. */
export function printPublishedSchema(module: Module, context: Context): string {
  const { title, description, schemaId } = module;
  const root = module.definitions.find(
    ({ id, schema }) =>
      id === module.root && typeof schema === "object" && !isAnything(schema),
  );
  const entries = writeDefinitions(module, context, root);
  const $defs = entries
    .filter(({ definition }) => definition !== root)
    .map(({ key, definition, json }) => {
      if (definition.module === module.name) return [key, json] as const;
      const { id, name } = findModule(context.model, definition.module);
      const mark = printCopyMark({ input: id ?? name, name: definition.name });
      return [key, { $comment: mark, ...toKeywords(json) }] as const;
    });
  const whole = entries.find(({ definition }) => definition === root);
  const document = {
    $schema: DRAFT,
    $id: schemaId,
    title,
    description,
    ...(whole && toKeywords(whole.json)),
    $defs: whole && $defs.length === 0 ? undefined : Object.fromEntries($defs),
  };
  return `${printJson(document)}\n`;
}

/** The JSON text of a `$defs` with all of a module's definitions and those that they need. */
export function printDefinitions(module: Module, context: Context): string {
  const entries = writeDefinitions(module, context);
  return printJson(
    Object.fromEntries(entries.map(({ key, json }) => [key, toKeywords(json)])),
  );
}

/** A module's definitions, and then the others that they lead to. A reference to `root` is `#`. */
function writeDefinitions(
  module: Module,
  { lookup }: Context,
  root?: Definition,
): { key: string; definition: Definition; json: Json }[] {
  const keys = new Map(module.definitions.map((each) => [each, each.name]));
  const claim = createNamer({ taken: [...keys.values(), module.title ?? ""] });

  const reference = cached((id: DefinitionId) => {
    const definition = lookup(id);
    const { name, module: owner } = definition;
    const key = keys.get(definition) ?? claim(name, toTypeName(owner) + name);
    keys.set(definition, key);
    return definition === root ? "#" : referToKey(key);
  });

  function write(schema: Schema): Json {
    if (typeof schema === "boolean") return schema;
    // Ajv refuses an empty list here.
    if (schema.enum?.length === 0 || schema.type?.length === 0) return false;
    return writeKeywords(addTypeOfConstants(schema), {
      schema: write,
      reference,
      pattern: (source) => source,
    });
  }

  const entries = [];
  // The loop also reaches the definitions that references add.
  for (const [definition, key] of keys) {
    entries.push({ key, definition, json: write(definition.schema) });
  }
  return entries;
}

/** The model drops the `type` beside constants, but forms and language models look for it. */
function addTypeOfConstants(schema: SchemaObject): SchemaObject {
  const [type, other] = new Set(schema.enum?.map(getJsonType));
  const isUniform = type !== undefined && other === undefined;
  return isUniform ? { type: [type], ...schema } : schema;
}

function toKeywords(schema: Json): Keywords {
  if (typeof schema !== "boolean") return schema as Keywords;
  return schema ? {} : { not: {} };
}
