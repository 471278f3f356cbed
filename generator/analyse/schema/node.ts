import type { Document } from "../../load/source.js";
import {
  extendPointer,
  findChild,
  isJsonObject,
  type JsonValue,
} from "../../model/json.js";
import type { Position } from "../../model/position.js";
import { findDraft, refHidesSiblings, type Draft } from "./drafts.js";

/** A value in an input file, with what it inherits from the schemas around it. */
export type Node = {
  document: Document;
  pointer: string;
  value: JsonValue;
  parent: Node | undefined;
  /** The last step of `pointer`. */
  key: string;
  /** The URI that references resolve against. */
  base: string;
  draft: Draft;
};

export function createRootNode(document: Document): Node {
  const { value, uri } = document;
  return enter({
    document,
    pointer: "",
    value,
    parent: undefined,
    key: "",
    base: uri,
    draft: "unstated",
  });
}

export function findChildNode(parent: Node, key: string): Node | undefined {
  const value = findChild(parent.value, key);
  return value === undefined ? undefined : createChild(parent, key, value);
}

/** The fields of an object, or the items of an array. */
export function listChildNodes(parent: Node): Node[] {
  if (typeof parent.value !== "object" || parent.value === null) return [];
  return Object.entries(parent.value).map(([key, value]) =>
    createChild(parent, key, value),
  );
}

/** A node and the nodes around it, nearest first. */
export function listLineage(node: Node): Node[] {
  const nodes = [];
  for (let at: Node | undefined = node; at; at = at.parent) nodes.push(at);
  return nodes;
}

/** A string that identifies a node among all files. */
export function getAddress(node: Node): string {
  return `${node.document.uri}#${node.pointer}`;
}

export function locateNode(node: Node): Position {
  return node.document.locate(node.pointer);
}

export function readText(node: Node, keyword: string): string | undefined {
  const value = findChild(node.value, keyword);
  return typeof value === "string" ? value : undefined;
}

/** A node's `$id`, which draft-04 calls `id`. Older drafts ignore one that stands beside `$ref`. */
export function readId(node: Node): string | undefined {
  const hidden =
    refHidesSiblings(node.draft) && readText(node, "$ref") !== undefined;
  if (hidden && node.parent) return undefined;
  const old = node.draft === "draft-04" ? readText(node, "id") : undefined;
  return old ?? readText(node, "$id");
}

/** Resolves a URI reference. The fragment stays as it was written. */
export function resolveUri(
  reference: string,
  base: string,
): { uri: string; fragment: string } | undefined {
  const [target = "", ...rest] = reference.split("#");
  const fragment = rest.join("#");
  if (target === "") return { uri: base, fragment };
  return URL.canParse(target, base)
    ? { uri: new URL(target, base).href, fragment }
    : undefined;
}

function createChild(parent: Node, key: string, value: JsonValue): Node {
  return enter({
    document: parent.document,
    pointer: extendPointer(parent.pointer, key),
    value,
    parent,
    key,
    base: parent.base,
    draft: parent.draft,
  });
}

function enter(node: Node): Node {
  if (!isJsonObject(node.value)) return node;
  const dialect = readText(node, "$schema");
  if (dialect !== undefined) node.draft = findDraft(dialect) ?? node.draft;
  const id = readId(node);
  if (id !== undefined) node.base = resolveUri(id, node.base)?.uri ?? node.base;
  return node;
}
