import { listKnownMembers, type KnownMember } from "../../../model/dispatch.js";
import { createNamer } from "../../../model/namer.js";
import { createFacts } from "../../../model/facts.js";
import { upperFirst } from "../../../model/identifiers.js";
import type { Module } from "../../../model/model.js";
import type { DefinitionId } from "../../../model/schema.js";
import type { EmitContext } from "../context.js";
import { nameMemberType, nameValidator } from "../names.js";

/** The top-level names in one module's `validators.ts`. */
export type FunctionNames = {
  /** Each definition's check, such as `checkNote`. They depend on the module alone, so others can import them. */
  checks: Map<DefinitionId, string>;
  /** The checks for the known members of open unions, which `guards.ts` calls. */
  members: (KnownMember & { union: DefinitionId; check: string })[];
  /** Takes a name that is as close to the wanted one as is free. */
  claim(wanted: string): string;
};

export function nameFunctions(
  module: Module,
  { typeName, lookup }: EmitContext,
): FunctionNames {
  const claim = createNamer({
    taken: module.definitions.map(({ id }) => nameValidator(typeName(id))),
  });
  const checks = new Map(
    module.definitions.map(({ id }) => [
      id,
      claim(`check${upperFirst(typeName(id))}`),
    ]),
  );
  const facts = createFacts(lookup);
  const members = module.definitions.flatMap((union) =>
    listKnownMembers(union, facts).map((member) => ({
      ...member,
      union: union.id,
      check: claim(`check${nameMemberType(typeName(union.id), member)}`),
    })),
  );
  return { checks, members, claim };
}

const LONGEST_NAME = 80;

/** A name for a part of a schema: `checkNoteTags` for the property `tags` of `checkNote`. */
export function namePart(name: string, part: string): string {
  const words = part.match(/[A-Za-z0-9]+/g) ?? ["Property"];
  const longer = name + words.map(upperFirst).join("");
  return longer.length > LONGEST_NAME ? name : longer;
}
