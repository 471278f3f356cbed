import {
  filterBySender,
  isWireMessage,
  listModules,
} from "../../model/lookup.js";
import type { Method, Notification } from "../../model/model.js";
import type { EmitContext, OutputFile } from "./context.js";
import { createImports, specifier } from "./imports.js";
import { addedParamsTypes, typesOf } from "./messages.js";
import { sourceFile, typeAlias, union } from "./source-file.js";
import { propertyKey, stringLiteral } from "./text.js";

const PATH = "protocol.ts";

/** `protocol.ts`: the messages between client and server, over the core and the extensions together. */
export function emitProtocol(context: EmitContext): OutputFile {
  const imports = createImports(PATH, context);
  const modules = listModules(context.model);
  const additions = modules.flatMap((module) => module.extends);
  const methods = modules.flatMap((each) => each.methods).filter(isWireMessage);
  const notifications = modules
    .flatMap((each) => each.notifications)
    .filter(isWireMessage);

  const additionsTo = ({ method }: Notification) =>
    additions.filter((addition) => addition.method === method);
  const sentType = (messages: Notification[], role: string) =>
    union(typesOf(filterBySender(messages, role), imports));
  const resultTypes = (method: Method) =>
    [method, ...additionsTo(method)].flatMap(({ results }) =>
      typesOf(results, imports),
    );
  const paramsType = (message: Notification) => {
    if (!message.params) return "undefined";
    const filters = additionsTo(message).flatMap(({ filter }) =>
      filter ? `Partial<${imports.type(filter)}>` : [],
    );
    const params = imports.type(message.params);
    const added = addedParamsTypes(additionsTo(message), imports);
    if (filters.length > 0)
      added.push(`{ notifications: ${filters.join(" & ")} }`);
    return [params, ...added].join(" & ");
  };
  const table = <T extends Notification>(
    messages: T[],
    type: (message: T) => string,
  ) => {
    const rows = new Map(
      messages.map((message) => [propertyKey(message.method), type(message)]),
    );
    return `{\n${[...rows].map(([key, value]) => `${key}: ${value};\n`).join("")}}`;
  };

  return sourceFile(PATH, imports, [
    context.model.resultKinds &&
      `export { matchResult } from ${stringLiteral(specifier(PATH, "runtime/guards.ts", context))};\n`,
    typeAlias(
      "ClientRequest",
      sentType(methods, "client"),
      "Every request that a client sends.",
    ),
    typeAlias(
      "ClientNotification",
      sentType(notifications, "client"),
      "Every notification that a client sends.",
    ),
    filterBySender(methods, "server").length > 0 &&
      typeAlias(
        "ServerRequest",
        sentType(methods, "server"),
        "Every request that a server sends.",
      ),
    typeAlias(
      "ServerNotification",
      sentType(notifications, "server"),
      "Every notification that a server sends.",
    ),
    typeAlias(
      "ServerResult",
      union(filterBySender(methods, "client").flatMap(resultTypes)),
      "Every result that a server sends.",
    ),
    typeAlias(
      "ParamsByMethod",
      table([...notifications, ...methods], paramsType),
      "The params of each request and notification.",
    ),
    typeAlias(
      "ResultsByMethod",
      table(methods, (method) => union(resultTypes(method))),
      "The results of each request, with those that extensions add.",
    ),
    typeAlias(
      "ParamsOf<Method extends keyof ParamsByMethod>",
      "ParamsByMethod[Method]",
      "A method's params, as they are on the wire.",
    ),
    typeAlias(
      "ResultOf<Method extends keyof ResultsByMethod>",
      "ResultsByMethod[Method]",
      "Every result that a method can give.",
    ),
  ]);
}
