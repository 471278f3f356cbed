import type { Clash } from "../../model/clashes.js";
import {
  invalidExample,
  noValueFits,
  unusedDefinition,
} from "./definitions.js";
import { reservedErrorCode, sharedErrorCode } from "./error-codes.js";
import {
  legacyRequirement,
  loneNotification,
  reservedMethod,
  undeliverableNotification,
} from "./messages.js";

import {
  identifierGrammar,
  identifierOrder,
  metaKeyGrammar,
  metaKeyNamespace,
  methodNamespace,
  reservedPrefix,
  resultKindNamespace,
} from "./names.js";
import { missingObjectType, undeclaredRequired } from "./objects.js";
import { slowPattern } from "./patterns.js";
import {
  ambiguousResults,
  halfCacheHints,
  inputRequired,
  missingResult,
} from "./results.js";
import type { Rule } from "./rule.js";
import { optionalTag, unsafeInteger } from "./values.js";

function clash(id: Clash["rule"], finds: string): Rule {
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
      "An identifier that is not a prefix of dotted labels, a slash and a name.",
    check: identifierGrammar,
  },
  "identifier-order": {
    level: "warning",
    finds:
      "A prefix such as `example.com/`, where the specification recommends `com.example/`.",
    check: identifierOrder,
  },
  "reserved-prefix": {
    level: "error",
    finds:
      "An identifier, method, result kind or `_meta` key whose second label is `modelcontextprotocol` or `mcp`. A warning for an identifier under `io.modelcontextprotocol/`.",
    check: reservedPrefix,
  },
  "meta-key-grammar": {
    level: "error",
    finds:
      "A key under `meta` that the specification does not allow in `_meta`.",
    check: metaKeyGrammar,
  },
  "core-method": clash(
    "core-method",
    "A method or notification that the core already has.",
  ),
  "core-result-kind": clash(
    "core-result-kind",
    "A result that is added to a core method under one of the core's own kinds.",
  ),
  "core-filter": clash(
    "core-filter",
    "A subscription filter with a field that the core's filter already has.",
  ),
  "shared-method": clash(
    "shared-method",
    "A method or notification that two of the inputs have.",
  ),
  "shared-result-kind": clash(
    "shared-result-kind",
    "A result kind that two of the inputs have.",
  ),
  "shared-filter": clash(
    "shared-filter",
    "A subscription filter field that two of the inputs have.",
  ),
  "shared-field": clash(
    "shared-field",
    "A field that two of the inputs add to the params of one core method, or to a tool, a resource or a prompt.",
  ),
  "reserved-method": {
    level: "error",
    finds:
      "A method of an earlier revision, such as `ping` or `initialize`. No host would mount the plugin.",
    check: reservedMethod,
  },
  "lone-notification": {
    level: "warning",
    finds:
      "A server's notification with neither a `filter` nor a place in `streams`. It cannot travel in 2026-07-28.",
    check: loneNotification,
  },
  "method-namespace": {
    level: "warning",
    finds:
      "A method or notification between client and server that does not start with the identifier, `notifications/` aside.",
    check: methodNamespace,
  },
  "result-kind-namespace": {
    level: "warning",
    finds: "A new result kind that does not start with the identifier.",
    check: resultKindNamespace,
  },
  "meta-key-namespace": {
    level: "warning",
    finds:
      "A key under `meta` that does not start with the identifier's prefix.",
    check: metaKeyNamespace,
  },
  "missing-result": {
    level: "warning",
    finds: "A request with no result definition.",
    check: missingResult,
  },
  "ambiguous-results": {
    level: "error",
    finds:
      "Two results of one method that differ neither in `resultType` nor in the constants of a field that both require.",
    check: ambiguousResults,
  },
  "half-cache-hints": {
    level: "warning",
    finds:
      "A `complete` result that has, or requires, only one of `ttlMs` and `cacheScope`.",
    check: halfCacheHints,
  },
  "input-required": {
    level: "error",
    finds:
      "An extension's method that returns `input_required`. The specification allows it on three core methods only.",
    check: inputRequired,
  },
  "legacy-requirement": {
    level: "warning",
    finds:
      "An extension that is offered on `initialize` connections, and requires one that is not.",
    check: legacyRequirement,
  },
  "undeliverable-notification": {
    level: "warning",
    finds:
      "A server's notification with no stream and no filter, in an extension whose `legacy` is false.",
    check: undeliverableNotification,
  },
  "reserved-error-code": {
    level: "error",
    finds:
      "A code under `errors` from -32768 to -32000. A warning for -32602 and -32603, and under `io.modelcontextprotocol/`.",
    check: reservedErrorCode,
  },
  "shared-error-code": {
    level: "warning",
    finds:
      "A code under `errors` that two of the inputs have, other than -32602 and -32603.",
    check: sharedErrorCode,
  },
  "no-value-fits": {
    level: "warning",
    finds:
      "A definition, a property or a listed value that can never be valid, unless it is written as `false`. Every command warns of it.",
    check: noValueFits,
  },
  "undeclared-required": {
    level: "warning",
    finds: "A name in `required` that is not among the object's `properties`.",
    check: undeclaredRequired,
  },
  "missing-object-type": {
    level: "warning",
    finds:
      '`properties` without `"type": "object"`. Messages, params, results and settings need none.',
    check: missingObjectType,
  },
  "optional-tag": {
    level: "warning",
    finds:
      "A union with two members that only an optional constant tells apart, so that a value without it fits both.",
    check: optionalTag,
  },
  "unsafe-integer": {
    level: "warning",
    finds:
      "A bound, constant, default, example or `format` such as `int64` that invites an integer past 2^53, which a peer in JavaScript refuses.",
    check: unsafeInteger,
  },
  "slow-pattern": {
    level: "warning",
    finds:
      "A pattern whose repetitions overlap, as in `(a+)+$`, so that its time can double with each character.",
    check: slowPattern,
  },
  "invalid-example": {
    level: "error",
    finds:
      "A value in `examples` that fails the schema that holds it. An example of a result may leave out `resultType`.",
    check: invalidExample,
  },
  "unused-definition": {
    level: "warning",
    finds:
      "A definition that no message, result or key of the manifest leads to.",
    check: unusedDefinition,
  },
} satisfies Record<string, Rule> & Record<Clash["rule"], Rule>;

export type RuleId = keyof typeof RULES;
