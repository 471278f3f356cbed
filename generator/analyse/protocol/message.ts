import { own } from "../../model/json.js";
import type { Definition, Notification } from "../../model/model.js";
import type { Position } from "../../model/position.js";
import {
  assertions,
  isAnything,
  soleReference,
  type DefinitionId,
  type Schema,
  type SchemaObject,
} from "../../model/schema.js";
import { conjuncts, fieldsOf } from "../../model/shape.js";
import { sameShape } from "../same-shape.js";
import { isIdentifier, memberName, typeName } from "../symbols.js";
import type { Directions } from "./directions.js";
import { MANIFEST_KEYS, type Found } from "./find-messages.js";
import { inferMember } from "./members.js";
import { expectObject } from "./objects.js";
import { manifestPosition, namedDefinition, type Scope } from "./scope.js";

/** What requests and notifications have alike. `stem` is the `X` of `XRequest`, which leads to `XResult`. */
export function describeMessage(
  scope: Scope,
  directions: Directions,
  found: Found,
): { message: Notification; stem: string } {
  const { kind, method } = found;
  const { manifest } = scope.source;
  const { lookup } = scope.definitions;
  const path = [MANIFEST_KEYS[kind], method];
  const entry = own(manifest[MANIFEST_KEYS[kind]], method);
  const at = found.definition?.at ?? manifestPosition(scope, path);

  const named = namedDefinition(scope, entry?.params, [...path, "params"]);
  const source = found.definition?.name ?? named?.name.replace(/Params$/, "");
  const member =
    entry?.name ??
    (inferMember(method, manifest) || memberName(source ?? method) || kind);
  if (!isIdentifier(member) || member === "__proto__") {
    scope.report.error(
      manifestPosition(scope, [...path, "name"]),
      `The name ${JSON.stringify(member)} cannot be used in code.`,
      `Use letters and digits, such as "${memberName(member) || "call"}".`,
    );
  }

  const hasOwnStem =
    found.definition ??
    (named?.module === manifest.name && named.name.endsWith("Params"));
  const stem =
    hasOwnStem && source
      ? source.replace(/(Request|Notification)$/, "")
      : typeName(member);
  const written =
    found.definition &&
    paramsOf(scope, found.definition, stem, named !== undefined);
  const params = named?.id ?? written;
  const definition =
    found.definition &&
    (params === written ||
      (written && params && sameDefinition(scope, written, params)))
      ? found.definition
      : inferMessage(scope, found, stem, params, { ...at });
  if (params)
    expectObject(
      scope,
      lookup(params),
      `The params of ${JSON.stringify(method)}`,
    );

  expectObject(scope, definition, "A message");

  const fields = fieldsOf(definition.schema, lookup);
  const parts = conjuncts(
    (found.definition ?? named ?? definition).schema,
    lookup,
  );
  const description = parts
    .filter((part) => part !== false)
    .at(-1)?.description;
  const message = {
    method,
    member,
    from: entry?.from ?? directions.senders(kind, method),
    definition: definition.id,
    envelope: fields.has("jsonrpc"),
    ...(params && { params }),
    paramsRequired:
      params !== undefined && fields.get("params")?.required === true,
    ...(description !== undefined && { description }),
    deprecated: parts.some((part) => part && part.deprecated),
    at,
  };
  return { message, stem };
}

function sameDefinition(
  { definitions: { lookup } }: Scope,
  a: DefinitionId,
  b: DefinitionId,
): boolean {
  return sameShape(lookup(a).schema, lookup(b).schema, lookup);
}

/** The definition of a message's params. Params that are written inline get one, unless the manifest replaces them. */
function paramsOf(
  scope: Scope,
  message: Definition,
  stem: string,
  replaced: boolean,
): DefinitionId | undefined {
  const { definitions } = scope;
  const { lookup } = definitions;
  const written = fieldsOf(message.schema, lookup).get("params")?.schemas ?? [];
  const parts = written.map((schema) => conjuncts(schema, lookup));
  // A base's params add nothing when they are any object, or a base of the message's own.
  const telling = written.filter((schema, index) => {
    const reference = soleReference(schema);
    const base = reference && lookup(reference).schema;
    const inherited = parts
      .slice(index + 1)
      .some((later) => later.some((part) => part === base));
    return (
      !inherited &&
      !(isAnyObject(schema) && isFromBase(scope, message, schema, written))
    );
  });
  const [first, second] = telling;
  if (first === undefined || first === false) return undefined;
  const reference = second === undefined && soleReference(first);
  if (reference) return reference;
  if (replaced) return undefined;

  const inline = second === undefined && typeof first === "object";
  const schema = inline ? first : { at: { ...message.at }, allOf: telling };
  const names = [
    `${message.name.endsWith("Request") ? stem : message.name}Params`,
    `${message.name}Params`,
  ];
  const twin = names
    .map((name) => definitions.own.get(name))
    .find(
      (candidate) => candidate && sameShape(candidate.schema, schema, lookup),
    );
  const origin = inline ? "hoisted" : "inferred";
  return (twin ?? definitions.add(names, { origin, schema, at: schema.at })).id;
}

function isAnyObject(schema: Schema): boolean {
  if (typeof schema === "boolean") return schema;
  return assertions(schema).every(
    (keyword) =>
      keyword === "type" ||
      (keyword === "additionalProperties" &&
        isAnything(schema[keyword] ?? true)),
  );
}

/** Whether params come from an envelope such as `JSONRPCRequest`, and not from the message itself. */
function isFromBase(
  scope: Scope,
  message: Definition,
  params: Schema,
  written: Schema[],
): boolean {
  if (params !== written.at(-1)) return true;
  const parts = conjuncts(message.schema, scope.definitions.lookup);
  const holder = parts.find(
    (part) => part && own(part.properties, "params") === params,
  );
  const method = holder && own(holder.properties, "method");
  return typeof method !== "object" || !method.enum;
}

/** A definition for a message that only the manifest declares, or whose params it replaces. */
function inferMessage(
  scope: Scope,
  { kind, method }: Found,
  stem: string,
  params: DefinitionId | undefined,
  at: Position,
): Definition {
  const { definitions } = scope;
  const fields = params
    ? fieldsOf(definitions.lookup(params).schema, definitions.lookup)
    : new Map<string, never>();
  const needsParams =
    fields.size === 0
      ? params !== undefined && !isEmptyAllowed(scope, params)
      : [...fields.values()].some(({ required }) => required);
  const schema: SchemaObject = {
    at,
    type: ["object"],
    properties: {
      method: { at, enum: [method] },
      ...(params && { params: { at, $ref: params } }),
    },
    required: needsParams ? ["method", "params"] : ["method"],
  };
  const name = stem + typeName(kind);
  return definitions.add([name, typeName(definitions.module) + name], {
    origin: "inferred",
    schema,
    at,
  });
}

function isEmptyAllowed(
  { definitions: { lookup } }: Scope,
  params: DefinitionId,
): boolean {
  return conjuncts(lookup(params).schema, lookup).every(
    (part) => part && !part.anyOf && !part.oneOf && !part.minProperties,
  );
}
