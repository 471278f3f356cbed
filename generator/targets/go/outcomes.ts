import { cached } from "../../model/cached.js";
import type { DefinitionId } from "../../model/schema.js";
import type { Outcome, Service } from "../../plan/service.js";
import type { EmitContext } from "./context.js";
import { createFile } from "./file.js";
import { toGoName } from "./names.js";
import { resolveType } from "./types.js";

/**
 * `outcomes.go`: a sealed interface for each method that has several result kinds. Only a type of the
 * same package can have its marker, so any other gets a wrapper. The names are for the server and the client.
 */
export function planOutcomes(service: Service, context: EmitContext) {
  const module = service.name;
  const file = createFile(`${context.getPackage(module)}/outcomes.go`, context);
  const wrappers: { name: string; wrapped: string }[] = [];
  const getMember = cached((id: DefinitionId) => {
    const { found } = resolveType({ kind: "reference", id }, context);
    const isNamed = found.kind === "struct" || found.kind === "union";
    if (isNamed && found.module === module) return context.getName(found.id);
    const name = context.claim(module, context.getName(id));
    const wrapped = isNamed
      ? file.type(found.id)
      : `${file.use("encoding/json")}.RawMessage`;
    wrappers.push({ name, wrapped });
    return name;
  });

  const interfaces: { name: string; method?: string; members: string[] }[] = [];
  const declare = (wanted: string, outcomes: Outcome[], method?: string) => {
    const name = context.claim(module, wanted);
    const members = [
      ...new Set(outcomes.map(({ definition }) => getMember(definition))),
    ];
    interfaces.push({ name, members, ...(method !== undefined && { method }) });
    return name;
  };
  const calls = [
    ...service.calls.map(({ name, method, outcomes }) => ({
      name,
      method,
      outcomes,
    })),
    ...service.coreCalls.map(({ core: { method }, outcomes }) => ({
      name: method,
      method,
      outcomes,
    })),
  ];
  const byMethod = new Map(
    calls
      .filter(({ outcomes }) => outcomes.length > 1)
      .map(({ name, method, outcomes }) => [
        method,
        declare(toGoName(name, "outcome"), outcomes, method),
      ]),
  );
  const added = service.addedOutcomes.flatMap(({ outcomes }) => outcomes);
  const addition = added.length > 0 ? declare("Addition", added) : undefined;
  return {
    files:
      interfaces.length > 0
        ? [file.render("outcomes", { interfaces, wrappers })]
        : [],
    /** The interface of a method's outcomes, unless it has only one. */
    findInterface: (method: string) => byMethod.get(method),
    /** The type that stands for a result in those interfaces. */
    getMember,
    addition,
  };
}

export type Outcomes = ReturnType<typeof planOutcomes>;
