import { findReachable } from "../../model/collections.js";
import {
  getOwn,
  isJsonObject,
  toJsonKey,
  type JsonObject,
  type JsonValue,
} from "../../model/json.js";
import {
  getDeclaration,
  listInnerTypes,
  listLeaves,
  type Declaration,
  type Declarations,
  type Field,
  type Reference,
  type Type,
} from "./declarations.js";

type All = Pick<Declarations, "all">;

/** The items, each after those that it needs. Where needs form a cycle, the one that closes it is not met. */
export function sortByNeeds<Item>(
  items: Item[],
  listNeeds: (item: Item) => Item[],
): Item[] {
  const unplaced = new Set(items);
  const sorted: Item[] = [];
  // A chain of needs can be longer than the call stack allows.
  const stack: { item?: Item; needs: Iterator<Item, undefined> }[] = [
    { needs: items.values() },
  ];
  for (let top; (top = stack.at(-1));) {
    const { done, value: item } = top.needs.next();
    if (done) {
      stack.pop();
      if (top.item !== undefined) sorted.push(top.item);
    } else if (unplaced.delete(item)) {
      stack.push({ item, needs: listNeeds(item).values() });
    }
  }
  return sorted;
}

/** Enough of the items to break every cycle among them. Earlier items are preferred. */
export function findCycleBreakers<Item>(
  items: Item[],
  listNeeds: (item: Item) => Item[],
): Set<Item> {
  const breakers = new Set<Item>();
  const follow = (item: Item) => (breakers.has(item) ? [] : listNeeds(item));
  for (const item of items) {
    if (findReachable(follow(item), follow).has(item)) breakers.add(item);
  }
  return breakers;
}

/** Sets `closesCycle` on references and `recursive` on aliases, and removes each default that would never end. */
export function markCycles(declarations: All): void {
  const all = [...declarations.all.values()];
  const resolve = ({ id }: Reference) => getDeclaration(id, declarations);

  const sorted = sortByNeeds(all, (each) => listHeld(each).map(resolve));
  const places = new Map(sorted.map((each, place) => [each, place]));
  for (const [place, declaration] of sorted.entries()) {
    for (const reference of listHeld(declaration)) {
      const isUnmet = (places.get(resolve(reference)) ?? 0) >= place;
      if (isUnmet) reference.closesCycle = true;
    }
  }

  const aliases = all.filter((each) => each.kind === "alias");
  const recursive = findCycleBreakers(aliases, (alias) =>
    listReferences(alias)
      .map(resolve)
      .filter((each) => each.kind === "alias"),
  );
  for (const alias of recursive) alias.recursive = true;

  const endless = all
    .flatMap((each) => (each.kind === "struct" ? each.fields : []))
    .filter((field) => hasEndlessDefault(field, declarations));
  for (const field of endless) delete field.default;
}

function listReferences(outer: Type | Declaration): Reference[] {
  if (outer.kind === "reference") return [outer];
  return listInnerTypes(outer).flatMap(listReferences);
}

/** The references to values that are held in place, and not in a collection. */
function listHeld(outer: Type | Declaration): Reference[] {
  switch (outer.kind) {
    case "reference":
      return [outer];
    case "list":
    case "map":
      return [];
    case "struct":
      return outer.fields.flatMap(({ type }) => listHeld(type));
    case "tuple":
      return outer.items.flatMap(listHeld);
    default:
      return listInnerTypes(outer).flatMap(listHeld);
  }
}

/** Whether reading a field's default needs that default again, as with `next: Node = {}` in `Node`. */
function hasEndlessDefault(start: Field, declarations: All): boolean {
  /** The fields that a value leaves out, at any depth. */
  function listAbsent(value: JsonValue, type: Type): Field[] {
    if (typeof value !== "object" || value === null) return [];
    return listLeaves(type, declarations).flatMap((leaf) => {
      if (leaf.kind !== "struct") {
        return listInnerTypes(leaf).flatMap((inner) =>
          Object.values(value).flatMap((each) => listAbsent(each, inner)),
        );
      }
      if (!isJsonObject(value) || !leaf.fields.every((f) => fits(value, f)))
        return [];
      return leaf.fields.flatMap((field) => {
        const given = getOwn(value, field.key);
        return given === undefined ? field : listAbsent(given, field.type);
      });
    });
  }
  const listNeeded = (field: Field) =>
    field.default?.includes("{")
      ? listAbsent(JSON.parse(field.default) as JsonValue, field.type)
      : [];
  return findReachable(listNeeded(start), listNeeded).has(start);
}

/** False if one field shows that an object is another member of its union. */
function fits(object: JsonObject, { key, required, constant }: Field): boolean {
  const given = getOwn(object, key);
  if (given === undefined) return !required;
  return constant === undefined || constant === toJsonKey(given);
}
