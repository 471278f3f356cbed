import { getOwn } from "../../../model/json.js";
import {
  countPrefixItems,
  listFieldSchemas,
  listItemSchemas,
  listKeywordValues,
} from "../../../model/parts.js";
import { NOWHERE } from "../../../model/position.js";
import { isAnything, type Schema } from "../../../model/schema.js";
import {
  align,
  createStep,
  joinSteps,
  listExampleObjects,
  mapBoth,
  quote,
  type Both,
  type Finding,
  type Pair,
  type Step,
} from "./finding.js";
import { findSizes, type NarrowVariant } from "./variants.js";
import type { Trial } from "./matching.js";
import { findText } from "./patterns.js";
import type { RuleId } from "../rules.js";

export function compareObjects(
  objects: Both<NarrowVariant>,
  skip: string[],
  trial: Trial,
): Step {
  const { before, after } = objects;
  const names = new Set([...before.fields.keys(), ...after.fields.keys()]);
  return joinSteps([
    ...[...names]
      .filter((name) => !skip.includes(name))
      .map((name) => compareField(objects, name)),
    compareOtherFields(objects),
    comparePatternFields(objects, trial),
    compareNames(objects),
  ]);
}

function compareField(objects: Both<NarrowVariant>, key: string): Step {
  const { before, after } = mapBoth(objects, ({ fields }) => fields.get(key));
  const schemas = mapBoth(objects, ({ parts }) =>
    // Do not report a field's change at an `additionalProperties` that allows anything.
    listFieldSchemas(parts, key).filter(
      (schema) =>
        !isAnything(schema) ||
        !listKeywordValues(parts, "additionalProperties").includes(schema),
    ),
  );
  const pair = { ...schemas, key };
  const found = (
    rule: RuleId,
    message: string,
    object: NarrowVariant,
  ): Finding => ({
    rule,
    message,
    key,
    source:
      object.parts.find(({ required }) => required?.includes(key)) ??
      object.parts.find((part) => getOwn(part.properties, key) !== undefined),
  });
  const field = `field ${quote(key)}`;

  if (before && after) {
    if (before.required === after.required) return createStep([], [pair]);
    const finding = after.required
      ? found(
          "field-made-required",
          `The ${field} is now required.`,
          objects.after,
        )
      : found(
          "field-made-optional",
          `The ${field} is now optional.`,
          objects.before,
        );
    return createStep([finding], [pair]);
  }

  const [edit, has, lacks] = after
    ? (["added", "after", "before"] as const)
    : (["removed", "before", "after"] as const);
  const closed = objects[lacks].findVariants(schemas[lacks]).length === 0;
  const report = (rule: RuleId, message: string) =>
    createStep([found(rule, message, objects[has])]);
  if ((after ?? before)?.required) {
    const message = `The required ${field} was ${edit}.`;
    const finding = found(`required-field-${edit}`, message, objects[has]);
    // If the other version forbids this name or gives it a type, each version may reject
    // values of the other.
    const wasFree = schemas[lacks].every(isAnything);
    return createStep([wasFree ? finding : { ...finding, effect: "both" }]);
  }
  // Declaring a field that allows no value forbids it, so that is not reported as an added
  // or removed field.
  if (objects[has].findVariants(schemas[has]).length === 0)
    return createStep([], [pair]);
  if (closed) {
    const where = after ? "to" : "from";
    return report(
      `closed-field-${edit}`,
      `The ${field} was ${edit} ${where} a closed object.`,
    );
  }
  const finding = found(
    `field-${edit}`,
    `The optional ${field} was ${edit}.`,
    objects[has],
  );
  return createStep(
    [after ? { ...finding, onlyAffects: { fields: [key] } } : finding],
    // If the other version is a map with typed values, the field had a schema there too, so
    // the two are compared.
    schemas[lacks].every(isAnything) ? [] : [pair],
  );
}

function compareOtherFields(objects: Both<NarrowVariant>): Step {
  const rest = ({ parts }: NarrowVariant) =>
    parts.flatMap((part) => part.additionalProperties ?? []);
  const closed = mapBoth(
    objects,
    (object) => !object.findVariants(rest(object)).length,
  );
  if (closed.before === closed.after) {
    return createStep([], [{ ...mapBoth(objects, rest), key: "*" }]);
  }
  const source = objects[closed.after ? "after" : "before"].parts.find(
    (part) => !isAnything(part.additionalProperties ?? true),
  );
  return createStep([
    closed.after
      ? {
          rule: "object-closed",
          message: "Now rejects unknown fields.",
          source,
        }
      : {
          rule: "object-opened",
          message: "Now accepts unknown fields.",
          source,
        },
  ]);
}

function comparePatternFields(
  objects: Both<NarrowVariant>,
  trial: Trial,
): Step {
  const patterns = mapBoth(objects, ({ parts }) => [
    ...new Set(
      listKeywordValues(parts, "patternProperties").flatMap(Object.keys),
    ),
  ]);
  const { removed, added, kept } = align(patterns);
  const createPair = (pattern: string): Pair => ({
    key: "*",
    ...mapBoth(objects, ({ parts }) =>
      parts.flatMap(
        (part) =>
          getOwn(part.patternProperties, pattern) ??
          part.additionalProperties ??
          [],
      ),
    ),
  });
  // A name that two patterns match avoids `additionalProperties` through either of them.
  // Comparing one pattern at a time does not show that.
  const overlapsAnother = (pattern: string) =>
    [...patterns.before, ...patterns.after].some(
      (other) =>
        other !== pattern && findText({ all: [pattern, other] }) !== "none",
    );
  const findings = [...removed, ...added].map((pattern): Finding => {
    const edit = added.includes(pattern) ? "added" : "removed";
    const pair = createPair(pattern);
    const onlyLoosens =
      trial(createStep([], [pair])).loosens &&
      (pair.after.every(isAnything) || !overlapsAnother(pattern));
    const name = findText({ all: [pattern] });
    return {
      rule: onlyLoosens ? "constraint-loosened" : "unclassified",
      message: `The schema for fields that match ${quote(pattern)} was ${edit}.`,
      examples: typeof name === "string" ? [] : listExampleObjects(name.text),
    };
  });
  return createStep(
    findings,
    kept.map(({ after }) => createPair(after)),
  );
}

const NAME: Schema = { at: NOWHERE, type: ["string"] };

function compareNames(objects: Both<NarrowVariant>): Step {
  const names = mapBoth(objects, ({ parts }) => [
    NAME,
    ...parts.flatMap((part) => part.propertyNames ?? []),
  ]);
  return createStep([], [{ ...names, key: "(names)" }]);
}

export function compareArrays(arrays: Both<NarrowVariant>): Step {
  const prefix = countPrefixItems([
    ...arrays.before.parts,
    ...arrays.after.parts,
  ]);
  const pairs = Array.from({ length: prefix + 1 }, (_, index): Pair => ({
    key: index < prefix ? String(index) : "*",
    ...mapBoth(arrays, ({ parts }) => listItemSchemas(parts, index)),
  }));
  // Items beyond the end of either array show as a change in its length.
  const end = Math.min(
    findSizes(arrays.before).most,
    findSizes(arrays.after).most,
  );
  return createStep([], pairs.slice(0, end));
}
