import { findServerNotifications, filterBySender } from "../../model/lookup.js";
import type { Method, Module } from "../../model/model.js";
import { emitBinding } from "./binding.js";
import {
  additionsWithRequired,
  changesType,
  inputRequestsType,
} from "./changes.js";
import type { EmitContext, OutputFile } from "./context.js";
import {
  addedParamsTypes,
  loneNotificationsType,
  commentAndKey,
  notificationsType,
  paramsByName,
  paramsType,
  resultsType,
  subscriptionTypes,
  type FileContext,
} from "./messages.js";
import { propertyKey } from "./text.js";

/** `client.ts`: a typed function for each thing that a client can do with the extension. */
export function emitClient(module: Module, context: EmitContext): OutputFile {
  return emitBinding("client", "client/client", module, context, (file) => {
    const { imports } = file;
    const methods = filterBySender(module.methods, "client");
    const notifications = filterBySender(module.notifications, "client");

    imports.external("@modelcontextprotocol/client", "Client", true);

    return {
      changes: changesType(module, "client", file),
      inputRequests: inputRequestsType(module, file),
      lone: loneNotificationsType(module, file),
      methods: methods.map((method) => ({
        ...commentAndKey(method),
        type: methodType(method, module, file),
      })),
      notifications:
        notifications.length > 0 && paramsByName(notifications, file),
      subscriptions: subscriptionTypes(module, file),
      coreCalls: coreCalls(module, file),
    };
  });
}

function methodType(method: Method, module: Module, file: FileContext): string {
  const { imports } = file;
  const streamed = findServerNotifications(module, method.streams);
  const call = [paramsType(method, file), resultsType(method.results, imports)];
  const type = (name: string, ...more: string[]) =>
    `${imports.runtime("client/methods", name)}<${[...call, ...more].join(", ")}>`;
  return [
    type("Method"),
    ...(method.paged ? [type("PagedMethod")] : []),
    ...(streamed.length > 0
      ? [type("StreamingMethod", notificationsType(streamed, file))]
      : []),
  ].join(" & ");
}

/** The core methods that the extension adds result kinds or params to. */
function coreCalls(module: Module, file: FileContext): object[] {
  const { imports, model } = file;
  return module.extends.flatMap(({ method, results, params }) => {
    const core = model.core.methods.find(
      (candidate) => candidate.method === method,
    );
    if (!core || (results.length === 0 && !params)) return [];
    const all = additionsWithRequired(module, file).filter(
      (addition) => addition.method === method,
    );

    return {
      key: propertyKey(method),
      params: [
        `${imports.runtime("envelope", "Sent")}<${paramsType(core, file)}>`,
        ...addedParamsTypes(all, imports),
      ].join(" & "),
      results: resultsType(
        [core, ...all].flatMap(({ results }) => results),
        imports,
      ),
    };
  });
}
