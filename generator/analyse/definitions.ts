import { toDefinitionId, type Lookup } from "../model/lookup.js";
import type { Definition, Module } from "../model/model.js";
import { addUnderscores, findFreeName } from "../model/namer.js";
import {
  mapSubschemas,
  type DefinitionId,
  type Schema,
} from "../model/schema.js";
import { ANY } from "../model/shape.js";

/** The definitions of the module that is being analysed. */
export type Definitions = {
  module: string;
  /** The module's own, by name. */
  own: Map<string, Definition>;
  /** The core's, by name. For the core itself these are its own. */
  core: ReadonlyMap<string, Definition>;
  /** The definitions of each required input, by the name that references give it. */
  required: ReadonlyMap<string, ReadonlyMap<string, Definition>>;
  /** The core's definitions that the schema repeats, by name. */
  coreCopies: Map<string, Definition>;
  lookup: Lookup;
  /**
   * Finds the definition that the author wrote under a name. For a copy of a
   * core definition, it returns the core's.
   */
  findDeclared(name: string): Definition | undefined;
  /** Adds a definition under the first of the names that is free. */
  add(
    names: string[],
    definition: Pick<Definition, "origin" | "schema" | "at">,
  ): Definition;
  /** Marks a definition as lifted out of another. `finish` leaves a reference to it where its schema stood. */
  hoist(definition: Definition): Definition;
  finish(): Definition[];
};

/** The modules that one builds on: `direct` by the names that its references use, and `all` with those that they require in turn. */
export type RequiredModules = { direct: Map<string, Module>; all: Module[] };

export function createDefinitions(
  module: string,
  coreDefinitions?: Definition[],
  { direct, all }: RequiredModules = { direct: new Map(), all: [] },
): Definitions {
  const indexByName = (definitions: Definition[]) =>
    new Map(definitions.map((entry) => [entry.name, entry]));
  const own = new Map<string, Definition>();
  const core = coreDefinitions ? indexByName(coreDefinitions) : own;
  const required = new Map(
    [...direct].map(([name, { definitions }]) => [
      name,
      indexByName(definitions),
    ]),
  );
  const byModule = new Map([
    ...all.map(
      ({ name, definitions }) => [name, indexByName(definitions)] as const,
    ),
    [module, own],
  ]);
  const coreCopies = new Map<string, Definition>();
  const hoisted = new Map<Schema, Definition>();

  function lookup(id: DefinitionId): Definition {
    const split = id.indexOf("#");
    const definition = (byModule.get(id.slice(0, split)) ?? core).get(
      id.slice(split + 1),
    );
    if (!definition) throw new Error(`There is no definition ${id}`);
    return definition;
  }

  function findDeclared(name: string): Definition | undefined {
    const definition = own.get(name);
    return definition?.origin === "declared"
      ? definition
      : coreCopies.get(name);
  }

  const add: Definitions["add"] = (names, definition) => {
    const name = findFreeName(names, (each) => own.has(each), addUnderscores);
    const id = toDefinitionId(module, name);
    // The shapes are found once every schema is final.
    const added = { id, module, name, shape: ANY, ...definition };
    own.set(name, added);
    return added;
  };

  function hoist(definition: Definition): Definition {
    if (!hoisted.has(definition.schema))
      hoisted.set(definition.schema, definition);
    return definition;
  }

  function referToHoisted(schema: Schema, owner: Definition): Schema {
    if (typeof schema === "boolean") return schema;
    const target = hoisted.get(schema) ?? owner;
    if (target === owner || own.get(target.name) !== target) {
      return mapSubschemas(schema, (inner) => referToHoisted(inner, owner));
    }
    const { at, description } = schema;
    return {
      at,
      ...(description !== undefined && { description }),
      $ref: target.id,
    };
  }

  function finish(): Definition[] {
    const definitions = [...own.values()];
    for (const owner of definitions) {
      owner.schema = referToHoisted(owner.schema, owner);
    }
    return definitions;
  }

  return {
    module,
    own,
    core,
    required,
    coreCopies,
    lookup,
    findDeclared,
    add,
    hoist,
    finish,
  };
}

/** The definitions that `mcp:INPUT#` leads into: the core's, or those of a required input. */
export function getInputDefinitions(
  { core, required }: Definitions,
  input: string,
): ReadonlyMap<string, Definition> | undefined {
  return input === "core" ? core : required.get(input);
}
