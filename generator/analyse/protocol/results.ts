import { createFacts, findConstantField } from "../../model/facts.js";
import { toTypeName } from "../../model/identifiers.js";
import { isScalar } from "../../model/json-types.js";
import { getOwn, toJsonKey } from "../../model/json.js";
import type { Definition, Notification, Result } from "../../model/model.js";
import { collectFields, hasField } from "../../model/parts.js";
import type { Position } from "../../model/position.js";
import {
  findSoleReference,
  type DefinitionId,
  type Schema,
} from "../../model/schema.js";
import { differInTag } from "../../model/tags.js";
import type { Definitions } from "../definitions.js";
import { addKind, admitDeclared, expectObject } from "./envelope.js";
import {
  readNamedDefinition,
  type Inference,
  type ManifestPath,
} from "./inference.js";
import {
  hasResultKinds,
  listKinds,
  NEWER_CORE,
  listPlainMembers,
} from "./kinds.js";

/** The fields that the protocol may add to a result, beside `resultType`. */
const ENVELOPE = ["_meta", "ttlMs", "cacheScope"];

/** One method's results as written, with all that grouping them by kind needs. */
type MethodResults = Inference &
  WrittenResults & { data: ReadonlySet<DefinitionId> };

/** One result for each kind, with `complete` first. The definitions in `data` are left as they are. */
export function resolveResults(
  inference: Inference,
  written: WrittenResults,
  data: ReadonlySet<DefinitionId>,
): Result[] {
  const method = { ...inference, ...written, data };
  const { definitions, report } = inference;
  const members = defineMembers(method);
  for (const member of members) {
    admitDeclared(member, ["resultType", ...ENVELOPE], definitions);
    const what = `The result of ${JSON.stringify(written.method)}`;
    expectObject(inference, member, what);
  }
  if (!written.toClient) return [unite(method, members)];
  if (hasResultKinds(definitions)) return groupByKind(method, members);

  const withOwnKind = members.find(
    ({ schema }) => listKinds(schema, definitions, []).length > 0,
  );
  if (withOwnKind) {
    report.error(
      withOwnKind.at,
      `${JSON.stringify(withOwnKind.name)} needs resultType, which cores before 2026-07-28 do not have.`,
      NEWER_CORE,
    );
  }
  return [unite(method, members)];
}

/**
 * A definition for each written schema, or for each of its members if it is a
 * union of several kinds.
 */
function defineMembers(method: MethodResults): Definition[] {
  const { definitions, schemas, at } = method;
  if (schemas.length === 0) {
    return [add(method, "complete", { at, type: ["object"], properties: {} })];
  }
  const seen = new Set<Schema | Definition>();
  const found: { schema: Schema; kind: string; target?: Definition }[] = [];
  const visit = (schema: Schema): void => {
    const reference = findSoleReference(schema);
    const target = reference ? definitions.lookup(reference) : undefined;
    if (seen.has(target ?? schema)) return;
    seen.add(target ?? schema);
    const [kind = "complete", other] = listKinds(schema, definitions);
    const inner = other && splitUnion(target?.schema ?? schema);
    if (inner) inner.forEach(visit);
    else found.push({ schema, kind, ...(target && { target }) });
  };
  schemas.forEach(visit);
  return found.map(({ schema, kind, target }) => {
    if (target) return target;
    // If several members share a kind, their union takes the kind's name, so
    // each member needs a label in its own.
    const kin = found.flatMap((each) =>
      each.kind === kind ? each.schema : [],
    );
    const label = kin.length > 1 ? labelMember(schema, kin, definitions) : "";
    return hoist({ ...method, stem: method.stem + label }, kind, schema);
  });
}

/** What tells a member from the others of its kind: `Paid` for `status: "paid"`, `OkTrue` for `ok: true`, or else `Option2`. */
function labelMember(
  member: Schema,
  kin: Schema[],
  { lookup }: Definitions,
): string {
  const facts = createFacts(lookup);
  const tags = facts.tags([member]);
  const others = kin.flatMap((one) =>
    one === member ? [] : facts.tags([one]),
  );
  for (const [tag, [value = null]] of tags) {
    if (!isScalar(value)) continue;
    if (!others.every((other) => differInTag(tags, other, tag))) continue;
    return toTypeName(
      typeof value === "string" ? value : `${tag} ${toJsonKey(value)}`,
    );
  }
  return `Option${kin.indexOf(member) + 1}`;
}

function splitUnion(schema: Schema): Schema[] | undefined {
  return findSoleReference(schema) ? [schema] : listPlainMembers(schema);
}

function groupByKind(method: MethodResults, members: Definition[]): Result[] {
  const groups = new Map<string, Definition[]>([["complete", []]]);
  for (const member of members) {
    const kinds = listKinds(member.schema, method.definitions);
    if (kinds.length === 0) {
      method.report.error(
        member.at,
        `The "resultType" of ${JSON.stringify(member.name)} allows no string.`,
        'Make it a constant such as "complete".',
      );
    }
    for (const kind of kinds) {
      groups.set(kind, [...(groups.get(kind) ?? []), member]);
    }
  }
  return [...groups].flatMap(([kind, group]) => {
    const exact = group.map((member) => {
      // Where several results share a kind, their union gets the method's name, so each needs a longer one.
      const own = group.length > 1 ? member.name.replace(/Result$/, "") : "";
      return makeKindExact(
        { ...method, stem: method.stem + own },
        member,
        kind,
      );
    });
    return exact.length > 0 ? unite(method, exact, kind) : [];
  });
}

/**
 * Gives a result a constant `resultType`. It changes the definition if nothing
 * else uses it, and otherwise derives a new one.
 */
function makeKindExact(
  method: MethodResults,
  definition: Definition,
  kind: string,
): Definition {
  const { definitions, data, at } = method;
  const { lookup } = definitions;
  const { id, name, module, schema } = definition;
  const isConstant = findConstantField(schema, "resultType", lookup) === kind;
  if (isConstant && collectFields(schema, lookup).get("resultType")?.required) {
    return definition;
  }
  const isFree =
    !data.has(id) &&
    name !== "Result" &&
    listKinds(schema, definitions).length === 1;
  if (module === definitions.module && (isConstant || isFree)) {
    definition.schema = addKind(definition, kind, definitions);
    return definition;
  }
  const derived = { at, schema: { at, $ref: id } };
  return add(method, kind, addKind(derived, kind, definitions));
}

/** The result for a list of members: the only member, or a new union of them all. */
function unite(
  method: MethodResults,
  members: Definition[],
  kind?: string,
): Result {
  const { definitions, at } = method;
  const toResult = ({ id, schema }: Definition): Result => ({
    ...(kind !== undefined && { kind }),
    definition: id,
    envelopeFields: ENVELOPE.filter((name) =>
      hasField(schema, name, definitions.lookup),
    ),
  });
  const [only, other] = members;
  if (only && !other) return toResult(only);

  const alternatives = members.map(({ id }) => id);
  const union = { at, anyOf: alternatives.map(($ref) => ({ at, $ref })) };
  const schema =
    kind === undefined
      ? union
      : addKind({ at, schema: union }, kind, definitions);
  return {
    ...toResult(add(method, kind ?? "complete", schema)),
    alternatives,
  };
}

function add(method: MethodResults, kind: string, schema: Schema): Definition {
  const { definitions, at } = method;
  const names = proposeResultNames(method, kind);
  return definitions.add(names, { origin: "inferred", schema, at });
}

function hoist(
  method: MethodResults,
  kind: string,
  schema: Schema,
): Definition {
  const { definitions } = method;
  const { at } = typeof schema === "object" ? schema : method;
  const names = proposeResultNames(method, kind);
  return definitions.hoist(
    definitions.add(names, { origin: "hoisted", schema, at }),
  );
}

/** `GetResult` or `GetCompleteResult`, and `GetPendingResult` for the kind `com.example/notes.pending`. */
function proposeResultNames(
  { definitions, stem }: MethodResults,
  kind: string,
): string[] {
  const exact = `${stem}${toTypeName(kind.split(/[./]/).at(-1) ?? "")}Result`;
  const usual = kind === "complete" ? `${stem}Result` : exact;
  return [usual, exact, toTypeName(definitions.module) + usual];
}

/** The results of one method as they are written, before they are grouped by kind. */
export type WrittenResults = {
  method: string;
  /** The start of the name of each definition that the results need. */
  stem: string;
  /** Whether they answer a client's request. Only those have kinds. */
  toClient: boolean;
  schemas: Schema[];
  at: Position;
};

export function readWrittenResults(
  inference: Inference,
  request: Notification,
  stem: string,
): WrittenResults {
  const { method, from, at } = request;
  const names = getOwn(inference.source.manifest.methods, method)?.results;
  const schemas = names
    ? readListedResults(inference, names, ["methods", method, "results"])
    : inferResults(inference, request, stem);
  return { method, stem, toClient: from.includes("client"), schemas, at };
}

/** A reference to each definition that the manifest lists at a path. */
export function readListedResults(
  inference: Inference,
  names: string[],
  path: ManifestPath,
): Schema[] {
  return names.flatMap((name, index) => {
    const definition = readNamedDefinition(inference, name, [...path, index]);
    return definition ? { at: definition.at, $ref: definition.id } : [];
  });
}

/** The results of `XRequest` come from `XResultResponse`, else from `XResult`. */
function inferResults(
  { definitions, core, report }: Inference,
  { method, at }: Notification,
  stem: string,
): Schema[] {
  const response = definitions.findDeclared(`${stem}ResultResponse`);
  const fields = collectFields(response?.schema ?? true, definitions.lookup);
  const inResponse = fields.get("result")?.schemas.at(-1);
  if (inResponse !== undefined) return [inResponse];

  const name = `${stem}Result`;
  const result =
    definitions.findDeclared(name) ??
    (core ? undefined : definitions.findDeclared("EmptyResult"));
  if (result) return [{ at, $ref: result.id }];

  const other = ["Response", "Output", "Reply"]
    .map((ending) => stem + ending)
    .find((candidate) => definitions.findDeclared(candidate));
  report.warn(
    at,
    `${JSON.stringify(method)} has no result definition, so its result is empty.`,
    other
      ? `If ${JSON.stringify(other)} is its result, rename that to ${JSON.stringify(name)}, or list it under "results" in the manifest.`
      : `Define ${JSON.stringify(name)}, or list its "results" in the manifest.`,
  );
  return [];
}
