import type { Method, Model, Module } from "../model/model.js";
import type { Position } from "../model/position.js";
import { fieldNames } from "../model/shape.js";
import { lookupIn } from "../model/lookup.js";

/** Something that would stop the plugins from mounting together. */
export type Clash = {
  rule:
    | "core-method"
    | "core-result-kind"
    | "core-filter"
    | "shared-method"
    | "shared-result-kind"
    | "shared-filter";
  at: Position;
  message: string;
  fix: string;
};

/** A name on the wire that only one party can own. */
type Claim = {
  what: "method" | "result kind" | "filter";
  name: string;
  at: Position;
};

const CORE_KINDS = ["complete", "input_required"];

export function findClashes(model: Model): Clash[] {
  const lookup = lookupIn(model);
  const filterNames = (id: string | undefined) =>
    id ? [...fieldNames(lookup(id).schema, lookup)] : [];
  const owners = new Map<string, Module>();
  const own = (what: Claim["what"], name: string) =>
    owners.set(`${what} ${name}`, model.core);
  for (const { name } of methodClaims(model.core)) own("method", name);
  for (const kind of CORE_KINDS) own("result kind", kind);
  for (const name of filterNames(
    model.core.definitions.find(({ name }) => name === "SubscriptionFilter")
      ?.id,
  ))
    own("filter", name);

  const clashes: Clash[] = [];
  for (const module of model.modules) {
    const claims: Claim[] = [
      ...methodClaims(module),
      ...module.methods.flatMap((method) =>
        kindClaims(method).filter(({ name }) => !CORE_KINDS.includes(name)),
      ),
      ...module.extends.flatMap((addition) => [
        ...kindClaims(addition),
        ...filterNames(addition.filter).map((name): Claim => ({
          what: "filter",
          name,
          at: addition.at,
        })),
      ]),
    ];
    for (const { what, name, at } of claims) {
      const owner = owners.get(`${what} ${name}`) ?? module;
      owners.set(`${what} ${name}`, owner);
      if (owner === module) continue;
      clashes.push({
        rule: `${owner.id ? "shared" : "core"}-${what === "result kind" ? "result-kind" : what}`,
        at,
        message: `${module.id} claims the ${what} ${JSON.stringify(name)}, which belongs to ${owner.id ?? "the core"}.`,
        fix:
          what === "filter"
            ? "Rename the field."
            : `Give it a name of its own, starting with "${module.id}.".`,
      });
    }
  }
  return clashes;
}

/** Messages between other roles never reach a server, so they may repeat any name. */
function methodClaims({
  methods,
  inputRequests,
  notifications,
}: Module): Claim[] {
  return [...methods, ...inputRequests, ...notifications]
    .filter(({ from }) => from.includes("client") || from.includes("server"))
    .map(({ method, at }) => ({ what: "method", name: method, at }));
}

function kindClaims({ results, at }: Pick<Method, "results" | "at">): Claim[] {
  return results.flatMap(({ kind }) =>
    kind === undefined ? [] : { what: "result kind", name: kind, at },
  );
}
