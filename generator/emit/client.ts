import type { Method, Module } from "../model/model.js";
import { emitBinding } from "./binding.js";
import type { EmitContext, OutputFile } from "./context.js";
import type { Imports } from "./imports.js";
import {
  filterOf,
  isPaged,
  memberOf,
  notificationsType,
  paramsByMember,
  resultsType,
  sentBy,
  streamedBy,
  subscribable,
  paramsType,
} from "./messages.js";
import { propertyKey } from "./text.js";

/** `client.ts`: a typed function for each thing that a client can do with the extension. */
export function emitClient(module: Module, context: EmitContext): OutputFile {
  return emitBinding("client", "client/client", module, context, (imports) => {
    const { server, client } = module.settings;
    const methods = sentBy(module.methods, "client");
    const notifications = sentBy(module.notifications, "client");
    const filter = filterOf(module);
    imports.external("@modelcontextprotocol/client", "Client", true);
    imports.runtime("client/support", "advertisedSettings");
    imports.runtime("client/support", "declarationOf");
    imports.runtime("client/support", "Declared", true);
    if (methods.length > 0) imports.runtime("client/methods", "methodsFor");
    if (notifications.length > 0) {
      imports.runtime("client/methods", "notifyServer");
      imports.runtime("envelope", "Sent", true);
    }
    if (filter) {
      imports.runtime("client/subscription", "subscriberFor");
      imports.runtime("client/subscription", "Subscribe", true);
    }
    return {
      serverSettings: server
        ? imports.type(server)
        : imports.runtime("extension", "Fields", true),
      clientSettings: client
        ? imports.type(client)
        : imports.runtime("extension", "Fields", true),
      methods: methods.map((method) => ({
        ...memberOf(method),
        type: methodType(method, module, context, imports),
      })),
      notifications:
        notifications.length > 0 && paramsByMember(notifications, imports),
      subscriptions: filter && {
        filter: imports.type(filter),
        notifications: notificationsType(subscribable(module), imports),
      },
      coreCalls: coreCalls(module, context, imports),
    };
  });
}

function methodType(
  method: Method,
  module: Module,
  { lookup }: EmitContext,
  imports: Imports,
): string {
  const streamed = streamedBy(method, module);
  const call = [
    paramsType(method.params, imports),
    resultsType(method.results, imports),
  ];
  const type = (name: string, ...more: string[]) =>
    `${imports.runtime("client/methods", name, true)}<${[...call, ...more].join(", ")}>`;
  return [
    type("Method"),
    ...(isPaged(method, lookup) ? [type("Paged")] : []),
    ...(streamed.length > 0
      ? [type("Streaming", notificationsType(streamed, imports))]
      : []),
  ].join(" & ");
}

/** The core methods that the extension adds result kinds to. */
function coreCalls(
  module: Module,
  { model }: EmitContext,
  imports: Imports,
): object[] {
  return module.extends.flatMap(({ method, results }) => {
    const core = model.core.methods.find(
      (candidate) => candidate.method === method,
    );
    if (!core || results.length === 0) return [];
    imports.runtime("client/core-calls", "callCore");
    imports.runtime("client/core-calls", "Calling", true);
    return {
      key: propertyKey(method),
      params: `${imports.runtime("envelope", "Sent", true)}<${paramsType(core.params, imports)}>`,
      results: resultsType([...core.results, ...results], imports),
    };
  });
}
