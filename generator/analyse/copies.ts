import type { Report } from "../diagnostics/report.js";
import type { Source } from "../load/source.js";
import { toObject } from "../model/json.js";
import type { Definition, Module } from "../model/model.js";
import { parseCopyMark } from "../text/copy-mark.js";
import { isSameSchema, type Tolerance } from "../model/equality.js";
import { listDescendants, type DefinitionId } from "../model/schema.js";
import type { Definitions } from "./definitions.js";

/** How a copy of a published core may differ from the core in use. */
const AS_PUBLISHED: Tolerance = {
  // Here the built-in core accepts `null` or fractions that the published one does not.
  looseNumbersAndNull: ["core#JSONValue", "core#ElicitResult"],
  // The published results do not give `resultType` a constant value.
  unsaidConstant: "resultType",
};

/** Drops an extension's copies of core definitions, and points their users at the core. */
export function dropCoreCopies(definitions: Definitions): void {
  const { own, core, coreCopies, lookup } = definitions;
  const originals = new Map<DefinitionId, DefinitionId>();
  for (const { id, name, schema, at } of own.values()) {
    const original = core.get(name);
    if (
      original &&
      isSameSchema(schema, { at, $ref: original.id }, lookup, AS_PUBLISHED)
    ) {
      originals.set(id, original.id);
      coreCopies.set(name, original);
    }
  }
  replaceCopies(definitions, originals);
}

/**
 * A schema that `--json-schema` wrote holds a marked copy of each definition
 * that it takes from the core or a required input. This drops those whose
 * original is at hand, so that the schema reads as its source did.
 */
export function dropMarkedCopies(
  source: Source,
  definitions: Definitions,
  required: Module[],
  report: Report,
): void {
  const { own, core, lookup } = definitions;
  const originals = new Map<DefinitionId, DefinitionId>();
  for (const { value } of source.documents) {
    for (const [key, entry] of Object.entries(
      toObject(toObject(value)["$defs"]),
    )) {
      const mark = parseCopyMark(toObject(entry)["$comment"]);
      const copy = own.get(key);
      if (!mark || !copy) continue;
      const original =
        mark.input === "core"
          ? core.get(mark.name)
          : required
              .find(({ id, name }) => (id ?? name) === mark.input)
              ?.definitions.find(({ name }) => name === mark.name);
      if (!original) continue;
      originals.set(copy.id, original.id);
    }
  }
  const copies = [...originals].map(
    ([id, to]) => [lookup(id), lookup(to)] as const,
  );
  // Each copy is then compared on its own, and one difference gives one warning.
  redirect(
    copies.map(([copy]) => copy),
    originals,
  );
  for (const [copy, original] of copies) {
    if (isSameSchema(copy.schema, original.schema, lookup)) continue;
    report.warn(
      copy.at,
      `${JSON.stringify(copy.name)} is marked as a copy, but differs from the ${original.name} of ${original.module}, which is used in its place.`,
      'To keep this one, remove its "$comment".',
    );
  }
  replaceCopies(definitions, originals);
}

function replaceCopies(
  { own, lookup }: Definitions,
  originals: Map<DefinitionId, DefinitionId>,
): void {
  for (const id of originals.keys()) own.delete(lookup(id).name);
  redirect([...own.values()], originals);
}

function redirect(
  users: Definition[],
  originals: Map<DefinitionId, DefinitionId>,
): void {
  for (const { schema } of users) {
    for (const part of listDescendants(schema)) {
      const original = part.$ref && originals.get(part.$ref);
      if (original) part.$ref = original;
    }
  }
}
