import { findServerNotifications, filterBySender } from "../../model/lookup.js";
import type { DeclaredError, Method, Module } from "../../model/model.js";
import { emitBinding } from "./binding.js";
import { changesType, inputRequestsType } from "./changes.js";
import type { EmitContext, OutputFile } from "./context.js";
import type { Imports } from "./imports.js";
import {
  loneNotificationsType,
  commentAndKey,
  paramsByName,
  paramsType,
  resultsType,
  subscriptionTypes,
  type FileContext,
} from "./messages.js";
import { errorConstructorName } from "./names.js";
import { commentText, propertyKey, stringLiteral } from "./text.js";

/** `server.ts`: the extension's plugin, and the types of what its author writes. */
export function emitServer(module: Module, context: EmitContext): OutputFile {
  const { host } = context;
  return emitBinding("server", `${host}/server`, module, context, (file) => {
    const { imports } = file;
    const methods = filterBySender(module.methods, "client");
    const sdk = host === "sdk" ? onlyOnSdk(module, file) : undefined;
    if (host === "h3-mcp") {
      imports.external("h3-mcp/modern", "ExtensionPlugin", true);
      imports.external("h3-mcp/modern", "McpJsonRpcError");
      imports.external("h3-mcp/modern", "mcpMethod");
    }
    return {
      idLiteral: stringLiteral(module.id ?? ""),
      handlers: methods.map((method) => handler(method, module, file)),
      handlersRequired: methods.some(({ when }) => !when),
      errors: module.errors.map((error) => errorConstructor(error, imports)),
      additions: additions(module, imports),
      ...sdk,
      ownOptions:
        methods.length > 0 || sdk?.listeners.length || sdk?.subscriptions,
    };
  });
}

function handler(method: Method, module: Module, file: FileContext): object {
  const { imports } = file;
  const streamed = findServerNotifications(module, method.streams);
  const results = method.results.map(({ kind, definition }) =>
    method.cacheable && kind === "complete"
      ? `${imports.runtime("envelope", "Cacheable")}<${imports.type(definition)}>`
      : imports.type(definition),
  );

  return {
    ...commentAndKey(method),
    optional: method.when !== undefined,
    params: paramsType(method, file),
    results: results.join(" | "),
    notifying:
      streamed.length > 0 &&
      `${imports.runtime("server/notifier", "Notifier")}<${paramsByName(streamed, file)}>`,
  };
}

function errorConstructor(error: DeclaredError, imports: Imports): object {
  const { name, code, data } = error;

  return {
    name: errorConstructorName(error),
    label: commentText(name),
    message: stringLiteral(name),
    code: String(code),
    data: data && { type: imports.type(data), schema: imports.validator(data) },
  };
}

/** The results that the extension adds to each core method. */
function additions(module: Module, imports: Imports): object[] {
  return module.extends
    .filter(({ results }) => results.length > 0)
    .map(({ method, results }) => ({
      key: propertyKey(method),
      results: `${imports.runtime("envelope", "Reply")}<${resultsType(results, imports)}>`,
    }));
}

/** The template's data for what no other host can serve. */
function onlyOnSdk(module: Module, file: FileContext) {
  return {
    sdk: true,
    changes: changesType(module, "server", file),
    addedParams: module.extends
      .flatMap(({ params }) =>
        params ? file.imports.type(params.definition) : [],
      )
      .join(" & "),
    inputRequests: inputRequestsType(module, file),
    lone: loneNotificationsType(module, file),
    listeners: filterBySender(module.notifications, "client").map(
      (listener) => ({
        ...commentAndKey(listener),
        params: paramsType(listener, file),
      }),
    ),
    subscriptions: subscriptionTypes(module, file),
  };
}
