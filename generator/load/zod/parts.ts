// A converted Zod module is a graph, in which a part may be shared or contain
// itself. This decides which parts become definitions, and writes it as a tree.
import { addDigits, findFreeName } from "../../model/namer.js";
import { findReachable } from "../../model/collections.js";
import { toTypeName } from "../../model/identifiers.js";
import {
  extendPointer,
  getOwn,
  type JsonObject,
  type JsonValue,
} from "../../model/json.js";
import type { Position } from "../../model/position.js";

type Draft = JsonValue | Part | Draft[] | Keywords;

/** The keywords of a JSON Schema, with parts in place of the schemas inside it. */
export type Keywords = { [keyword: string]: Draft };

/** One Zod schema. Its JSON Schema is that of `base`, with each of `layers` added. */
export class Part {
  base?: Part;
  readonly layers: Keywords[] = [];
  at?: Position;
  /** The name of the variable that holds it. */
  variable?: string;
  /** Whether it rejects a key for being unknown. */
  isClosed = false;
  /** Whether what it gives may be of another type than what it takes. */
  transforms = false;
}

/** A shared part without a name is written out at each use, up to this many parts. */
const MOST_REPEATED = 40;

export function listChildren({ base, layers }: Part): Part[] {
  const listInnerParts = (draft: Draft): Part[] => {
    if (draft instanceof Part) return [draft];
    if (typeof draft !== "object" || draft === null) return [];
    return Object.values(draft).flatMap(listInnerParts);
  };
  return listInnerParts([base ?? null, layers]);
}

/** The parts that cannot be written out where they are used, or should not be. */
function findShared(declared: Part[]): Set<Part> {
  const shared = new Set(declared);
  const uses = new Map<Part, number>();
  function count(part: Part): void {
    const earlier = uses.get(part) ?? 0;
    uses.set(part, earlier + 1);
    if (earlier > 0 && part.variable !== undefined) shared.add(part);
    // A part that is written out twice uses its children twice. Counting further changes no decision.
    if (earlier < 2 && !shared.has(part)) listChildren(part).forEach(count);
  }
  declared.flatMap(listChildren).forEach(count);

  const sizes = new Map<Part, number | "open">();
  function measure(part: Part): number {
    if (shared.has(part)) return 1;
    const known = sizes.get(part);
    if (known === undefined) {
      sizes.set(part, "open");
      const size = listChildren(part).reduce((sum, x) => sum + measure(x), 1);
      sizes.set(part, size);
      return size;
    }
    if (known !== "open" && known <= MOST_REPEATED) return known;
    shared.add(part);
    return 1;
  }
  [...shared].flatMap(listChildren).forEach(measure);
  return shared;
}

/** The entries of `$defs`, and the places of their parts by JSON Pointer. */
export function writeDefinitions(declared: Map<string, Part>) {
  const shared = findShared([...declared.values()]);
  const places: Record<string, Position> = {};
  const pointers = new Map<Part, string>();
  for (const [name, part] of declared)
    pointers.set(part, extendPointer("/$defs", name));

  // A definition that the author did not declare goes in the `$defs` of the first definition
  // that uses it. There it can be renamed if another of the input's files uses its name.
  let nested = new Map<string, Part>();
  let owner = "";
  function nest(part: Part): string {
    // A name of this form is later replaced by one from the place of its use.
    const wanted = part.variable
      ? toTypeName(dropSuffix(part.variable))
      : `__schema${nested.size}`;
    const name = findFreeName([wanted], (each) => nested.has(each), addDigits);
    nested.set(name, part);
    const pointer = extendPointer(owner, "$defs", name);
    pointers.set(part, pointer);
    return pointer;
  }

  function write(draft: Draft, pointer: string): JsonValue {
    if (draft instanceof Part) return writeUse(draft, pointer);
    if (typeof draft !== "object" || draft === null) return draft;
    return Array.isArray(draft)
      ? draft.map((item, index) => write(item, extendPointer(pointer, index)))
      : writeMembers(draft, pointer);
  }

  function writeMembers(members: Keywords, pointer: string): JsonObject {
    return Object.fromEntries(
      Object.entries(members).map(([key, member]) => [
        key,
        write(member, extendPointer(pointer, key)),
      ]),
    );
  }

  function writeUse(part: Part, pointer: string): JsonObject {
    if (!shared.has(part)) return writeBody(part, pointer);
    const target = pointers.get(part) ?? nest(part);
    const $ref = `#${target.split("/").map(encodeKey).join("/")}`;
    // A default belongs to the field, so it is repeated there.
    const withDefault = [
      ...findReachable([part], ({ base }) => (base ? [base] : [])),
    ]
      .flatMap(({ layers }) => layers)
      .find((layer) => "default" in layer);
    return withDefault
      ? { $ref, default: withDefault["default"] as JsonValue }
      : { $ref };
  }

  function writeBody(part: Part, pointer: string): JsonObject {
    if (part.at) places[pointer] ??= part.at;
    return part.layers
      .map((layer) => writeMembers(layer, pointer))
      .reduce(addKeywords, part.base ? writeUse(part.base, pointer) : {});
  }

  const definitions = [...declared].map(([name, part]) => {
    [nested, owner] = [new Map<string, Part>(), extendPointer("/$defs", name)];
    const body = writeBody(part, owner);
    const inner: [string, JsonObject][] = [];
    // The map grows as its entries use further parts.
    for (const [key, member] of nested)
      inner.push([key, writeBody(member, extendPointer(owner, "$defs", key))]);
    if (inner.length > 0) body["$defs"] = Object.fromEntries(inner);
    return [name, body] as const;
  });
  return { $defs: Object.fromEntries(definitions), places };
}

export function dropSuffix(name: string): string {
  return name.replace(/(?<=.)Schema$/, "");
}

function encodeKey(key: string): string {
  return key === "$defs" ? key : encodeURIComponent(key);
}

/** Adds keywords to a schema. Where it has one already, both rules hold, and the later annotation wins. */
function addKeywords(schema: JsonObject, more: JsonObject): JsonObject {
  const both = { ...schema, ...more };
  const allOf = [schema["allOf"] ?? [], more["allOf"] ?? []].flat();
  for (const [keyword, value] of Object.entries(more)) {
    const earlier = getOwn(schema, keyword);
    if (earlier === undefined || earlier === value) continue;
    if (keyword === "pattern" || keyword === "multipleOf") {
      both[keyword] = earlier;
      allOf.push({ [keyword]: value });
    } else if (/^(?:exclusiveM|m)(?:in|ax)/.test(keyword)) {
      const tightest = /^(?:exclusiveM|m)in/.test(keyword) ? "max" : "min";
      both[keyword] = Math[tightest](Number(earlier), Number(value));
    }
  }
  return allOf.length > 0 ? { ...both, allOf } : both;
}
