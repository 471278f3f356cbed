import { CORE_KINDS } from "../../model/clashes.js";
import { listWireMessages } from "../../model/lookup.js";
import {
  checkIdentifier,
  checkMetaKey,
  type IdentifierError,
} from "../../model/meta-keys.js";
import type { Position } from "../../model/position.js";
import {
  isOfficial,
  quote,
  listOwnResults,
  type RuleFinding,
  type Subject,
} from "./rule.js";

/** A name that an extension puts on the wire. */
type WireName = { what: string; name: string; at: Position };

const TOP_LEVEL_DOMAINS = ["com", "org", "net", "io", "dev", "ai", "app"];

export function checkIdentifierGrammar({
  module: { id, legacy, at },
}: Subject): RuleFinding[] {
  if (id === undefined || !checkIdentifier(id)) return [];
  const error = checkIdentifier(id, legacy);
  if (error) return [{ at, ...error }];
  return [
    {
      at,
      level: "warning",
      message: `${quote(id)} has more than one slash, so it can be negotiated only under capabilities.experimental.`,
      fix: "In a new extension, write dots for the later slashes.",
    },
  ];
}

export function checkIdentifierOrder({
  module: { id = "", at },
}: Subject): RuleFinding[] {
  const labels = listLabels(id);
  const isTop = (label = "") => TOP_LEVEL_DOMAINS.includes(label);
  if (!isTop(labels.at(-1)) || isTop(labels[0]) || labels[0]?.length === 2) {
    return [];
  }
  const reversed = labels.reverse().join(".") + id.slice(id.indexOf("/"));
  return [
    {
      at,
      message: `The prefix of ${quote(id)} is a domain that has not been reversed.`,
      fix: `Write ${quote(reversed)}.`,
    },
  ];
}

export function findReservedPrefixes(subject: Subject): RuleFinding[] {
  const { id = "", at } = subject.module;
  const toFinding = ({ what, name, at }: WireName) => ({
    at,
    ...describeReserved(what, name),
  });
  if (isReserved(id)) {
    const level = isOfficial(subject.module) ? "warning" : "error";
    return [{ ...toFinding({ what: "identifier", name: id, at }), level }];
  }
  return [
    ...listMethodNames(subject),
    ...listKindNames(subject),
    ...listMetaKeys(subject),
  ]
    .filter(({ name }) => isReserved(dropFolder(name)))
    .map(toFinding);
}

/** Why `lint` would give an error for an identifier, if it would. */
export function diagnoseIdentifier(id: string): IdentifierError | undefined {
  const isTaken = isReserved(id) && !isOfficial({ id });
  return (
    checkIdentifier(id) ??
    (isTaken ? describeReserved("identifier", id) : undefined)
  );
}

function describeReserved(what: string, name: string): IdentifierError {
  return {
    message: `The ${what} ${quote(name)} has a prefix that is reserved for MCP itself.`,
    fix: "Unless the extension is an official one, use a reversed domain that you own.",
  };
}

export function checkMetaKeyGrammar(subject: Subject): RuleFinding[] {
  return listMetaKeys(subject).flatMap(({ name, at }) => {
    const cause = checkMetaKey(name);
    if (!cause) return [];
    return {
      at,
      message: `${quote(name)} is not a _meta key: ${cause}.`,
      fix: `Use the identifier, ${quote(subject.module.id ?? "")}, or another name under its prefix.`,
    };
  });
}

export function checkMethodNamespace(subject: Subject): RuleFinding[] {
  return findOutsideNamespace(subject, listMethodNames(subject));
}

export function checkResultKindNamespace(subject: Subject): RuleFinding[] {
  return findOutsideNamespace(subject, listKindNames(subject));
}

export function checkMetaKeyNamespace(subject: Subject): RuleFinding[] {
  const { id = "" } = subject.module;
  if (checkIdentifier(id)) return [];
  const prefix = id.slice(0, id.indexOf("/") + 1);
  return listMetaKeys(subject)
    .filter(({ name }) => !checkMetaKey(name) && !name.startsWith(prefix))
    .map(({ name, at }) => ({
      at,
      message: `The _meta key ${quote(name)} is outside the extension's namespace, so another extension may use it too.`,
      fix: `Start it with ${quote(prefix)}.`,
    }));
}

function findOutsideNamespace(
  { module }: Subject,
  names: WireName[],
): RuleFinding[] {
  const { id = "" } = module;
  if (checkIdentifier(id)) return [];
  return names.flatMap(({ what, name, at }) => {
    const rest = dropFolder(name);
    if (rest.startsWith(id) && /^(?:[./:]|$)/.test(rest.slice(id.length))) {
      return [];
    }
    const folder = name.slice(0, name.length - rest.length);
    const better = `${folder}${id}.${rest.split(/[./]/).at(-1) ?? ""}`;
    return {
      at,
      message: `The ${what} ${quote(name)} is outside the extension's namespace, so another extension may use it too.`,
      fix: `Name it after the identifier, as in ${quote(better)}.`,
    };
  });
}

/**
 * Only messages between client and server are listed. Those of other roles
 * share no connection with other extensions.
 */
function listMethodNames({ module }: Subject): WireName[] {
  return listWireMessages(module).map(({ method, at }) => ({
    what: "method",
    name: method,
    at,
  }));
}

function listKindNames({ module, lookup }: Subject): WireName[] {
  return listOwnResults(module).flatMap(({ kind = "complete", definition }) =>
    CORE_KINDS.includes(kind)
      ? []
      : { what: "result kind", name: kind, at: lookup(definition).at },
  );
}

function listMetaKeys({ module }: Subject): WireName[] {
  return module.meta.map(({ key, at }) => ({
    what: "_meta key",
    name: key,
    at,
  }));
}

function dropFolder(name: string): string {
  return name.replace(/^notifications\//, "");
}

function listLabels(name: string): string[] {
  return name
    .slice(0, Math.max(name.indexOf("/"), 0))
    .toLowerCase()
    .split(".");
}

function isReserved(name: string): boolean {
  const second = listLabels(name)[1];
  return second === "modelcontextprotocol" || second === "mcp";
}
