import {
  getOwn,
  isWithin,
  splitPointer,
  toJsonKey,
  type JsonValue,
} from "../../model/json.js";
import type { Lookup } from "../../model/lookup.js";
import type { Definition } from "../../model/model.js";
import { findConstants } from "../../model/facts.js";
import {
  collectFields,
  hasField,
  listKeywordValues,
  listMembers,
  listPossibleParts,
} from "../../model/parts.js";
import { findSoleReference } from "../../model/schema.js";
import { evaluate } from "../../values/evaluate.js";
import { listSites, type Site } from "../../values/sites.js";
import type { Answer, Ask } from "./adapter.js";
import { listDifferences, type Disagreement } from "./disagreements.js";

// A mistake in one of the SDK's types shows in every type that holds or extends it.
// This file traces a disagreement back to that type, by asking the SDK about the
// parts of the value.

/** A place in the values of a definition. The pointer has `*` for any item or key. */
export type Place = { definition: Definition; pointer: string };

/** The place in one of the SDK's types that a disagreement comes from. */
export type Cause = Place & {
  /** The part of the value that shows it. */
  example: JsonValue;
  /** The pointer into that example, with its real keys. */
  path: string;
  /** Where the schema declares that place, if it does so in a definition for which the SDK has no type. */
  writtenIn: Place | undefined;
};

type Tracing = { lookup: Lookup; ask: Ask };

/**
 * Finds the innermost of the SDK's types that shows the same disagreement. Gives
 * nothing if the SDK only filled in a value that the schema implies.
 */
export async function findCause(
  root: Definition,
  disagreement: Disagreement,
  { lookup, ask }: Tracing,
): Promise<Cause | undefined> {
  const { kind, value, pointer } = disagreement;
  // A value that is rejected may hold the reason in a field that it must have.
  const sites = listSites(
    [root.schema],
    value,
    lookup,
    (place) =>
      isWithin(pointer, place) ||
      (kind === "rejects-valid" && isWithin(place, pointer)),
  );
  const holder = sites.findLast((site) => isWithin(pointer, site.pointer));
  if (!holder || addsImpliedValue(holder, disagreement, lookup))
    return undefined;
  const pattern = holder.pattern + pointer.slice(holder.pointer.length);

  let writtenIn: Place | undefined;
  for (const site of sites.reverse()) {
    const rest = pointer.slice(site.pointer.length);
    const [key] = splitPointer(rest);
    for (const definition of listSuspects(site, key, lookup)) {
      if (definition.module !== root.module) continue;
      if (definition.origin !== "declared") continue;
      const place = {
        definition,
        pointer: rest && pattern.slice(site.pattern.length),
      };
      const answer = await ask(definition, site.value);
      if (answer === "unknown") {
        const declaresField =
          key !== undefined &&
          (disagreement.added === undefined ||
            hasField(definition.schema, key, lookup));
        if (declaresField) writtenIn ??= place;
      } else if (shows(kind, answer, definition, site.value, rest, lookup)) {
        return { ...place, example: site.value, path: rest, writtenIn };
      }
    }
  }
  return {
    definition: root,
    pointer: pattern,
    example: value,
    path: pointer,
    writtenIn,
  };
}

/** The bases that declare the field, and then the value's own definitions, the most particular first. */
function listSuspects(
  { parts, definitions }: Site,
  key: string | undefined,
  lookup: Lookup,
): Definition[] {
  const bases = listKeywordValues(parts, "$ref").filter(
    (id) =>
      key !== undefined &&
      !definitions.includes(id) &&
      collectFields(lookup(id).schema, lookup).has(key),
  );
  return [...bases, ...definitions.toReversed()].map(lookup);
}

function shows(
  kind: Disagreement["kind"],
  answer: Exclude<Answer, "unknown">,
  { schema }: Definition,
  value: JsonValue,
  pointer: string,
  lookup: Lookup,
): boolean {
  const { valid } = evaluate([schema], value, lookup);
  if (answer === "rejected") return kind === "rejects-valid" && valid;
  if (!valid) return kind === "accepts-invalid";
  return (
    kind === "changes-value" &&
    listDifferences(value, answer.accepted).some(
      (one) => one.pointer === pointer,
    )
  );
}

/** Whether the SDK filled in a field's `default`, or an optional tag such as `mode: "form"`. Neither changes what the value means. */
function addsImpliedValue(
  holder: Site,
  { added, pointer }: Disagreement,
  lookup: Lookup,
): boolean {
  if (added === undefined) return false;
  const key = splitPointer(pointer).at(-1) ?? "";
  const schemas = holder.parts.flatMap(
    (part) => getOwn(part.properties, key) ?? [],
  );
  const [tag, other] = findConstants(schemas, lookup) ?? [];
  return [
    ...listKeywordValues(listPossibleParts(schemas, lookup), "default"),
    ...(typeof tag === "string" && other === undefined ? [tag] : []),
  ].some((value) => toJsonKey(value) === toJsonKey(added));
}

/**
 * An SDK may accept an invalid value of a union only because it takes the value
 * for another member, whose tag it does not check. If so, this finds the place in
 * that member which let the value through.
 */
export async function findLenientMember(
  { definition: root, path, example }: Cause,
  tracing: Tracing,
): Promise<Place | undefined> {
  const { lookup, ask } = tracing;
  const sites = listSites([root.schema], example, lookup, (place) =>
    isWithin(path, place),
  );
  for (const site of sites) {
    const { parts, value } = site;
    const ids = parts.flatMap(listMembers).map(findSoleReference);
    for (const member of ids.filter((id) => id !== undefined).map(lookup)) {
      if (member.module !== root.module) continue;
      const { issues } = evaluate([member.schema], value, lookup);
      if (issues.length === 0) continue;
      if (typeof (await ask(member, value)) === "string") continue;
      const kind = "accepts-invalid";
      const wrongTag = issues.find(({ keyword }) => keyword === "enum");
      const pointer = wrongTag?.pointer ?? path.slice(site.pointer.length);
      return findCause(member, { kind, value, pointer, detail: "" }, tracing);
    }
  }
  return undefined;
}
