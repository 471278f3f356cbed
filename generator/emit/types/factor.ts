import {
  intersection,
  memberKey,
  object,
  text,
  union,
  UNKNOWN,
  variants,
  type Member,
  type ObjectType,
  type Type,
} from "./type.js";

/** A member of a union, with the definitions that its branch referred to. */
export type Variant = { type: Type; sources: { name: Type; type: Type }[] };

/**
 * Undoes the repetition that comes of merging one object into every branch of
 * a union: `{ shared } & (A | B)`. `rename` may find a name for the `A | B`.
 */
export function factor(list: Variant[], rename: (type: Type) => Type): Type {
  const flat = list.flatMap(({ type, sources }) =>
    variants(type).map((variant) => ({ type: variant, sources })),
  );
  const whole = union(flat.map(({ type }) => type));
  const objects = flat.filter(
    (variant): variant is Variant & { type: ObjectType } =>
      variant.type.form === "object" &&
      (variant.type.signature?.type ?? UNKNOWN) === UNKNOWN &&
      !variant.type.signature?.prefix,
  );
  const open = objects.filter(({ type }) => type.signature).length;
  const distinct = new Set(objects.map(({ type }) => type.key)).size;
  if (distinct < 2 || (open > 0 && open < objects.length)) return whole;

  const split = objects.map(withoutSource);
  const shared = split
    .map(({ members }) => members)
    .reduce((common, members) => {
      const keys = new Set(members.map(spelling));
      return common.filter((member) => keys.has(spelling(member)));
    });
  if (shared.length === 0) return whole;

  const sharedNames = new Set(shared.map(({ name }) => name));
  const differences = split.map(({ name, members }) => {
    const own = members.filter((member) => !sharedNames.has(member.name));
    if (own.length === 0) return name ?? text("object");
    return intersection([name ?? UNKNOWN, object(own)]);
  });
  const merged = new Set<Type>(objects.map(({ type }) => type));
  return union([
    intersection([
      object(shared, objects[0]!.type.signature),
      rename(union(differences)),
    ]),
    ...flat.map(({ type }) => type).filter((type) => !merged.has(type)),
  ]);
}

function spelling(member: Member): string {
  return memberKey(member) + (member.comment ?? "");
}

/** Takes out the members of a source that the object has all of, unchanged. */
function withoutSource({ type, sources }: Variant & { type: ObjectType }): {
  name?: Type;
  members: Member[];
} {
  const keys = new Set(type.members.map(memberKey));
  for (const source of sources) {
    if (source.type.form !== "object" || source.type.signature) continue;
    const taken = new Set(source.type.members.map(memberKey));
    if (![...taken].every((key) => keys.has(key))) continue;
    const members = type.members.filter((one) => !taken.has(memberKey(one)));
    return { name: source.name, members };
  }
  return { members: type.members };
}
