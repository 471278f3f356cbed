import { didYouMean } from "../diagnostics/suggest.js";
import {
  extendPointer,
  getOwn,
  isJsonObject,
  listChildren,
  type JsonValue,
} from "../model/json.js";
import {
  addRequiredModules,
  filterBySender,
  listModules,
  type Lookup,
} from "../model/lookup.js";
import type {
  DeclaredError,
  Method,
  Model,
  Module,
  Notification,
  Result,
} from "../model/model.js";
import {
  listDeclaredNames,
  listFieldSchemas,
  listItemSchemas,
  listPossibleParts,
} from "../model/parts.js";
import { isAnything, type DefinitionId, type Schema } from "../model/schema.js";
import { evaluateStandard } from "../values/evaluate.js";
import { findCauses, type Issue } from "../values/issues.js";

// What the words of an exchange mean, for a step of a scenario and for an answer of a mock.

export const LISTEN = "subscriptions/listen";

export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;
export const HEADER_MISMATCH = -32020;
export const MISSING_CAPABILITY = -32021;

export type NamedError = Omit<DeclaredError, "at">;

/** Any handler may fail with these. */
export const HANDLER_ERRORS: NamedError[] = [
  { name: "InvalidParams", code: INVALID_PARAMS },
  { name: "InternalError", code: INTERNAL_ERROR },
];

/** A server gives these before or after a handler runs. */
const PROTOCOL_ERRORS: NamedError[] = [
  { name: "MethodNotFound", code: METHOD_NOT_FOUND },
  { name: "HeaderMismatch", code: HEADER_MISMATCH },
  { name: "MissingRequiredClientCapability", code: MISSING_CAPABILITY },
  { name: "UnsupportedProtocolVersion", code: -32022 },
];

/** What the scenarios of one extension can name. Its own entries come first, since two extensions may use one name. */
export type Vocabulary = {
  /** The extension and those that it requires. */
  modules: Module[];
  methods: Method[];
  clientNotifications: Notification[];
  serverNotifications: Notification[];
  errors: NamedError[];
};

export function createVocabulary(model: Model, module: Module): Vocabulary {
  const modules = addRequiredModules([module], model.modules).reverse();
  const all = [...modules, model.core];
  const notifications = all.flatMap((each) => each.notifications);
  return {
    modules,
    methods: all.flatMap(({ methods }) => filterBySender(methods, "client")),
    clientNotifications: filterBySender(notifications, "client"),
    serverNotifications: filterBySender(notifications, "server"),
    errors: [
      ...modules.flatMap(({ errors }) => errors),
      ...HANDLER_ERRORS,
      ...PROTOCOL_ERRORS,
    ],
  };
}

/** The method's own results, and those that extensions add to it. */
export function listResults(
  modules: Module[],
  { method, results }: Method,
): Result[] {
  const added = modules
    .flatMap((module) => module.extends)
    .filter((addition) => addition.method === method);
  return [...results, ...added.flatMap((addition) => addition.results)];
}

/** The definitions of a message's params, and of the fields that extensions add to them. */
export function listParamsDefinitions(
  modules: Module[],
  { method, params }: Pick<Notification, "method" | "params">,
): DefinitionId[] {
  const added = modules
    .flatMap((module) => module.extends)
    .flatMap((addition) =>
      addition.method === method ? (addition.params?.definition ?? []) : [],
    );
  return [...(params ? [params] : []), ...added];
}

export type PartChecking = {
  model: Model;
  lookup: Lookup;
  /** Whether a value stands for one that is not known yet. */
  isUnknown?: (value: JsonValue) => boolean;
};

/**
 * Why no value of these definitions has the given fields, as a clause. The evaluator cannot say that, since
 * the fields that are left out may choose a union's member. So a field passes if any schema that may apply allows it.
 */
export function findPartIssue(
  ids: DefinitionId[],
  part: JsonValue,
  { model, lookup, isUnknown = () => false }: PartChecking,
): string | undefined {
  const metaKeys = listModules(model).flatMap(({ meta }) => meta);

  function visit(
    schemas: Schema[],
    value: JsonValue,
    pointer: string,
  ): string | undefined {
    if (isUnknown(value)) return undefined;
    const isScalar = typeof value !== "object" || value === null;
    const issues = schemas.map((schema) =>
      findCauses(evaluateStandard([schema], value, lookup).issues).find(
        (issue) => isScalar || isOfType(issue),
      ),
    );
    if (issues[0] && issues.every(Boolean))
      return `${pointer || "it"} ${issues[0].message}`;

    const parts = listPossibleParts(schemas, lookup);
    const names = listDeclaredNames(parts);
    for (const [key, inner] of listChildren(value)) {
      const place = extendPointer(pointer, key);
      let issue: string | undefined;
      if (typeof key === "number") {
        issue = visit(listItemSchemas(parts, key), inner, place);
      } else if (key === "_meta" && isJsonObject(inner)) {
        issue = Object.entries(inner)
          .map(([name, entry]) => {
            const declared = metaKeys
              .filter((meta) => meta.key === name)
              .map(({ definition }) => lookup(definition).schema);
            return visit(declared, entry, extendPointer(place, name));
          })
          .find(Boolean);
      } else {
        // A base that takes any other field says nothing about one that another part declares.
        const declaring = parts.filter(
          (each) => getOwn(each.properties, key) !== undefined,
        );
        const applying = listFieldSchemas(
          declaring.length > 0 ? declaring : parts,
          key,
        );
        // Most objects take any field, but one that the schema does not know is more likely a slip.
        // Deeper down or with a placeholder it may be there on purpose, so it counts only if it resembles a known one.
        const isStray =
          names.length > 0 &&
          !names.includes(key) &&
          applying.every((schema) => !schema || isAnything(schema)) &&
          ((pointer === "" && !isUnknown(inner)) ||
            didYouMean(key, names) !== undefined);
        issue = isStray
          ? `the schema has no field ${JSON.stringify(key)}${pointer && ` in ${pointer}`}`
          : visit(applying, inner, place);
      }
      if (issue) return issue;
    }
    return undefined;
  }
  return visit(
    ids.map((id) => lookup(id).schema),
    part,
    "",
  );
}

/** Whether an issue says that the value as a whole has the wrong type, for every member of a union. */
function isOfType({ pointer, keyword, members }: Issue): boolean {
  if (pointer !== "") return false;
  return members
    ? members.every((issues) => issues.some(isOfType))
    : keyword === "type" || keyword === "false";
}
