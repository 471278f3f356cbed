import { cached } from "../../model/cached.js";
import type { DisjointType } from "../../model/json-types.js";
import { toJsonKey } from "../../model/json.js";
import {
  addRequiredModules,
  listModules,
  type Lookup,
} from "../../model/lookup.js";
import type { Definition, Model, Module } from "../../model/model.js";
import { createNamer } from "../../model/namer.js";
import type { DefinitionId, Schema } from "../../model/schema.js";
import type { Field as FieldShape, Shape, ShapeOf } from "../../model/shape.js";
import { markCycles } from "./cycles.js";
import {
  ANY,
  listStructs,
  NEVER,
  type Declaration,
  type DeclarationId,
  type Declarations,
  type Declared,
  type Docs,
  type Field,
  type JsonText,
  type Limit,
  type Member,
  type ScalarType,
  type Struct,
  type Type,
} from "./declarations.js";
import {
  findExactTag,
  getConstantType,
  listMemberShapes,
  type MemberShape,
} from "./members.js";
import { createShapeReader, listConstants } from "./shapes.js";

/** What a cacheable result says unless its author says otherwise: that it must not be cached. */
const CACHE_HINTS = new Map([
  ["ttlMs", "0"],
  ["cacheScope", '"private"'],
]);

/** Where a shape is written. */
type Place = Pick<Declared, "module" | "definition" | "path">;

/** A declaration without what all its kinds have. */
type Body<Kind = Declaration> = Kind extends Declaration
  ? Omit<Kind, keyof Declared>
  : never;

/** Turns the shapes of a model into structs, enums, unions and aliases. */
export function planDeclarations(model: Model, lookup: Lookup): Declarations {
  const reader = createShapeReader(lookup);
  const cacheable = listCacheableResults(model);
  const all = new Map<DeclarationId, Declaration>();
  const memberSchemas = new Map<string, Map<string, Schema>>();
  /** The structs whose fields are not planned yet. They wait, since a field may lead back to its struct. */
  const unfilled = new Map<Struct, ShapeOf<"object">>();
  /** Each union that has a tag, required or not. */
  let tagged: { members: Member[]; tag: string }[] = [];
  /** The type of each shape that is declared in place. Merging can put one shape in several places. */
  let inPlace = new Map<Shape, Type>();
  let claimSchemaKey = createNamer();

  /** A place with no path is the definition's own. */
  function declare(shape: Shape, place: Place, body: Body): Declaration {
    const isOwn = place.path.length === 0;
    const id = isOwn ? place.definition : `${place.module}@${all.size}`;
    const fallback = isOwn && reader.findDefault(shape);
    const resultKind =
      isOwn && model.resultKinds ? reader.findResultKind(shape) : undefined;
    const declaration = {
      id,
      ...place,
      ...readDocs(shape),
      ...(fallback && { default: fallback }),
      ...(resultKind !== undefined && { resultKind }),
      ...body,
    };
    all.set(id, declaration);
    return declaration;
  }

  function declareStruct(shape: ShapeOf<"object">, place: Place): Struct {
    const limits = listLimits(shape, ["object"]);
    const struct = declare(shape, place, {
      kind: "struct",
      fields: [],
      patterns: [],
      others: ANY,
      bases: (shape.bases ?? []).filter((id) =>
        reader.toObject(lookup(id).shape),
      ),
      ...(limits.length > 0 && { limits }),
    }) as Struct;
    unfilled.set(struct, shape);
    return struct;
  }

  const planDefinition = cached((id: DefinitionId): Declaration => {
    const { module, shape } = lookup(id);
    const place = { module, definition: id, path: [] };
    const object = reader.toObject(shape);
    if (object) return declareStruct(object, place);
    const type = planType(shape, place);
    // An enum or a union has declared itself.
    return all.get(id) ?? declare(shape, place, { kind: "alias", type });
  });

  function planType(shape: Shape, place: Place): Type {
    const inner = (each: Shape, word: string) =>
      planType(each, descend(place, word));
    const limited = (type: Type) =>
      addLimits(type, listLimits(shape, reader.listJsonTypes(shape)));
    switch (shape.kind) {
      case "any":
        return limited(ANY);
      case "none":
        return NEVER;
      case "reference":
        return limited({ kind: "reference", id: shape.id });
      case "scalar":
        return limited({ kind: shape.type });
      case "array":
        return limited({ kind: "list", items: inner(shape.items, "Item") });
      case "map":
        return limited({ kind: "map", values: inner(shape.values, "Value") });
      case "tuple":
        return limited({
          kind: "tuple",
          items: shape.items.map((each, at) => inner(each, `Item${at + 1}`)),
          required: shape.required,
          rest: inner(shape.rest, "Item"),
        });
      default: {
        const type = inPlace.get(shape) ?? planNamedType(shape, place);
        if (place.path.length > 0) inPlace.set(shape, type);
        // Each use has a reference of its own, since only some may close a cycle.
        return structuredClone(type);
      }
    }
  }

  function planNamedType(
    shape: ShapeOf<"object" | "intersection" | "union" | "enum">,
    place: Place,
  ): Type {
    if (shape.kind === "union" || shape.kind === "enum")
      return planAlternatives(shape, place);
    const object = reader.toObject(shape);
    if (object) return refer(declareStruct(object, leave(place, "Object")));
    // Any one part of an intersection admits all its values.
    const [first] = shape.kind === "intersection" ? shape.members : [];
    return first ? planType(first, place) : ANY;
  }

  /** Null and one other member make a nullable type. Only two or more others need a union. */
  function planAlternatives(
    shape: ShapeOf<"union" | "enum">,
    place: Place,
  ): Type {
    const members = listMemberShapes(shape, reader);
    const others = members.filter(
      ({ shape }) => shape.kind !== "scalar" || shape.type !== "null",
    );
    const hasNull = others.length < members.length;
    const [only, second] = others;
    if (!only) return { kind: "null" };
    if (second && place.path.length === 0)
      return planUnion(shape, members, place);
    const type = second
      ? planUnion(shape, others, place)
      : planMember(shape, only, hasNull ? placeMember(only, place) : place);
    return hasNull ? { kind: "nullable", type } : type;
  }

  /** What is written beside a union holds for each member of a type that it concerns. */
  function planMember(
    union: Shape,
    { shape }: MemberShape,
    place: Place,
  ): Type {
    if (shape.kind !== "enum") {
      const limits = listLimits(union, reader.listJsonTypes(shape));
      return addLimits(planType(shape, place), limits);
    }
    const [value = "", ...more] = listConstants(shape);
    const type = getConstantType(value) as ScalarType;
    if (more.length === 0) return { kind: "constant", type, value };
    const values = [value, ...more];
    return refer(declare(union, place, { kind: "enum", type, values }));
  }

  function planUnion(
    shape: ShapeOf<"union" | "enum">,
    shapes: MemberShape[],
    place: Place,
  ): Type {
    const tag = findExactTag(shape)?.field;
    const objectCount = shapes.filter((each) => isObject(each)).length;
    const counts = new Map<DisjointType, number>();
    for (const type of shapes.flatMap((each) =>
      reader.listJsonTypes(each.shape),
    ))
      counts.set(type, (counts.get(type) ?? 0) + 1);
    const isShared = (type: DisjointType) =>
      (counts.get(type) ?? 0) > 1 && (type !== "object" || tag === undefined);

    const members = shapes.map((each): Member => {
      const jsonTypes = reader.listJsonTypes(each.shape);
      const name = nameMember(each, objectCount);
      const isNamed =
        each.shape.kind === "enum" || (isObject(each) && objectCount > 1);
      const own = isNamed ? descend(place, name) : placeMember(each, place);
      return {
        name,
        type: planMember(shape, each, own),
        jsonTypes,
        ...(each.tagValues.length > 0 && {
          tagValues: each.tagValues.map(toJsonKey),
        }),
        ...(jsonTypes.some(isShared) && { check: embed(each, name, place) }),
      };
    });
    const anyTag = shape.kind === "union" && (tag ?? shape.optionalTag);
    if (typeof anyTag === "string") tagged.push({ members, tag: anyTag });
    // The only object of a union has the name of their place.
    const isTaken = objectCount === 1 && place.path.length > 0;
    return refer(
      declare(shape, isTaken ? descend(place, "Union") : place, {
        kind: "union",
        members,
        ...(tag !== undefined && { tag }),
      }),
    );
  }

  function isObject({ shape }: MemberShape): boolean {
    return reader.toObject(shape) !== undefined;
  }

  function nameMember(member: MemberShape, objectCount: number): string {
    const { shape, position, tagValues } = member;
    if (shape.kind === "reference") return lookup(shape.id).name;
    if (shape.kind === "scalar") return shape.type;
    if (shape.kind === "enum")
      return `${getConstantType(listConstants(shape)[0] ?? "")} constant`;
    if (!isObject(member)) return shape.kind;
    if (objectCount < 2) return "object";
    const [value] = tagValues;
    return typeof value === "string" ? value : `Option${position}`;
  }

  /** The key of a member's schema in the embedded schema of the union's module. */
  function embed(
    { shape, schema }: MemberShape,
    name: string,
    place: Place,
  ): string {
    const isBare = shape.kind === "reference" && !shape.picked;
    if (isBare && lookup(shape.id).module === place.module) return name;
    const words = [lookup(place.definition).name, ...place.path, name];
    const key = claimSchemaKey(words.join("."));
    memberSchemas.get(place.module)?.set(key, schema);
    return key;
  }

  function fillStruct(struct: Struct): Struct {
    const shape = unfilled.get(struct);
    if (!shape) return struct;
    unfilled.delete(struct);
    const { module, definition, path } = struct;
    const place = { module, definition, path };
    struct.fields = shape.fields.map((field) =>
      planField(field, struct, descend(place, field.name)),
    );
    struct.patterns = shape.patterns.map(({ pattern, shape }) => ({
      pattern,
      type: planType(shape, descend(place, "Value")),
    }));
    if (shape.others)
      struct.others = planType(shape.others, descend(place, "Value"));
    return struct;
  }

  function planField(field: FieldShape, struct: Struct, place: Place): Field {
    const { name: key, required, shape } = field;
    const constant = reader.findConstant(shape);
    const fallback = required ? undefined : reader.findDefault(shape);
    const hint = cacheable.has(struct.id) ? findCacheHint(field) : undefined;
    // Pydantic writes a tag as an optional constant that is its own default.
    const initial = required
      ? (constant ?? hint)
      : fallback === constant && constant;
    return {
      key,
      type: findInheritedType(field, struct) ?? planType(shape, place),
      required,
      nullable: reader.listJsonTypes(shape).includes("null"),
      ...readDocs(shape),
      ...(constant && { constant }),
      ...(fallback && { default: fallback }),
      ...(initial && { initial }),
    };
  }

  /** A base's type for a field of the same structure, so that what is written in place there is declared once. */
  function findInheritedType(
    { name, shape }: FieldShape,
    { bases }: Struct,
  ): Type | undefined {
    const id = bases.find((base) =>
      reader
        .toObject(lookup(base).shape)
        ?.fields.some(
          (each) =>
            each.name === name && reader.isSameStructure(each.shape, shape),
        ),
    );
    if (id === undefined) return undefined;
    const { fields } = fillStruct(planDefinition(id) as Struct);
    const type = fields.find(({ key }) => key === name)?.type ?? ANY;
    const isPlain = !["object", "union", "enum"].includes(shape.kind);
    const limits = listLimits(shape, reader.listJsonTypes(shape));
    const copy = structuredClone(type);
    if (isPlain) delete copy.limits;
    return isPlain || shape.kind === "union" ? addLimits(copy, limits) : copy;
  }

  function findCacheHint({ name, shape }: FieldShape): JsonText | undefined {
    const hint = CACHE_HINTS.get(name);
    const found = reader.resolve(shape);
    const fits =
      found.kind !== "enum" || listConstants(found).includes(hint ?? "");
    return fits ? hint : undefined;
  }

  /** A value that is built in code sends an optional tag, or its union could not tell which member it is. */
  function sendOptionalTags(module: string): void {
    for (const { members, tag } of tagged) {
      const structs = members.flatMap(({ type }) => listStructs(type, { all }));
      // The output of one module never depends on a module that builds on it.
      for (const struct of structs.filter((each) => each.module === module)) {
        const field = struct.fields.find(({ key }) => key === tag);
        const initial = field?.constant ?? field?.default;
        if (field && initial) field.initial = initial;
      }
    }
  }

  function planModule({ name, definitions }: Module): void {
    memberSchemas.set(name, new Map());
    claimSchemaKey = createNamer({ taken: definitions.map((d) => d.name) });
    [inPlace, tagged] = [new Map<Shape, Type>(), []];
    const planWhole = ({ id }: Definition) => {
      const declaration = planDefinition(id);
      if (declaration.kind === "struct") fillStruct(declaration);
    };
    definitions.forEach(planWhole);
    // The loop also reaches the structs that it adds.
    for (const struct of unfilled.keys()) fillStruct(struct);
    sendOptionalTags(name);
  }

  const modules = listModules(model);
  addRequiredModules(modules, modules).forEach(planModule);
  markCycles({ all });
  return { all, memberSchemas };
}

function refer({ id }: Declaration): Type {
  return { kind: "reference", id };
}

function descend(place: Place, word: string): Place {
  return { ...place, path: [...place.path, word] };
}

/** A definition's own place belongs to its alias or union, so what that holds goes one word further. */
function leave(place: Place, word: string): Place {
  return place.path.length === 0 ? descend(place, word) : place;
}

function placeMember({ shape }: MemberShape, place: Place): Place {
  return shape.kind === "enum" ? leave(place, "Enum") : place;
}

function readDocs({ description, deprecated }: Shape): Docs {
  return {
    ...(description !== undefined && { description }),
    ...(deprecated && { deprecated }),
  };
}

/** The limits of a shape that concern one of these types. */
function listLimits({ limits = [] }: Shape, types: DisjointType[]): Limit[] {
  const concerns = (keyword: string): DisjointType[] => {
    if (keyword === "format") return ["string", "number"];
    if (/Length$|^pattern$/.test(keyword)) return ["string"];
    if (keyword.endsWith("Items")) return ["array"];
    return [keyword.endsWith("Properties") ? "object" : "number"];
  };
  return limits
    .filter(({ keyword }) => concerns(keyword).some((t) => types.includes(t)))
    .map(({ keyword, value, exact }) => ({
      keyword,
      value: exact ?? JSON.stringify(value),
    }));
}

function addLimits(type: Type, more: Limit[]): Type {
  if (type.kind === "nullable")
    return { ...type, type: addLimits(type.type, more) };
  const limits = new Map(
    [...(type.limits ?? []), ...more].map((each) => [toJsonKey(each), each]),
  );
  return limits.size > 0 ? { ...type, limits: [...limits.values()] } : type;
}

function listCacheableResults(model: Model): Set<DefinitionId> {
  const results = listModules(model)
    .flatMap(({ methods }) => methods)
    .flatMap(({ cacheable, results }) => (cacheable ? results : []))
    .filter(({ kind }) => kind === "complete");
  return new Set(
    results.flatMap(
      ({ definition, alternatives }) => alternatives ?? definition,
    ),
  );
}
