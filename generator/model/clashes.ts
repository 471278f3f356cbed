import {
  addRequiredModules,
  createLookup,
  listFieldPaths,
  listWireMessages,
  type Lookup,
} from "./lookup.js";
import type { AddedFields, Method, Model, Module } from "./model.js";
import { collectFieldNames } from "./parts.js";
import type { Position } from "./position.js";

/** A name that two parties claim. Unless it is a warning, it stops their plugins from mounting together. */
export type Clash = {
  rule:
    `${"core" | "shared"}-${Exclude<Claim["what"], "field">}` | "shared-field";
  at: Position;
  message: string;
  fix: string;
  level?: "warning";
};

/** A name on the wire that the core or an extension takes for itself. */
type Claim = {
  what: "method" | "result-kind" | "filter" | "field";
  name: string;
  /** What a field is added to. */
  of?: string;
  /** The method or notification that it comes with, which two extensions may both define. */
  message?: string;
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
        ? listCoreClaims(module, lookup)
        : listExtensionClaims(module);
    for (const claim of claims) {
      const key = JSON.stringify([claim.what, claim.name, claim.of]);
      const owner = owners.get(key) ?? module;
      owners.set(key, owner);
      if (owner === module) continue;
      const isShared =
        owner !== model.core &&
        [...owner.methods, ...owner.notifications].some(
          ({ method }) => method === claim.message,
        );
      if (!isShared) clashes.push(describeClash(claim, module, owner));
      else if (claim.what === "method")
        clashes.push(describeSharedMethod(claim, module, owner));
    }
  }
  return clashes;
}

/** The request's declaration chooses between the two, so both can be mounted. */
function describeSharedMethod(
  { name, at }: Claim,
  module: Module,
  owner: Module,
): Clash {
  const id = module.id ?? module.name;
  return {
    rule: "shared-method",
    level: "warning",
    at,
    message: `${id} and ${owner.id ?? owner.name} both define ${JSON.stringify(name)}, so a server that has both refuses a request unless it declares exactly one of them.`,
    fix: `Unless that is meant, give it a name of its own, starting with "${id}.".`,
  };
}

function describeClash(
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

function listCoreClaims(core: Module, lookup: Lookup): Claim[] {
  const { definitions, at } = core;
  const filter = definitions.find(({ name }) => name === "SubscriptionFilter");
  return [
    ...listMethodClaims(core),
    ...CORE_KINDS.map((name): Claim => ({ what: "result-kind", name, at })),
    ...listFilterClaims(collectFieldNames(filter?.schema ?? true, lookup), at),
  ];
}

/** An extension's own methods may answer with the core's kinds, but it cannot add them to a core method. */
function listExtensionClaims(module: Module): Claim[] {
  return [
    ...listMethodClaims(module),
    ...module.methods
      .flatMap((method) =>
        listKindClaims(method).map((claim) => ({
          ...claim,
          message: method.method,
        })),
      )
      .filter(({ name }) => !CORE_KINDS.includes(name)),
    ...module.extends.flatMap((addition) => [
      ...listKindClaims(addition),
      ...listFilterClaims(addition.filterFields, addition.at),
      ...listFieldClaims(addition.params, addition.method),
    ]),
    ...module.fields.flatMap((added) =>
      listFieldClaims(added, `a ${added.place}`),
    ),
  ];
}

/** Messages between other roles never reach a server, so they may repeat any name. */
function listMethodClaims(module: Module): Claim[] {
  return listWireMessages(module).map((message) => ({
    what: "method",
    name: message.method,
    // An input request is sent by the server, so no declaration could choose it.
    ...(!module.inputRequests.some((request) => request === message) && {
      message: message.method,
    }),
    at: message.at,
  }));
}

function listKindClaims({
  results,
  at,
}: Pick<Method, "results" | "at">): Claim[] {
  return results.flatMap(({ kind, owner }) =>
    kind === undefined || owner !== undefined
      ? []
      : { what: "result-kind", name: kind, at },
  );
}

function listFieldClaims(added: AddedFields | undefined, of: string): Claim[] {
  return added
    ? listFieldPaths(added).map((name) => ({
        what: "field",
        name,
        of,
        at: added.at,
      }))
    : [];
}

function listFilterClaims(names: Iterable<string>, at: Position): Claim[] {
  return [...names].map((name) => ({ what: "filter", name, at }));
}
