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
  resultsOf,
  type Breach,
  type Subject,
} from "./rule.js";

/** A name that an extension puts on the wire. */
type WireName = { what: string; name: string; at: Position };

const TOP_LEVEL_DOMAINS = ["com", "org", "net", "io", "dev", "ai", "app"];

export function identifierGrammar({ module: { id, at } }: Subject): Breach[] {
  const flaw = id !== undefined && checkIdentifier(id);
  return flaw ? [{ at, ...flaw }] : [];
}

export function identifierOrder({
  module: { id = "", at },
}: Subject): Breach[] {
  const labels = labelsOf(id);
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

export function reservedPrefix(subject: Subject): Breach[] {
  const { id = "", at } = subject.module;
  const breach = ({ what, name, at }: WireName) => ({
    at,
    ...reserved(what, name),
  });
  if (isReserved(id)) {
    const level = isOfficial(subject.module) ? "warning" : "error";
    return [{ ...breach({ what: "identifier", name: id, at }), level }];
  }
  return [...methodsOf(subject), ...kindsOf(subject), ...metaKeysOf(subject)]
    .filter(({ name }) => isReserved(withoutFolder(name)))
    .map(breach);
}

/** Why `lint` would give an error for an identifier, if it would. */
export function identifierError(id: string): IdentifierError | undefined {
  const isTaken = isReserved(id) && !isOfficial({ id });
  return (
    checkIdentifier(id) ?? (isTaken ? reserved("identifier", id) : undefined)
  );
}

function reserved(what: string, name: string): IdentifierError {
  return {
    message: `The ${what} ${quote(name)} has a prefix that is reserved for MCP itself.`,
    fix: "Unless the extension is an official one, use a reversed domain that you own.",
  };
}

export function metaKeyGrammar(subject: Subject): Breach[] {
  return metaKeysOf(subject).flatMap(({ name, at }) => {
    const fault = checkMetaKey(name);
    if (!fault) return [];
    return {
      at,
      message: `${quote(name)} is not a _meta key: ${fault}.`,
      fix: `Use the identifier, ${quote(subject.module.id ?? "")}, or another name under its prefix.`,
    };
  });
}

export function methodNamespace(subject: Subject): Breach[] {
  return outsideNamespace(subject, methodsOf(subject));
}

export function resultKindNamespace(subject: Subject): Breach[] {
  return outsideNamespace(subject, kindsOf(subject));
}

export function metaKeyNamespace(subject: Subject): Breach[] {
  const { id = "" } = subject.module;
  if (checkIdentifier(id)) return [];
  const prefix = id.slice(0, id.indexOf("/") + 1);
  return metaKeysOf(subject)
    .filter(({ name }) => !checkMetaKey(name) && !name.startsWith(prefix))
    .map(({ name, at }) => ({
      at,
      message: `The _meta key ${quote(name)} is outside the extension's namespace, so another extension may use it too.`,
      fix: `Start it with ${quote(prefix)}.`,
    }));
}

function outsideNamespace({ module }: Subject, names: WireName[]): Breach[] {
  const { id = "" } = module;
  if (checkIdentifier(id)) return [];
  return names.flatMap(({ what, name, at }) => {
    const rest = withoutFolder(name);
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

/** Messages between other roles share no connection with other extensions. */
function methodsOf({ module }: Subject): WireName[] {
  return listWireMessages(module).map(({ method, at }) => ({
    what: "method",
    name: method,
    at,
  }));
}

function kindsOf({ module, lookup }: Subject): WireName[] {
  return resultsOf(module).flatMap(({ kind = "complete", definition }) =>
    CORE_KINDS.includes(kind)
      ? []
      : { what: "result kind", name: kind, at: lookup(definition).at },
  );
}

function metaKeysOf({ module }: Subject): WireName[] {
  return module.meta.map(({ key, at }) => ({
    what: "_meta key",
    name: key,
    at,
  }));
}

function withoutFolder(name: string): string {
  return name.replace(/^notifications\//, "");
}

function labelsOf(name: string): string[] {
  return name
    .slice(0, Math.max(name.indexOf("/"), 0))
    .toLowerCase()
    .split(".");
}

function isReserved(name: string): boolean {
  const second = labelsOf(name)[1];
  return second === "modelcontextprotocol" || second === "mcp";
}
