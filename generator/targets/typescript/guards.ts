import { cached } from "../../model/cached.js";
import { findConstantField } from "../../model/facts.js";
import { findModule, type Lookup } from "../../model/lookup.js";
import { addUnderscores, createNamer } from "../../model/namer.js";
import {
  hasField,
  listMembersAndConditions,
  listPossibleParts,
} from "../../model/parts.js";
import {
  isAnything,
  type DefinitionId,
  type Schema,
  type SchemaObject,
} from "../../model/schema.js";
import type { Outcome, Service } from "../../plan/service.js";
import { printUnion } from "./bindings.js";
import type { EmitContext, OutputFile } from "./context.js";
import { createFile } from "./file.js";
import {
  nameErrorGuard,
  nameGuard,
  nameMatch,
  nameMemberType,
} from "./names.js";
import { printValue } from "./text.js";
import { nameFunctions } from "./validators/function-names.js";

/** The other keywords by which a schema can refuse a field that it does not name. */
const OTHER_FIELD_KEYWORDS = [
  "patternProperties",
  "propertyNames",
  "maxProperties",
  "enum",
];

/** `guards.ts`: a guard for each result, declared error and known member of an open union, and a match for each method. */
export function emitGuards(service: Service, context: EmitContext): OutputFile {
  const { model, lookup, typeName } = context;
  const file = createFile(`${service.name}/guards.ts`, context);
  const getNames = cached((module: string) =>
    nameFunctions(findModule(model, module), context),
  );
  const printCheck = (id: DefinitionId) => {
    const { module } = lookup(id);
    const name = getNames(module).checks.get(id) as string;
    return file.generated(module, "validators", name);
  };

  const errors = service.errors.map((error) => ({
    ...error,
    guard: nameErrorGuard(error),
    checksData: error.data && !isAnything(lookup(error.data).schema),
  }));
  const results = findModule(model, service.name).definitions.flatMap(
    ({ id, schema }) => {
      const kind = model.resultKinds
        ? findConstantField(schema, "resultType", lookup)
        : undefined;
      const guard = nameGuard(typeName(id));
      if (kind === undefined || errors.some((each) => each.guard === guard))
        return [];
      return { id, guard, kind, mayRefuseMeta: mayRefuseMeta(schema, lookup) };
    },
  );
  const matches = (model.resultKinds ? service.calls : []).map((call) => ({
    ...call,
    match: nameMatch(call),
  }));
  const claim = createNamer({
    taken: [...errors, ...results].map(({ guard }) => guard),
    vary: addUnderscores,
  });
  // The open member may have a known tag too, so the guard checks the whole member.
  const members = getNames(service.name).members.map((member) => ({
    ...member,
    guard: claim(nameGuard(nameMemberType(typeName(member.union), member))),
    literals: [...new Set(member.values.map(printValue))].join(" | "),
    memberCheck: file.generated(service.name, "validators", member.check),
  }));

  return file.render(
    "guards",
    { results, matches, errors, members },
    {
      helpers: {
        check: printCheck,
        union: (outcomes: Outcome[]) => printUnion(outcomes, file),
      },
    },
  );
}

/** A server adds `_meta` to a result whether or not its schema declares it, and a client hands it on. */
function mayRefuseMeta(schema: Schema, lookup: Lookup): boolean {
  const limitsOtherFields = (part: SchemaObject) =>
    !isAnything(part.additionalProperties ?? true) ||
    !isAnything(part.unevaluatedProperties ?? true) ||
    OTHER_FIELD_KEYWORDS.some((keyword) => keyword in part);
  return (
    !hasField(schema, "_meta", lookup) &&
    listPossibleParts(schema, lookup, listMembersAndConditions).some(
      limitsOtherFields,
    )
  );
}
