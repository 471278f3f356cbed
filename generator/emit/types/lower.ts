import { refusal } from "../../diagnostics/refusal.js";
import type { Lookup } from "../../model/lookup.js";
import type { Position } from "../../model/position.js";
import {
  isAnything,
  soleReference,
  type DefinitionId,
  type JsonType,
  type Schema,
  type SchemaObject,
} from "../../model/schema.js";
import {
  expand,
  shapes,
  start,
  type Alternative,
  type Expansion,
} from "./alternatives.js";
import { arrayType } from "./arrays.js";
import { factor } from "./factor.js";
import { listedValues } from "./fields.js";
import { createGraph, remember, type Graph } from "./graph.js";
import { JSON_TYPES, jsonTypeOf, narrow } from "./json-types.js";
import { objectType } from "./objects.js";
import {
  array,
  intersection,
  literal,
  named,
  NEVER,
  object,
  text,
  union,
  UNKNOWN,
  type Type,
} from "./type.js";

/** Conditions are spelt out as a union while that has no more members than this. */
const MOST_CASES = 32;
/** How many members merging may add to a union. TypeScript itself stops at 100,000. */
const MOST_MEMBERS = 4096;
/** A field that extends a definition repeats its members, unless they are longer or the field is deeper than this. */
const MOST_INLINED = 4000;
const DEEPEST_INLINED = 32;
/** The length of one type, comments aside. */
const MOST_CHARACTERS = 2 * 2 ** 20;

export type Lowering = {
  graph: Graph;
  /** The type of a field or an item that has all these schemas. */
  typeOf: (schemas: Schema[]) => Type;
};

/** Gives each definition's TypeScript type. Throws an `InputError` for one that is past the limits. */
export function createLowering(lookup: Lookup): (id: DefinitionId) => Type {
  const graph = createGraph(lookup);
  let depth = 0;
  const outermost: Expansion = { graph, keepsName: () => false };
  const nested: Expansion = {
    graph,
    // Merging a definition into a field of its own would never end.
    keepsName: (id) =>
      depth > DEEPEST_INLINED ||
      graph.isRecursive(id) ||
      definitionType(id).key.length > MOST_INLINED,
  };

  const definitionType = remember((id: DefinitionId) =>
    lower([lookup(id).schema], outermost),
  );

  let count = 0;
  const numberOf = remember<Schema, number>(() => count++);
  const known = new Map<string, Type>();
  const lowering: Lowering = {
    graph,
    typeOf(schemas) {
      const key = schemas.map(numberOf).join();
      depth++;
      const type = known.get(key) ?? lower(schemas, nested);
      depth--;
      known.set(key, type);
      return type;
    },
  };

  function lower(all: Schema[], expansion: Expansion): Type {
    if (all.includes(false)) return NEVER;
    const schemas = all.filter((one): one is SchemaObject => !isAnything(one));
    const last = schemas.at(-1);
    if (!last) return UNKNOWN;
    const reference = schemas.length === 1 && soleReference(last);
    if (reference) return named(reference);

    const root = start(schemas, expansion);
    const sourcesOf = ({ sources }: Alternative) =>
      sources
        .filter((id) => !expansion.keepsName(id))
        .map((id) => ({ name: named(id), type: definitionType(id) }));
    const rename = (type: Type, alternative: Alternative) =>
      alternative.names.length > 0
        ? type
        : (sourcesOf(alternative).find((one) => one.type.key === type.key)
            ?.name ?? type);

    let length = 0;
    const members = alternativesOf(root, expansion, last.at).map((one) => {
      const type = rename(alternativeType(one, lowering), one);
      length += type.key.length;
      if (length > MOST_CHARACTERS) throw tooLong(last.at);
      return { type, sources: type.form === "name" ? [] : sourcesOf(one) };
    });
    const merges = root.parts.some(({ schema }) => shapes(schema));
    return rename(
      merges && members.length > 1
        ? factor(members, (type) => rename(type, root))
        : union(members.map(({ type }) => type)),
      root,
    );
  }

  /** How many members TypeScript gives a definition's type when it intersects it with another. */
  const breadth = remember((id: DefinitionId): number => {
    const { schema, at } = lookup(id);
    return alternativesOf(start([schema], outermost), outermost, at)
      .map(({ names }) => (names[0] ? breadth(names[0]) : 1))
      .reduce((sum, members) => sum + members, 0);
  });

  function alternativesOf(
    root: Alternative,
    expansion: Expansion,
    at: Position,
  ): Alternative[] {
    const written = root.choices.find(({ conditional }) => !conditional);
    const extra = written?.branches.length ?? 0;
    const found =
      expand(
        root,
        { limit: MOST_CASES + extra, conditions: true },
        expansion,
      ) ??
      expand(
        root,
        { limit: MOST_MEMBERS + extra, conditions: false },
        expansion,
      );
    const product = ({ names }: Alternative) =>
      names.length > 1 ? names.reduce((n, id) => n * breadth(id), 1) : 1;
    if (!found || found.some((one) => product(one) > MOST_MEMBERS)) {
      throw tooWide(at);
    }
    return found;
  }

  return definitionType;
}

function alternativeType(alternative: Alternative, lowering: Lowering): Type {
  const { jsonTypes, parts, names } = alternative;
  const { graph } = lowering;
  const schemas = parts.map(({ schema }) => schema);
  const values =
    schemas.some((schema) => schema.enum) &&
    listedValues(schemas, graph.lookup);
  if (values) {
    const allowed = values.filter((one) => jsonTypes.includes(jsonTypeOf(one)));
    return union(allowed.map(literal));
  }

  const shaped = jsonTypes.map((jsonType) => {
    if (jsonType === "object") return objectType(alternative, lowering);
    return jsonType === "array" ? arrayType(alternative, lowering) : undefined;
  });
  const implied = names
    .map((id) => graph.jsonTypes(graph.lookup(id).schema))
    .reduce(narrow, JSON_TYPES);
  const says = shaped.some(Boolean) || jsonTypes.length < implied.length;
  const types = jsonTypes.map(
    (jsonType, index) => shaped[index] ?? anyOfType(jsonType, names.length > 0),
  );
  return intersection([...names.map(named), says ? union(types) : UNKNOWN]);
}

/** Beside a name, an index signature would let a misspelt field through. */
function anyOfType(jsonType: JsonType, besideName: boolean): Type {
  if (jsonType === "array") return array(UNKNOWN);
  if (jsonType !== "object" || besideName) return text(jsonType);
  return object([], { type: UNKNOWN });
}

function tooWide(at: Position): Error {
  return refusal(
    `The unions that apply here combine in more than ${MOST_MEMBERS} ways, which is too many for a type.`,
    "Move some of them into fields of their own, or give their members a constant tag.",
    at,
  );
}

function tooLong(at: Position): Error {
  return refusal(
    `Merging the schemas that apply here gives a type of more than ${MOST_CHARACTERS / 2 ** 20} MiB.`,
    'Give the nested schemas definitions of their own, and use them with a plain "$ref".',
    at,
  );
}
