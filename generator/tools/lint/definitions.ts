import { isJsonObject } from "../../model/json.js";
import { findUsedDefinitions } from "../../model/lookup.js";
import type { Definition } from "../../model/model.js";
import {
  listDescendants,
  findSoleReference,
  type DefinitionId,
} from "../../model/schema.js";
import { evaluate } from "../../values/evaluate.js";
import { describeIssues } from "../../values/issues.js";
import {
  quote,
  listOwnResults,
  type RuleFinding,
  type Subject,
} from "./rule.js";

export function findInvalidExamples({
  module,
  lookup,
}: Subject): RuleFinding[] {
  const kinds = new Map(
    listOwnResults(module).flatMap(({ kind, definition, alternatives = [] }) =>
      [definition, ...alternatives].map((id) => [id, kind]),
    ),
  );
  return module.definitions.flatMap(({ id, name, schema: root }) =>
    listDescendants(root).flatMap((schema) =>
      (schema.examples ?? []).flatMap((example, index) => {
        // The model requires a result's kind even where its author did not.
        const resultType = schema === root && kinds.get(id);
        const value =
          resultType && isJsonObject(example)
            ? { resultType, ...example }
            : example;
        const { valid, doubtful, issues } = evaluate([schema], value, lookup);
        if (valid || doubtful) return [];
        return {
          at: schema.at,
          message: `Example ${index + 1} ${schema === root ? "of" : "of a schema in"} ${quote(name)} is invalid: ${describeIssues(issues)}.`,
          fix: "Correct the example, or the schema.",
        };
      }),
    ),
  );
}

/**
 * Analysis has already warned of these, since it drops from the model a value
 * that can never be valid.
 */
export function findUnsatisfiableSchemas({ warnings }: Subject): RuleFinding[] {
  return warnings.flatMap(({ rule, at, message, fix = "" }) =>
    rule === "no-value-fits" && at ? { at, message, fix } : [],
  );
}

export function findUnusedDefinitions({
  module,
  lookup,
}: Subject): RuleFinding[] {
  if (module.kind !== "extension") return [];
  const used = findUsedDefinitions(module, lookup);
  return module.definitions
    .filter(({ id, origin }) => origin === "declared" && !used.has(id))
    .filter((definition) => !describesProtocol(definition, used))
    .map(({ name, at }) => ({
      at,
      message: `Nothing in the extension uses ${quote(name)}.`,
      fix: "Refer to it from a message or the manifest, or remove it.",
    }));
}

/**
 * Responses and unions of messages count as used. Inference reads them by name,
 * so nothing refers to them.
 */
function describesProtocol(
  { name, schema }: Definition,
  used: Set<DefinitionId>,
): boolean {
  if (name.endsWith("ResultResponse")) return true;
  if (!/(?:Request|Notification|Result)$/.test(name)) return false;
  const members = (typeof schema === "object" &&
    (schema.anyOf ?? schema.oneOf)) || [schema];
  return members.every((member) => used.has(findSoleReference(member) ?? ""));
}
