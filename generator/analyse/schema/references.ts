import { didYouMean } from "../../diagnostics/suggest.js";
import type { Document, Source } from "../../load/source.js";
import { toJsonKey, splitPointer } from "../../model/json.js";
import { isNamed, isSchemaRoot, UNNAMED } from "./holders.js";
import {
  findChildNode,
  listChildNodes,
  readId,
  listLineage,
  resolveUri,
  createRootNode,
  readText,
  type Node,
} from "./node.js";

/**
 * Where a `$ref` leads. If `error` is undefined, the target's file could not be
 * read, which has been reported already.
 */
export type Resolution =
  | { node: Node }
  /** `revision` is the one that a URL of the core names. */
  | { input: string; keys: string[]; revision: string | undefined }
  | { error: string | undefined; fix?: string | undefined };

const CORE_URI =
  /^(mcp:core|https:\/\/((raw\.githubusercontent|github)\.com\/modelcontextprotocol\/(modelcontextprotocol|specification)\/.+|(\w+\.)?modelcontextprotocol\.io(\/\w+)?)\/(\d{4}-\d\d-\d\d|draft)\/schema\.json)$/;

/** The specification keeps each revision's schema in a folder of that name. */
export const REVISION_IN_PATH = /(\d{4}-\d\d-\d\d)[\\/]schema\.\w+$/;

/** The name of the input that a URI stands for: `core`, or `tasks` for `mcp:tasks`. */
function findInputName(uri: string): string | undefined {
  return CORE_URI.test(uri) ? "core" : /^mcp:([^/]+)$/.exec(uri)?.[1];
}

/** Keywords whose values are data, where an `$id` identifies nothing. */
const DATA = new Set(["const", "enum", "default", "examples", "example"]);
/** Keywords whose keys are names, which may look like keywords. */
const NAMED = new Set([
  "$defs",
  "definitions",
  "properties",
  "patternProperties",
  "dependentSchemas",
  "dependencies",
]);

/** Resolves the references of one input, reading further files as they are reached. */
export function createResolver(
  source: Source,
): (reference: string, from: Node) => Resolution {
  const known = new Map<string, Node[]>();
  const indexed = new Set<string>();

  function register(uri: string, node: Node): void {
    const nodes = known.get(uri) ?? [];
    // TypeBox repeats a schema, with its `$id`, wherever it is used.
    if (
      !nodes
        .slice(0, 2)
        .some(
          ({ value }) =>
            value === node.value || toJsonKey(value) === toJsonKey(node.value),
        )
    ) {
      nodes.push(node);
    }
    known.set(uri, nodes);
  }

  function walk(node: Node): void {
    const id = readId(node);
    const [uri, fragment] = id?.split("#") ?? [];
    if (uri) register(node.base, node);
    for (const anchor of [
      fragment,
      readText(node, "$anchor"),
      readText(node, "$dynamicAnchor"),
    ]) {
      if (anchor) register(`${node.base}#${anchor}`, node);
    }
    for (const child of listChildNodes(node)) {
      if (NAMED.has(child.key)) listChildNodes(child).forEach(walk);
      else if (!DATA.has(child.key) && typeof child.value === "object")
        walk(child);
    }
  }

  function index(document: Document): void {
    if (indexed.has(document.uri)) return;
    indexed.add(document.uri);
    const root = createRootNode(document);
    register(document.uri, root);
    walk(root);
  }

  /** Finds the resource at a URI: one already seen, a file at that relative path, a neighbour with that `$id`, or a definition of that name. */
  function findResource(
    uri: string,
    reference: string,
    from: Node,
  ): Node[] | "broken" | undefined {
    if (known.has(uri)) return known.get(uri);
    const path = resolveUri(reference, from.document.uri)?.uri;
    const document = path?.startsWith("file:") ? source.open(path) : undefined;
    if (document === "broken") return document;
    if (document) {
      index(document);
      return known.get(document.uri);
    }
    if (!findInputName(uri)) source.neighbours().forEach(index);
    return known.get(uri) ?? findRegistrySibling(from, reference);
  }

  source.documents.forEach(index);

  return (reference, from) => {
    const quoted = JSON.stringify(reference);
    const resolved = resolveUri(reference, from.base);
    const fragment = decode(resolved?.fragment ?? "");
    if (!resolved)
      return { error: `The reference ${quoted} is not a valid URI.` };

    let found = findResource(resolved.uri, reference, from);
    if (found === "broken") return { error: undefined };
    if (!found?.[0]) {
      const input = findInputName(resolved.uri);
      if (input) {
        const revision = REVISION_IN_PATH.exec(resolved.uri)?.[1];
        return { input, keys: splitPointer(fragment), revision };
      }
      return /^https?:/.test(resolved.uri)
        ? {
            error: `The reference ${quoted} is remote, and remote references are not supported.`,
            fix: 'Save that schema beside this one, and refer to it by its path or its "$id".',
          }
        : {
            error: `The reference ${quoted} leads to no file and matches no "$id".`,
            fix: 'Refer to a definition in this file as "#/$defs/Name", and to one of the core as "mcp:core#/$defs/Name".',
          };
    }
    const isPointer = fragment === "" || fragment.startsWith("/");
    if (!isPointer) found = known.get(`${found[0].base}#${fragment}`) ?? [];
    const [first, second] =
      reference.startsWith("#") && isPointer
        ? [findEnclosingResource(from)]
        : found;
    if (!first)
      return { error: `The reference ${quoted} matches no "$anchor".` };
    if (second) {
      return {
        error: `The reference ${quoted} is ambiguous: two different schemas have that identifier.`,
        fix: "Give each its own.",
      };
    }
    if (!isPointer) return { node: first };
    const keys = splitPointer(fragment);
    const pasted = reference.startsWith("#")
      ? findPastedRoot(from, first, keys)
      : undefined;
    return follow(pasted ?? first, keys, quoted);
  };
}

/** The entries of a Zod registry refer to each other by their bare names. */
function findRegistrySibling(
  from: Node,
  reference: string,
): Node[] | undefined {
  const [uri = ""] = reference.split("#");
  // Zod gives its entry of unnamed schemas no `$id`, even where it refers to
  // that entry by a URL.
  const name = uri.includes(UNNAMED) ? UNNAMED : uri;
  const holder = listLineage(from).findLast(isNamed)?.parent;
  const node = holder && findChildNode(holder, name);
  return node && [node];
}

function findEnclosingResource(node: Node): Node {
  const { parent } = node;
  return parent?.base === node.base ? findEnclosingResource(parent) : node;
}

/**
 * Schemas that were exported one by one and then merged still point at `#` and
 * `#/$defs/...` as if each were a root. This finds the one that a reference means.
 */
function findPastedRoot(
  from: Node,
  root: Node,
  keys: string[],
): Node | undefined {
  const around = listLineage(from).filter(
    ({ pointer }) => pointer.length > root.pointer.length,
  );
  const wasRoot = (node: Node) => readText(node, "$schema") !== undefined;
  const [holder, name] = keys;
  if (holder === undefined)
    return isSchemaRoot(root) ? undefined : around.find(wasRoot);
  if (name === undefined || (holder !== "$defs" && holder !== "definitions"))
    return undefined;
  const defines = (node: Node) => {
    const definitions = findChildNode(node, holder);
    return (
      definitions !== undefined &&
      findChildNode(definitions, name) !== undefined
    );
  };
  const nearest = around.find(defines);
  const shadows = nearest && (wasRoot(nearest) || name.startsWith("__schema"));
  return shadows || !defines(root) ? nearest : undefined;
}

/** Exporters write a slash in a name as `%2F` or as it is, where a pointer needs `~1`. So several keys may be one name. */
function find(node: Node, keys: string[]): Node | undefined {
  if (keys.length === 0) return node;
  for (let length = 1; length <= keys.length; length++) {
    const child = findChildNode(node, keys.slice(0, length).join("/"));
    const found = child && find(child, keys.slice(length));
    if (found) return found;
  }
  return undefined;
}

function follow(root: Node, keys: string[], quoted: string): Resolution {
  const found = find(root, keys);
  if (found) return { node: found };
  let node = root;
  let key = "";
  for (key of keys) {
    const child = findChildNode(node, key);
    if (!child) break;
    node = child;
  }
  const names = listChildNodes(node).map((sibling) => sibling.key);
  const other = names.find(
    (name) => name === (key === "$defs" ? "definitions" : "$defs"),
  );
  return {
    error: `The reference ${quoted} leads nowhere: there is no ${JSON.stringify(key)}${node.pointer && ` in ${node.pointer}`}.`,
    fix:
      didYouMean(key, names) ??
      (other
        ? `This file keeps its definitions in "${other}".`
        : "Add the definition, or correct the reference."),
  };
}

/** Exporters leave a `%` in a name unescaped. */
function decode(fragment: string): string {
  try {
    return decodeURIComponent(fragment);
  } catch {
    return fragment;
  }
}
