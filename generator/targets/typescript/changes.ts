import {
  listRequiredModules,
  filterBySender,
  addRequiredModules,
} from "../../model/lookup.js";
import type { Addition, Method, Module } from "../../model/model.js";
import { paramsType, resultsType, type FileContext } from "./messages.js";
import { moduleTypeName } from "./names.js";
import { propertyKey } from "./text.js";

// The types of what an extension changes in core calls, in the form that runtime/changes.ts reads.

/** A key and a type for it. A key may come several times. */
type Row = [key: string, type: string];

/** What a module adds to core methods, together with all that it requires, since a call declares those too. */
export function additionsWithRequired(
  module: Module,
  { model }: FileContext,
): Addition[] {
  return addRequiredModules([module], model.modules).flatMap(
    (each) => each.extends,
  );
}

/** Undefined if the module changes nothing. Only a server can wrap the methods of what it requires. */
export function changesType(
  module: Module,
  side: "server" | "client",
  file: FileContext,
): string | undefined {
  const { imports, model } = file;
  const additions = additionsWithRequired(module, file);
  const results = additions.flatMap(({ method, results }) =>
    results.map(({ definition }): Row => [method, imports.type(definition)]),
  );
  const params = additions.flatMap(({ method, params }): Row[] =>
    params ? [[method, imports.type(params.definition)]] : [],
  );
  const fields = addRequiredModules([module], model.modules)
    .flatMap((each) => each.fields)
    .map(({ place, definition }): Row => [place, imports.type(definition)]);
  const wrappable =
    side === "server"
      ? listRequiredModules(module, model.modules).flatMap(({ methods }) =>
          filterBySender(methods, "client"),
        )
      : [];
  const parts = Object.entries({
    results: objectType(results, " | "),
    params: objectType(params),
    fields: objectType(fields),
    methods: requestsType(wrappable, file),
  });
  return objectType(
    parts.flatMap(([key, type]): Row[] => (type ? [[key, type]] : [])),
  );
}

/** The params and the result of each request, by wire name. Undefined if there are none. */
export function requestsType(
  requests: Method[],
  file: FileContext,
): string | undefined {
  return objectType(
    requests.map((request) => [
      request.method,
      `{ params: ${paramsType(request, file)}; result: ${resultsType(request.results, file.imports)} }`,
    ]),
  );
}

/** The type in `methods.ts` of the module's input requests, if it has any. */
export function inputRequestsType(
  module: Module,
  { imports }: FileContext,
): string | undefined {
  if (module.inputRequests.length === 0) return undefined;
  return imports.generated(
    module.name,
    "methods",
    moduleTypeName(module, "InputRequests"),
    true,
  );
}

/** The types of a repeated key are joined by the operator. */
function objectType(rows: Row[], operator = " & "): string | undefined {
  const members = [...new Set(rows.map(([key]) => key))].map((key) => {
    const types = rows
      .filter(([other]) => other === key)
      .map(([, type]) => type);
    return `${propertyKey(key)}: ${types.join(operator)}`;
  });
  return members.length > 0 ? `{ ${members.join("; ")} }` : undefined;
}
