import type { Manifest } from "../../load/source.js";
import { isSameSchema } from "../../model/equality.js";
import { findConstantField } from "../../model/facts.js";
import {
  isIdentifier,
  toCamelName,
  toTypeName,
  upperFirst,
} from "../../model/identifiers.js";
import { getOwn } from "../../model/json.js";
import type { Definition, Notification } from "../../model/model.js";
import { collectFields, hasField, listObjectParts } from "../../model/parts.js";
import type { SchemaObject } from "../../model/schema.js";
import { admitDeclared, expectObject } from "./envelope.js";
import {
  MANIFEST_KEYS,
  type Directions,
  type FoundMessage,
  type MessageKind,
} from "./find-messages.js";
import {
  locateInManifest,
  readNamedDefinition,
  type Inference,
} from "./inference.js";
import {
  allowsEmpty,
  defineParams,
  needsFields,
  readWrittenParams,
} from "./params.js";

/** What requests and notifications have in common. */
type DescribedMessage = {
  kind: MessageKind;
  message: Notification;
  /** The `X` of `XRequest`, which leads to `XResult`. */
  stem: string;
};

/** The definitions of a whole message and of its params. */
type MessageParts = { definition: Definition; params: Definition | undefined };

export function describeMessage(
  inference: Inference,
  directions: Directions,
  found: FoundMessage,
): DescribedMessage {
  const { kind, method } = found;
  const { lookup } = inference.definitions;
  const path = [MANIFEST_KEYS[kind], method];
  const entry = getOwn(inference.source.manifest[MANIFEST_KEYS[kind]], method);
  const listed = readNamedDefinition(inference, entry?.params, [
    ...path,
    "params",
  ]);
  // If the manifest names the whole message as its `params`, the message's own
  // params are used.
  const isMessage =
    listed && findConstantField(listed.schema, "method", lookup) === method;
  const named = isMessage && found.definition ? undefined : listed;
  const source = found.definition?.name ?? named?.name.replace(/Params$/, "");
  const shortName = chooseShortName(inference, found, entry?.name, source);
  const stem = chooseStem(inference, found, shortName, named);

  const { definition, params } = findMessageParts(
    inference,
    found,
    stem,
    named,
  );
  if (params) {
    admitDeclared(params, ["_meta"], inference.definitions);
    expectObject(inference, params, `The params of ${JSON.stringify(method)}`);
  }
  expectObject(inference, definition, "A message");

  const fields = collectFields(definition.schema, lookup);
  const described = found.definition ?? params ?? definition;
  const parts = listObjectParts(described.schema, lookup);
  const description = parts.at(-1)?.description;
  const paramsRequired = !!params && fields.get("params")?.required === true;
  const message = {
    method,
    name: shortName,
    from: entry?.from ?? directions.listSenders(kind, method),
    definition: definition.id,
    envelope: fields.has("jsonrpc"),
    ...(params && { params: params.id }),
    paramsRequired,
    mayOmitParams: !!params && !paramsRequired && needsFields(params, lookup),
    paramsHaveMeta: !!params && hasField(params.schema, "_meta", lookup),
    ...(description !== undefined && { description }),
    deprecated: parts.some((part) => part.deprecated),
    at: found.definition?.at ?? locateInManifest(inference, path),
  };
  return { kind, message, stem };
}

/**
 * The stem of the names of a message's definitions. If only the manifest
 * declares the message, the stem comes from its params, unless other messages
 * share those, and otherwise from its short name.
 */
function chooseStem(
  { source: { manifest }, definitions }: Inference,
  { definition }: FoundMessage,
  shortName: string,
  params: Definition | undefined,
): string {
  if (definition) return definition.name.replace(/(Request|Notification)$/, "");
  const byName = toTypeName(shortName);
  if (params?.module !== definitions.module) return byName;

  const byParams = /^(.+?)((Request|Notification)(Params)?|Params)$/.exec(
    params.name,
  )?.[1];
  const users = [manifest.methods, manifest.notifications]
    .flatMap((entries) => Object.values(entries ?? {}))
    .filter((entry) => entry.params?.split("/").at(-1) === params.name);
  if (byParams === undefined || users.length > 1) return byName;
  const hasResult = (stem: string) => definitions.findDeclared(`${stem}Result`);
  return [byParams, byName].find(hasResult) ?? byParams;
}

/**
 * Finds the definitions of a message and of its params. Params that the
 * manifest names replace the schema's, and the message then needs an inferred
 * definition.
 */
function findMessageParts(
  inference: Inference,
  found: FoundMessage,
  stem: string,
  named: Definition | undefined,
): MessageParts {
  const { definitions } = inference;
  const { lookup } = definitions;
  const { definition } = found;
  if (!definition) {
    const params =
      named ??
      definitions.findDeclared(`${stem}${toTypeName(found.kind)}Params`) ??
      definitions.findDeclared(`${stem}Params`);
    return { definition: inferMessage(inference, found, stem, params), params };
  }
  const written = readWrittenParams(definition, lookup);
  if (!named) {
    const params =
      written === undefined
        ? undefined
        : defineParams(definitions, definition, written);
    return { definition, params };
  }
  const agrees = written && isSameSchema(written, named.schema, lookup);
  return {
    definition: agrees
      ? definition
      : inferMessage(inference, found, stem, named),
    params: named,
  };
}

function inferMessage(
  inference: Inference,
  { kind, method, definition }: FoundMessage,
  stem: string,
  params: Definition | undefined,
): Definition {
  const { definitions } = inference;
  const at =
    definition?.at ??
    locateInManifest(inference, [MANIFEST_KEYS[kind], method]);
  const needsParams = params && !allowsEmpty(params, definitions.lookup);
  const schema: SchemaObject = {
    at,
    type: ["object"],
    properties: {
      method: { at, enum: [method] },
      ...(params && { params: { at, $ref: params.id } }),
    },
    required: needsParams ? ["method", "params"] : ["method"],
  };
  const name = stem + toTypeName(kind);
  const names = [name, toTypeName(definitions.module) + name];
  return definitions.add(names, { origin: "inferred", schema, at });
}

/** A message's name in code: the manifest's, or one from its wire name, or else from the name of its definition. */
function chooseShortName(
  inference: Inference,
  { kind, method }: FoundMessage,
  stated: string | undefined,
  definitionName: string | undefined,
): string {
  const name =
    stated ??
    (shortenMethod(method, inference.source.manifest) ||
      toCamelName(definitionName ?? method) ||
      kind);
  const at = locateInManifest(inference, [MANIFEST_KEYS[kind], method, "name"]);
  if (!isIdentifier(name) || name === "__proto__") {
    inference.report.error(
      at,
      `The name ${JSON.stringify(name)} cannot be used in code.`,
      `Use letters and digits, such as "${toCamelName(name) || "call"}".`,
    );
  }
  return name;
}

/** The wire name without `notifications/` and the extension's namespace, in camel case. Empty if nothing is left. */
function shortenMethod(method: string, { id, name }: Manifest): string {
  const [prefix, shortName] = id?.split("/") ?? [];
  const rest = method.replace(/(^|\/)notifications\//, "$1");
  const namespace = [id, shortName, id && name, prefix].find(
    (word) =>
      word &&
      rest.startsWith(word) &&
      /^([/.:]|$)/.test(rest.slice(word.length)),
  );
  return toCamelName(rest.slice(namespace?.length ?? 0));
}

/** Reports messages that would share a name in code. Exports capitalise that name, so its first letter cannot tell two apart. */
export function checkShortNames(
  inference: Inference,
  messages: Notification[],
  manifestKey: string,
): void {
  const seen = new Map<string, Notification>();
  for (const message of messages) {
    const key = upperFirst(message.name);
    const rival = seen.get(key);
    if (rival) {
      inference.report.error(
        message.at,
        `${JSON.stringify(message.method)} and ${JSON.stringify(rival.method)} would both be called "${message.name}" in code.`,
        `Give one of them a "name" under "${manifestKey}" in the manifest.`,
      );
    }
    seen.set(key, message);
  }
}
