import {
  createLookup,
  listWireMessages,
  addRequiredModules,
  type Lookup,
} from "./lookup.js";
import type { AddedFields, Method, Model, Module } from "./model.js";
import { collectFieldNames } from "./parts.js";
import type { Position } from "./position.js";

/** Something that would stop the plugins from mounting together. */
export type Clash = {
  rule:
    `${"core" | "shared"}-${Exclude<Claim["what"], "field">}` | "shared-field";
  at: Position;
  message: string;
  fix: string;
};

/** A name on the wire that only one party can own. */
type Claim = {
  what: "method" | "result-kind" | "filter" | "field";
  name: string;
  /** What a field is added to. */
  of?: string;
  at: Position;
};

export const CORE_KINDS = ["complete", "input_required"];

export function findClashes(model: Model): Clash[] {
  const lookup = createLookup(model);
  const owners = new Map<string, Module>();
  const clashes: Clash[] = [];
  for (const module of [
    model.core,
    ...addRequiredModules(model.modules, model.modules),
  ]) {
    const claims =
      module === model.core
        ? coreClaims(module, lookup)
        : extensionClaims(module);
    for (const claim of claims) {
      const key = JSON.stringify([claim.what, claim.name, claim.of]);
      const owner = owners.get(key) ?? module;
      owners.set(key, owner);
      if (owner !== module) clashes.push(clash(claim, module, owner));
    }
  }
  return clashes;
}

function clash(
  { what, name, of, at }: Claim,
  module: Module,
  owner: Module,
): Clash {
  const id = module.id ?? module.name;
  const fixes = {
    method: `Give it a name of its own, starting with "${id}.".`,
    "result-kind": `Give the result a constant "resultType" of its own, starting with "${id}.".`,
    filter: "Rename the field.",
    field: "Rename the field.",
  };
  return {
    rule:
      what === "field"
        ? "shared-field"
        : `${owner.id ? "shared" : "core"}-${what}`,
    at,
    message: `${id} claims the ${what.replace("-", " ")} ${JSON.stringify(name)}${of ? ` of ${of}` : ""}, which belongs to ${owner.id ?? "the core"}.`,
    fix: fixes[what],
  };
}

function coreClaims(core: Module, lookup: Lookup): Claim[] {
  const { definitions, at } = core;
  const filter = definitions.find(({ name }) => name === "SubscriptionFilter");
  return [
    ...methodClaims(core),
    ...CORE_KINDS.map((name): Claim => ({ what: "result-kind", name, at })),
    ...filterClaims(collectFieldNames(filter?.schema ?? true, lookup), at),
  ];
}

/** An extension's own methods may answer with the core's kinds, but it cannot add them to a core method. */
function extensionClaims(module: Module): Claim[] {
  return [
    ...methodClaims(module),
    ...module.methods
      .flatMap(kindClaims)
      .filter(({ name }) => !CORE_KINDS.includes(name)),
    ...module.extends.flatMap((addition) => [
      ...kindClaims(addition),
      ...filterClaims(addition.filterFields, addition.at),
      ...fieldClaims(addition.params, addition.method),
    ]),
    ...module.fields.flatMap((added) => fieldClaims(added, `a ${added.place}`)),
  ];
}

/** Messages between other roles never reach a server, so they may repeat any name. */
function methodClaims(module: Module): Claim[] {
  return listWireMessages(module).map(({ method, at }) => ({
    what: "method",
    name: method,
    at,
  }));
}

function kindClaims({ results, at }: Pick<Method, "results" | "at">): Claim[] {
  return results.flatMap(({ kind, owner }) =>
    kind === undefined || owner !== undefined
      ? []
      : { what: "result-kind", name: kind, at },
  );
}

function fieldClaims(added: AddedFields | undefined, of: string): Claim[] {
  return added
    ? added.names.map((name) => ({ what: "field", name, of, at: added.at }))
    : [];
}

function filterClaims(names: Iterable<string>, at: Position): Claim[] {
  return [...names].map((name) => ({ what: "filter", name, at }));
}
