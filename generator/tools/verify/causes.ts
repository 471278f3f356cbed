import {
  getOwn,
  isWithin,
  splitPointer,
  toJsonKey,
  type JsonValue,
} from "../../model/json.js";
import type { Lookup } from "../../model/lookup.js";
import type { Definition } from "../../model/model.js";
import {
  collectFields,
  hasField,
  listKeywordValues,
  listPossibleParts,
} from "../../model/parts.js";
import { evaluate } from "../../values/evaluate.js";
import { listSites, type Site } from "../../values/sites.js";
import type { Answer, Ask } from "./adapter.js";
import { listDifferences, type Disagreement } from "./disagreements.js";

/** Where a disagreement comes from, with the part of its value that shows it. */
export type Cause = {
  definition: Definition;
  /** Into a value of the definition, with `*` for any item or key. */
  pointer: string;
  example: JsonValue;
};

/**
 * One fault in a shared type shows in every definition that holds or extends it.
 * The cause is the innermost of them in which the SDK shows the same fault, or
 * which declares the field and has no type of its own in the SDK.
 * Undefined if the SDK only filled in the schema's default.
 */
export async function findCause(
  root: Definition,
  disagreement: Disagreement,
  lookup: Lookup,
  ask: Ask,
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
  if (!holder || fillsDefault(holder, disagreement, lookup)) return undefined;
  const pattern = holder.pattern + pointer.slice(holder.pointer.length);

  for (const site of sites.reverse()) {
    const rest = pointer.slice(site.pointer.length);
    const [key] = splitPointer(rest);
    for (const definition of suspects(site, key, lookup)) {
      if (definition.module !== root.module) continue;
      if (definition.origin !== "declared") continue;
      const answer = await ask(definition, site.value);
      const isCause =
        answer === "unknown"
          ? key !== undefined &&
            (disagreement.added === undefined ||
              hasField(definition.schema, key, lookup))
          : shows(kind, answer, definition, site.value, rest, lookup);
      if (!isCause) continue;
      const within = rest && pattern.slice(site.pattern.length);
      return { definition, pointer: within, example: site.value };
    }
  }
  return { definition: root, pointer: pattern, example: value };
}

/** The bases that declare the field, and then the value's own definitions, the most particular first. */
function suspects(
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

function fillsDefault(
  holder: Site,
  { added, pointer }: Disagreement,
  lookup: Lookup,
): boolean {
  if (added === undefined) return false;
  const key = splitPointer(pointer).at(-1) ?? "";
  const schemas = holder.parts.flatMap(
    (part) => getOwn(part.properties, key) ?? [],
  );
  return listKeywordValues(listPossibleParts(schemas, lookup), "default").some(
    (value) => toJsonKey(value) === toJsonKey(added),
  );
}
