import type { Clash } from "../../model/clashes.js";
import { checkScenarios } from "../scenario-rules.js";
import {
  findInvalidExamples,
  findMissingObjectTypes,
  findUndeclaredRequired,
  findUnsatisfiableSchemas,
  findUnusedDefinitions,
} from "./definitions.js";
import { findReservedErrorCodes, findSharedErrorCodes } from "./error-codes.js";
import {
  checkLegacyRequirement,
  checkLoneNotifications,
  findReservedMethods,
  findUndeliverableNotifications,
} from "./messages.js";
import {
  checkIdentifierGrammar,
  checkIdentifierOrder,
  checkMetaKeyGrammar,
  checkMetaKeyNamespace,
  checkMethodNamespace,
  findReservedPrefixes,
  checkResultKindNamespace,
} from "./names.js";
import {
  findAmbiguousResults,
  findHalfCacheHints,
  findInputRequired,
  findMissingResults,
} from "./results.js";
import type { Rule, RuleFinding } from "./rule.js";
import {
  findOptionalTags,
  findSlowPatterns,
  findUnsafeIntegers,
} from "./values.js";

function defineClashRule(id: Clash["rule"], finds: string): Rule {
  return {
    level: "error",
    finds,
    check: ({ clashes }) => clashes.filter(({ rule }) => rule === id),
  };
}

/** Every rule, by its id. Users list the ids in their scripts, so none ever changes. */
export const RULES = {
  "identifier-grammar": {
    level: "error",
    finds:
      'An identifier that is not a prefix of dotted labels, a slash and a name. A warning for more slashes under `legacy: "experimental"`.',
    check: checkIdentifierGrammar,
  },
  "identifier-order": {
    level: "warning",
    finds:
      "A prefix such as `example.com/`, where the specification recommends `com.example/`.",
    check: checkIdentifierOrder,
  },
  "reserved-prefix": {
    level: "error",
    finds:
      "An identifier, method, result kind or `_meta` key whose second label is `modelcontextprotocol` or `mcp`. A warning for an identifier under `io.modelcontextprotocol/`.",
    check: findReservedPrefixes,
  },
  "meta-key-grammar": {
    level: "error",
    finds:
      "A key under `meta` that the specification does not allow in `_meta`.",
    check: checkMetaKeyGrammar,
  },
  "core-method": defineClashRule(
    "core-method",
    "A method or notification that the core already has.",
  ),
  "core-result-kind": defineClashRule(
    "core-result-kind",
    "A result that is added to a core method under one of the core's own kinds.",
  ),
  "core-filter": defineClashRule(
    "core-filter",
    "A subscription filter with a field that the core's filter already has.",
  ),
  "shared-method": defineClashRule(
    "shared-method",
    "A method, notification or input request that two of the inputs have. A warning for the first two, since the request's declaration chooses.",
  ),
  "shared-result-kind": defineClashRule(
    "shared-result-kind",
    "A result kind that two of the inputs have, unless it is that of a method that both define.",
  ),
  "shared-filter": defineClashRule(
    "shared-filter",
    "A subscription filter field that two of the inputs have.",
  ),
  "shared-field": defineClashRule(
    "shared-field",
    "A field that two of the inputs add to the params of one core method, or to a tool, a resource or a prompt.",
  ),
  "reserved-method": {
    level: "error",
    finds:
      "A method of an earlier revision, such as `ping` or `initialize`. No host would mount the plugin.",
    check: findReservedMethods,
  },
  "lone-notification": {
    level: "warning",
    finds:
      "A server's notification with neither a `filter` nor a place in `streams`. It cannot travel in 2026-07-28.",
    check: checkLoneNotifications,
  },
  "method-namespace": {
    level: "warning",
    finds:
      "A method or notification between client and server that does not start with the identifier, `notifications/` aside.",
    check: checkMethodNamespace,
  },
  "result-kind-namespace": {
    level: "warning",
    finds: "A new result kind that does not start with the identifier.",
    check: checkResultKindNamespace,
  },
  "meta-key-namespace": {
    level: "warning",
    finds:
      "A key under `meta` that does not start with the identifier's prefix.",
    check: checkMetaKeyNamespace,
  },
  "missing-result": {
    level: "warning",
    finds: "A request with no result definition.",
    check: findMissingResults,
  },
  "ambiguous-results": {
    level: "error",
    finds:
      "Two results of one method that differ neither in `resultType` nor in the constants of a field that both require.",
    check: findAmbiguousResults,
  },
  "half-cache-hints": {
    level: "warning",
    finds:
      "A `complete` result that has, or requires, only one of `ttlMs` and `cacheScope`.",
    check: findHalfCacheHints,
  },
  "input-required": {
    level: "error",
    finds:
      "An extension's method that returns `input_required`. The specification allows it on three core methods only.",
    check: findInputRequired,
  },
  "legacy-requirement": {
    level: "warning",
    finds:
      "An extension that is offered on `initialize` connections, and requires one that is not.",
    check: checkLegacyRequirement,
  },
  "undeliverable-notification": {
    level: "warning",
    finds:
      "A server's notification with no stream and no filter, in an extension whose `legacy` is false.",
    check: findUndeliverableNotifications,
  },
  "reserved-error-code": {
    level: "error",
    finds:
      "A code under `errors` from -32768 to -32000. A warning for -32602 and -32603, and under `io.modelcontextprotocol/`.",
    check: findReservedErrorCodes,
  },
  "shared-error-code": {
    level: "warning",
    finds:
      "A code under `errors` that two of the inputs have, other than -32602 and -32603.",
    check: findSharedErrorCodes,
  },
  "no-value-fits": {
    level: "warning",
    finds:
      "A definition, a property or a listed value that can never be valid, unless it is written as `false`. Every command warns of it.",
    check: findUnsatisfiableSchemas,
  },
  "undeclared-required": {
    level: "warning",
    finds: "A name in `required` that is not among the object's `properties`.",
    check: findUndeclaredRequired,
  },
  "missing-object-type": {
    level: "warning",
    finds:
      '`properties` without `"type": "object"`. Messages, params, results and settings need none.',
    check: findMissingObjectTypes,
  },
  "optional-tag": {
    level: "warning",
    finds:
      "A union with two members that only an optional constant tells apart, so that a value without it fits both.",
    check: findOptionalTags,
  },
  "unsafe-integer": {
    level: "warning",
    finds:
      "A bound, constant, default, example or `format` such as `int64` that invites an integer past 2^53, which a peer in JavaScript refuses.",
    check: findUnsafeIntegers,
  },
  "slow-pattern": {
    level: "warning",
    finds:
      "A pattern whose repetitions overlap, as in `(a+)+$`, so that its time can double with each character.",
    check: findSlowPatterns,
  },
  "invalid-example": {
    level: "error",
    finds:
      "A value in `examples` that fails the schema that holds it. An example of a result may leave out `resultType`.",
    check: findInvalidExamples,
  },
  "invalid-scenario": {
    level: "error",
    finds:
      "A step of a [scenario](scenarios.md) that contradicts the schemas, or uses a name that nothing defines.",
    check: ({ model, module, lookup }): RuleFinding[] =>
      checkScenarios(model, module, lookup),
  },
  "unused-definition": {
    level: "warning",
    finds:
      "A definition that no message, result or key of the manifest leads to.",
    check: findUnusedDefinitions,
  },
} satisfies Record<string, Rule> & Record<Clash["rule"], Rule>;

export type RuleId = keyof typeof RULES;
