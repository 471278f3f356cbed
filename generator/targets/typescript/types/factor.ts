import {
  intersection,
  toFieldKey,
  NEVER,
  object,
  text,
  union,
  UNKNOWN,
  listUnionMembers,
  type TypeField,
  type ObjectType,
  type Type,
} from "./type.js";

/** A type longer than this is written once, even if only some members require its field. */
const MOST_REPEATED = 200;

/** A definition that was merged into a shape, and its type. */
export type Base = { name: Type; type: Type };

/** An object in a union, as a name and the fields that it adds to that. */
type Member = { name?: Type; members: TypeField[] };

/**
 * Undoes the repetition that comes of merging one object into every member of
 * a union: `{ shared } & (A | B)`. The `A | B` may be one of the union's own bases.
 */
export function factor(
  merged: { type: Type; bases: Base[] }[],
  unionBases: Base[],
): Type {
  const whole = union(merged.map(({ type }) => type));
  const objects = listUnionMembers(whole).filter(isPlainObject);
  const signatures = new Set(objects.map((type) => type.signature?.type));
  if (objects.length < 2 || signatures.size > 1) return whole;

  const objectMembers = merged.flatMap(({ type, bases }) =>
    listUnionMembers(type)
      .filter(isPlainObject)
      .map((member) => removeBase(member, bases)),
  );
  const shared = findSharedFields(objectMembers);
  const differences = objectMembers.map((each) => subtractShared(each, shared));
  // `object` stands for a member that adds nothing. Only a required field keeps arrays out of it.
  const usable = differences.includes(undefined)
    ? [...shared.values()].some(({ required }) => required)
    : shared.size > 0;
  if (!usable) return whole;

  const rest = union(differences.map((type) => type ?? text("object")));
  return union([
    intersection([
      object([...shared.values()], objects[0]?.signature),
      unionBases.find(({ type }) => type.key === rest.key)?.name ?? rest,
    ]),
    ...listUnionMembers(whole).filter((type) => !isPlainObject(type)),
  ]);
}

/** An object whose other keys, if it has any, put no demand on its fields. */
function isPlainObject(type: Type): type is ObjectType {
  if (type.form !== "object") return false;
  const { signature } = type;
  return !signature || (signature.type === UNKNOWN && !signature.prefix);
}

/** Takes out the fields of a base that the object has all of, unchanged. */
function removeBase({ members }: ObjectType, bases: Base[]): Member {
  for (const { name, type } of bases) {
    if (type.form !== "object" || type.signature) continue;
    const taken = new Set(type.members.map(toFieldKey));
    const rest = members.filter((member) => !taken.has(toFieldKey(member)));
    if (rest.length + taken.size === members.length) {
      return { name, members: rest };
    }
  }
  return { members };
}

function findSharedFields(objectMembers: Member[]): Map<string, TypeField> {
  const byName = new Map<string, TypeField[]>();
  for (const member of objectMembers.flatMap(({ members }) => members)) {
    const versions = byName.get(member.name) ?? [];
    versions.push(member);
    byName.set(member.name, versions);
  }
  const shared = new Map<string, TypeField>();
  for (const [name, versions] of byName) {
    const present = versions.filter(({ type }) => type !== NEVER);
    const [first] = present;
    if (!first || versions.length < objectMembers.length) continue;
    const { type, comment, required } = first;
    if (present.some((m) => m.type.key !== type.key || m.comment !== comment)) {
      continue;
    }
    if (versions.every((m) => m.type !== NEVER && m.required === required)) {
      shared.set(name, first);
    } else if (type.key.length > MOST_REPEATED) {
      shared.set(name, { ...first, required: false });
    }
  }
  return shared;
}

/** What a member adds to the shared fields, if anything. */
function subtractShared(
  { name, members }: Member,
  shared: Map<string, TypeField>,
): Type | undefined {
  const own = members.flatMap((member) => {
    const common = shared.get(member.name);
    if (!common || member.type === NEVER) return [member];
    if (member.required === common.required) return [];
    return [{ name: member.name, type: UNKNOWN, required: true }];
  });
  return own.length > 0 ? intersection([name ?? UNKNOWN, object(own)]) : name;
}
