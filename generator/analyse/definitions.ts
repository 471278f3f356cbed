import { definitionId, type Lookup } from "../model/lookup.js";
import type { Definition } from "../model/model.js";
import {
  mapSubschemas,
  type DefinitionId,
  type Schema,
} from "../model/schema.js";
import { assignSymbols } from "./symbols.js";

/** The definitions of the module that is being analysed. */
export type Definitions = {
  module: string;
  /** The module's own, by name. */
  own: Map<string, Definition>;
  /** The core's, by name. For the core itself these are its own. */
  core: ReadonlyMap<string, Definition>;
  lookup: Lookup;
  /** Adds a definition under the first of the names that is free. */
  add(
    names: string[],
    definition: Pick<Definition, "origin" | "schema" | "at">,
  ): Definition;
  /** The finished list, in which each hoisted schema stands once. */
  finish(): Definition[];
};

export function createDefinitions(
  module: string,
  coreDefinitions?: Definition[],
): Definitions {
  const own = new Map<string, Definition>();
  const core = coreDefinitions
    ? new Map(coreDefinitions.map((entry) => [entry.name, entry]))
    : own;

  function lookup(id: DefinitionId): Definition {
    const split = id.indexOf("#");
    const definition = (id.slice(0, split) === module ? own : core).get(
      id.slice(split + 1),
    );
    if (!definition) throw new Error(`There is no definition ${id}`);
    return definition;
  }

  const add: Definitions["add"] = (names, definition) => {
    let name =
      names.find((candidate) => !own.has(candidate)) ?? names.at(-1) ?? "";
    while (own.has(name)) name += "_";
    const added = {
      id: definitionId(module, name),
      module,
      name,
      symbol: "",
      ...definition,
    };
    own.set(name, added);
    return added;
  };

  function finish(): Definition[] {
    const definitions = [...own.values()];
    // Schemas are copied on their way here, but a copy keeps its `at` object.
    const hoisted = new Map(
      definitions
        .filter(({ origin }) => origin === "hoisted")
        .map((definition) => [definition.at, definition] as const),
    );
    const visit = (schema: Schema, owner: Definition): Schema => {
      if (typeof schema === "boolean") return schema;
      const { at, description } = schema;
      const home = hoisted.get(at) ?? owner;
      return home === owner
        ? mapSubschemas(schema, (inner) => visit(inner, owner))
        : {
            at,
            ...(description !== undefined && { description }),
            $ref: home.id,
          };
    };
    for (const owner of definitions) owner.schema = visit(owner.schema, owner);
    assignSymbols(definitions);
    return definitions;
  }

  return { module, own, core, lookup, add, finish };
}
