import { cached, once } from "../../../model/cached.js";
import { listModules } from "../../../model/lookup.js";
import type { Model, Module } from "../../../model/model.js";
import type { DefinitionId } from "../../../model/schema.js";
import type { Field, Shape, ShapeOf } from "../../../model/shape.js";
import { createStructureFinder } from "../../../model/structures.js";
import type { ModelContext } from "../../target.js";
import { createNamer } from "../../../model/namer.js";
import { toClassNamePart, nameFields, toNamespaceName } from "../names.js";
import { printValue } from "../text.js";
import {
  ANY,
  classesIn,
  constant,
  leavesOf,
  union,
  type Class,
  type ClassField,
  type Declaration,
  type Type,
} from "./type.js";

/** The classes and aliases that stand for a model's shapes. */
export type Declarations = {
  of(id: DefinitionId): Declaration;
  /** One for each of a module's definitions, and a class for each object that is written in place. */
  in(module: Module): Declaration[];
  /** The classes that a definition's values may have. */
  classesOf(id: DefinitionId): Class[];
  /** The fields of a definition, if it is one class. */
  fieldsOf(id: DefinitionId): ClassField[] | undefined;
};

/** The module that a shape is written in, and the name that a class for it would get. */
type Place = { module: string; name: string };

const SCALARS = {
  null: { form: "None" },
  boolean: { form: "bool" },
  integer: { form: "int" },
  // With `float` alone, pydantic would turn 1 into 1.0.
  number: union([{ form: "int" }, { form: "float" }]),
  string: { form: "str" },
} as const;

/** What a cacheable result says unless its author says otherwise: that it must not be cached. */
const CACHE_HINTS = new Map([
  ["ttlMs", "0"],
  ["cacheScope", '"private"'],
]);

export function createDeclarations(
  { model, lookup }: ModelContext,
  typeName: (id: DefinitionId) => string,
): Declarations {
  const structureOf = createStructureFinder();
  const cacheable = cacheableResults(model);
  const modules = new Map(listModules(model).map((each) => [each.name, each]));
  const namespaces = [...modules.keys()].map((name) =>
    toNamespaceName(name, "types"),
  );

  const inlineIn = cached((module: string) => ({
    classes: new Map<unknown, Class>(),
    claim: createNamer({
      taken: modules.get(module)?.definitions.map(({ id }) => typeName(id)),
    }),
  }));

  const declarationOf = cached((id: DefinitionId): Declaration => {
    const { module, shape } = lookup(id);
    const place = { module, name: typeName(id) };
    const object = asObject(shape);
    if (object) return classOf(object, place, cacheable.has(id));
    const type = once(() => typeOf(shape, place, "Object"));
    return { kind: "alias", ...place, annotations: shape, type };
  });

  /** A shape as one object, if it is one. Python has no intersections, so their objects are merged. */
  function asObject(shape: Shape): ShapeOf<"object"> | undefined {
    if (shape.kind === "object") return shape;
    if (shape.kind !== "intersection") return undefined;
    const parts = shape.members.flatMap(
      (each) => asObject(resolve(each)) ?? [],
    );
    if (parts.length < shape.members.length) return undefined;
    const fields = new Map<string, Field>();
    for (const field of parts.flatMap((part) => part.fields)) {
      const earlier = fields.get(field.name);
      fields.set(field.name, {
        ...(earlier && field.shape.kind === "any" ? earlier : field),
        required: field.required || !!earlier?.required,
      });
    }
    const bases = shape.members.flatMap((each) =>
      each.kind === "reference" ? each.id : [],
    );
    return {
      ...shape,
      kind: "object",
      fields: [...fields.values()],
      patterns: [],
      bases,
    };
  }

  /**
   * The definition that a union's member repeats, apart from requiring its tag.
   * A class of the member's own would refuse that definition's instances.
   */
  function findTaggedBase(member: Shape, tag: string | undefined) {
    const [id, other] = member.bases ?? [];
    const base = id && !other ? lookup(id).shape : undefined;
    if (member.kind !== "object" || base?.kind !== "object") return undefined;
    const optional = base.fields.find((f) => f.name === tag && !f.required);
    if (!optional) return undefined;
    const fields = base.fields.map((field) =>
      field === optional ? { ...field, required: true } : field,
    );
    const tagged = structureOf({ ...base, fields });
    return tagged.number === structureOf(member).number ? id : undefined;
  }

  function resolve(shape: Shape): Shape {
    return shape.kind === "reference" ? resolve(lookup(shape.id).shape) : shape;
  }

  /** `suffix` tells a class from the alias that holds it. */
  function typeOf(shape: Shape, place: Place, suffix = ""): Type {
    const inner = (each: Shape, part: string) =>
      typeOf(each, { ...place, name: place.name + part });
    switch (shape.kind) {
      case "any":
        return ANY;
      case "none":
        return { form: "Nothing" };
      case "reference":
        return { form: "named", declaration: declarationOf(shape.id) };
      case "scalar":
        return SCALARS[shape.type];
      case "enum":
        return union(shape.values.map(constant));
      case "array":
        return { form: "list", members: [inner(shape.items, "Item")] };
      case "map":
        return { form: "dict", members: [inner(shape.values, "Value")] };
      case "tuple": {
        const members = shape.items.map((each, at) =>
          inner(each, `Item${at + 1}`),
        );
        return shape.rest.kind === "none" && shape.required === members.length
          ? { form: "tuple", members }
          : {
              form: "list",
              members: [union([...members, inner(shape.rest, "Item")])],
            };
      }
      case "union": {
        const objects = shape.members.filter((each) => asObject(each));
        const named = shape.members.map((member) =>
          findTaggedBase(member, shape.tag?.field),
        );
        const members = shape.members.map((member, at) => {
          const id = named[at];
          if (id) return typeOf({ kind: "reference", id }, place);
          const [value] = shape.tag?.values[at] ?? [];
          if (objects.length < 2 || !objects.includes(member))
            return typeOf(member, place, suffix);
          return inner(
            member,
            typeof value === "string"
              ? toClassNamePart(value)
              : `Option${at + 1}`,
          );
        });
        // Pydantic cannot choose by a tag that may be `None`.
        const isLoose = named.some((id) => id !== undefined);
        return union(members, isLoose ? undefined : shape.tag?.field);
      }
      case "object":
      case "intersection": {
        const object = asObject(shape);
        // Any one member of an intersection admits all its values.
        if (!object)
          return "members" in shape && shape.members[0]
            ? typeOf(shape.members[0], place, suffix)
            : ANY;
        const { classes, claim } = inlineIn(place.module);
        const declaration =
          classes.get(shape) ??
          classOf(object, { ...place, name: claim(place.name + suffix) });
        classes.set(shape, declaration);
        return { form: "named", declaration };
      }
    }
  }

  function classOf(
    shape: ShapeOf<"object">,
    place: Place,
    isCacheable = false,
  ): Class {
    const bases = (shape.bases ?? []).flatMap((id) => {
      const object = asObject(lookup(id).shape);
      return object ? { id, object } : [];
    });
    const merged = () =>
      bases
        .map(({ id }) => declarationOf(id))
        .filter((each) => each.kind === "class");

    /** A base's type for a field that has not changed, so that an object in it keeps its class. */
    function inheritedType({ name, shape }: Field): Type | undefined {
      const base = bases.find(({ object }) =>
        object.fields.some(
          (each) =>
            each.name === name &&
            structureOf(each.shape).number === structureOf(shape).number,
        ),
      );
      if (!base) return undefined;
      if (lookup(base.id).module !== place.module)
        declarationsIn(lookup(base.id).module);
      return fieldsOf(base.id)?.find(({ key }) => key === name)?.type;
    }

    const fields = once(() => {
      // Pydantic cannot hold a key that is no Unicode text.
      const named = shape.fields.filter(({ name }) => !/\p{Cs}/u.test(name));
      const names = nameFields(
        named.map(({ name }) => name),
        namespaces,
      );
      return named.map((field): ClassField => {
        const { name: key, required } = field;
        const name = place.name + toClassNamePart(key);
        const type =
          inheritedType(field) ?? typeOf(field.shape, { ...place, name });
        const initial = required
          ? (onlyValue(field.shape) ?? (isCacheable && cacheHint(field)))
          : findOptionalTag(field.shape);
        const {
          description,
          deprecated,
          limits,
          default: assumed,
          exactDefault,
        } = field.shape;
        return {
          name: names.get(key) ?? key,
          key,
          type,
          required,
          nullable: leavesOf(type).some(
            ({ form }) => form === "None" || form === "Any",
          ),
          ...(initial && { initial }),
          ...(description && { description }),
          ...(deprecated && { deprecated }),
          ...(limits && { limits }),
          ...(assumed !== undefined && { default: assumed }),
          ...(exactDefault && { exactDefault }),
        };
      });
    });
    const closed = shape.others?.kind === "none" && shape.patterns.length === 0;
    return {
      kind: "class",
      ...place,
      annotations: shape,
      closed,
      fields,
      merged,
    };
  }

  function onlyValue(shape: Shape): string | undefined {
    const found = resolve(shape);
    const [value = null, ...others] = found.kind === "enum" ? found.values : [];
    return typeof value === "object" || others.length > 0
      ? undefined
      : printValue(value);
  }

  /** Pydantic writes a tag as an optional constant with that default. A union may need it, so it is always sent. */
  function findOptionalTag(shape: Shape): string | undefined {
    const { default: assumed = null } = shape;
    const value = onlyValue(shape);
    return value === printValue(assumed) ? value : undefined;
  }

  function cacheHint({ name, shape }: Field): string | undefined {
    const found = resolve(shape);
    const code = CACHE_HINTS.get(name);
    const fits =
      found.kind !== "enum" ||
      found.values.map(printValue).some((each) => each === code);
    return fits ? code : undefined;
  }

  const declarationsIn: (module: string) => Declaration[] = cached(
    (module: string) => {
      const declared =
        modules.get(module)?.definitions.map(({ id }) => declarationOf(id)) ??
        [];
      const { classes } = inlineIn(module);
      // Reading a declaration adds the classes inside it, and the second loop reaches those that it adds.
      for (const each of declared)
        (each.kind === "alias" ? each.type : each.fields)();
      for (const each of classes.values()) each.fields();
      return [...declared, ...classes.values()];
    },
  );

  function classesOf(id: DefinitionId): Class[] {
    return classesIn({ form: "named", declaration: declarationOf(id) });
  }

  function fieldsOf(id: DefinitionId): ClassField[] | undefined {
    return asObject(resolve(lookup(id).shape)) && classesOf(id)[0]?.fields();
  }

  // Names are given in this order, whatever is asked for first.
  for (const name of modules.keys()) declarationsIn(name);
  return {
    of: declarationOf,
    in: ({ name }) => declarationsIn(name),
    classesOf,
    fieldsOf,
  };
}

function cacheableResults(model: Model): Set<DefinitionId> {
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
