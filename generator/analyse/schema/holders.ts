import { detectApiFormat } from "../../model/api-formats.js";
import { toTypeName } from "../../model/identifiers.js";
import {
  isJsonObject,
  type JsonObject,
  type JsonValue,
} from "../../model/json.js";
import { isAssertion, KEYWORDS } from "./keywords.js";
import {
  findChildNode,
  listChildNodes,
  listLineage,
  readText,
  type Node,
} from "./node.js";
// Where a file keeps its named schemas, and which names the others get.

/** The entry of a Zod registry whose `$defs` hold the schemas that have no name. */
export const UNNAMED = "__shared";

const GROUP_NOTES = ["title", "description", "$comment"];

const groups = new WeakMap<JsonObject, boolean>();

export function isDefinitionsKey(key: string): boolean {
  return key === "$defs" || key === "definitions";
}

/**
 * For a file that is no schema itself, the keys that lead to its named schemas.
 * Zod exports a registry as `{ "schemas": { "Note": ... } }`.
 */
export function findRegistryPath({ value }: Node): string[] | undefined {
  const format = detectApiFormat(value);
  if (format)
    return format === "Swagger" ? ["definitions"] : ["components", "schemas"];
  const isZod =
    isJsonObject(value) &&
    isJsonObject(value["schemas"]) &&
    Object.keys(value).length === 1;
  return isZod ? ["schemas"] : undefined;
}

/** Whether the root of a file is a schema, and not only a holder of definitions. */
export function isSchemaRoot(root: Node): boolean {
  if (!isJsonObject(root.value)) return true;
  if (findRegistryPath(root)) return false;
  const keys = Object.keys(root.value);
  return keys.some(isAssertion) || !keys.some(isDefinitionsKey);
}

/** Whether a node is an entry of `$defs`, `definitions`, a registry or a group. */
export function isNamed({ parent }: Node): boolean {
  if (!parent) return false;
  if (isDefinitionsKey(parent.key)) return true;
  if (parent.key === "schemas") {
    const root = parent.parent?.parent ?? parent.parent;
    const path = root && !root.parent && findRegistryPath(root);
    if (path && parent.pointer === `/${path.join("/")}`) return true;
  }
  return isGroup(parent);
}

/** The named schemas in a holder, with those of its groups last. */
export function listNamed(holder: Node): Node[] {
  const entries = listChildNodes(holder);
  const grouped = entries.filter(isGroup).flatMap(listNamed);
  return [
    ...entries.filter((entry) => !isGroup(entry)),
    ...grouped.filter(({ value }) => isJsonObject(value)),
  ];
}

/** The node that a path of keys leads to. */
export function descend(root: Node, keys: string[]): Node | undefined {
  return keys.reduce<Node | undefined>(
    (node, key) => node && findChildNode(node, key),
    root,
  );
}

/**
 * Whether an entry of `definitions` is a group of further definitions, like
 * `kinds` in `#/definitions/kinds/Film`. An object schema whose author forgot
 * `properties` looks much the same. So a group must have a reference into it,
 * or entries that are capitalised like types.
 */
export function isGroup(node: Node): boolean {
  const { value } = node;
  if (!isJsonObject(value) || !isNamed(node)) return false;
  // The answer is cached, since it is needed for every entry and may take a
  // walk through the whole file.
  const answer = groups.get(value) ?? looksLikeGroup(node, value);
  groups.set(value, answer);
  return answer;
}

function looksLikeGroup(
  { key, pointer, document }: Node,
  value: JsonObject,
): boolean {
  if (Object.keys(value).some(isAssertion)) return false;
  const names = Object.keys(value).filter(
    (name) => !GROUP_NOTES.includes(name) || isJsonObject(value[name]),
  );
  const own = names.filter((name) => !KEYWORDS.has(name) && !/^x-/.test(name));
  if (own.length === 0 || !names.every((name) => isJsonObject(value[name])))
    return false;
  const isCapital = (name: string) => /^\p{Lu}/u.test(name);
  return (
    (!isCapital(key) && own.every(isCapital)) ||
    own.some((name) => refersInto(document.value, `#${pointer}/${name}`))
  );
}

function refersInto(value: JsonValue, target: string): boolean {
  if (typeof value !== "object" || value === null) return false;
  return Object.entries(value).some(([key, entry]) =>
    key === "$ref" && typeof entry === "string"
      ? `${entry}/`.includes(`${target}/`)
      : refersInto(entry, target),
  );
}

/** The names that a schema could have as a definition, best first. `referrer` is the first schema that points at it. */
export function proposeNames(node: Node, referrer: Node): string[] {
  const file = toTypeName(getFileStem(node));
  if (!node.parent)
    return [readText(node, "title") ?? file, file, `${file}Root`];

  if (isNamed(node)) {
    const holder = node.parent.parent;
    // Zod numbers the definitions that have no name.
    if (holder?.key === UNNAMED || /^__schema\d+$/.test(node.key)) {
      const [owner = file, ...use] = listPathWords(referrer);
      return [owner + (use.at(-1) ?? "Value"), `${owner}${use.join("")}Value`];
    }
    const owner = holder?.parent ? joinPathWords(holder) : file;
    return [node.key, owner + toTypeName(node.key)];
  }

  const label =
    readText(node, "$anchor") ??
    /[A-Za-z]\w*$/.exec(
      readText(node, "$id")?.replace(/\.json$/, "") ?? "",
    )?.[0];
  // TypeBox numbers them too.
  const stated =
    label === undefined || /^T\d+$/.test(label) ? [] : [toTypeName(label)];
  return [...stated, joinPathWords(node), `${joinPathWords(node)}Value`];
}

function getFileStem({ document }: Node): string {
  const file = new URL(document.uri).pathname.split("/").at(-1) ?? "";
  return decodeURIComponent(file).replace(/(\.schema)?\.\w+$/, "");
}

function joinPathWords(node: Node): string {
  return listPathWords(node).join("");
}

/** The definition that a node is in, then the properties that lead to it. */
function listPathWords(node: Node): string[] {
  const words = [];
  for (const step of listLineage(node)) {
    if (!step.parent) words.push(readText(step, "title") ?? "Root");
    else if (isNamed(step) || step.parent.key === "properties")
      words.push(step.key);
    else if (step.key === "items") words.push("Item");
    else if (step.parent.key === "schemas")
      return [toTypeName(step.key), ...words.reverse().map(toTypeName)];
    if (isNamed(step)) break;
  }
  return words.reverse().map(toTypeName);
}
