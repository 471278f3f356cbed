import {
  findFilter,
  listLoneNotifications,
  findServerNotifications,
} from "../../../model/lookup.js";
import type { Method, Module, Notification } from "../../../model/model.js";
import type { OutputFile } from "../../../output-file.js";
import type { ModelContext } from "../../target.js";
import type { EmitContext } from "../context.js";
import { createFile, type PythonFile } from "../imports.js";
import { moduleClassName } from "../names.js";
import { stringLiteral } from "../text.js";
import { importErrors } from "./errors.js";
import {
  accepts,
  constructorFor,
  descriptionOf,
  descriptorOf,
  exportList,
  joinedName,
  keyed,
  memberNamer,
  paramsType,
  printClass,
  receivedType,
  resultsType,
  returnAs,
  tableMember,
  type Keyed,
  type Member,
  type TypeNames,
} from "./members.js";

/** The attributes of the SDK's `Extension`, and of the classes between it and a generated one. */
const INHERITED = `identifier requires_extensions requires_capabilities settings tools resources methods
  middleware_layers on_extensions_registered extension_lifespan intercept_tool_call
  descriptor context around_tool_call decorate_tool_result find_task_tool legacy_middleware client_settings
  accept_subscription matches_subscription feed_subscription`;

/** The name of each member of a server's class. Handlers choose first. */
export function serverNames(module: Module) {
  const claim = memberNamer(INHERITED);
  const named = <Message>(messages: Keyed<Message>[], prefix?: string) =>
    messages.map((each) => ({
      ...each,
      name: claim(prefix ? joinedName(prefix, each.key) : each.key),
    }));
  const sent = keyed(module.notifications, "server");
  const published = sent.filter(({ message }) =>
    module.subscribable.includes(message.method),
  );
  return {
    handlers: named(keyed(module.methods, "client")),
    listeners: named(keyed(module.notifications, "client"), "on"),
    notifiers: named(sent, "notify"),
    publishers: named(published, "publish"),
    addedParams: module.extends.flatMap(({ method, params }) =>
      params
        ? { method, params, name: claim(joinedName(method, "params")) }
        : [],
    ),
  };
}

/** The signature of a handler. One whose result may be empty need return nothing. */
export function handlerMember(
  { message, name }: { message: Method; name: string },
  contextType: string,
  file: TypeNames,
  context: ModelContext,
): Member {
  const empty = { resultType: "complete" };
  const mayBeEmpty = message.results.some(({ definition }) =>
    accepts(definition, empty, context),
  );
  return {
    name,
    async: true,
    parameters: [...paramsOf(message, file), `context: ${contextType}`],
    returns: resultsType(message.results, file) + (mayBeEmpty ? " | None" : ""),
    description: descriptionOf(message, `Answers \`${message.method}\`.`),
  };
}

/** `server.py`: an abstract extension of the SDK, with a method for each handler. */
export function emitServer(module: Module, context: EmitContext): OutputFile {
  const names = serverNames(module);
  const ownName = moduleClassName(module, "Extension");
  const publishedName = moduleClassName(module, "Published");
  const { handlers, listeners, notifiers, publishers, addedParams } = names;
  const file = createFile(module, "server", context, [
    ownName,
    publishedName,
    ...Object.values(names).flatMap((all) => all.map(({ name }) => name)),
  ]);
  const contextType = file.runtime("context", "Context");
  const takesContext = `context: ${contextType}`;
  const lone = listLoneNotifications(module);
  const clientSettings = module.settings.client;

  const members: Member[] = [
    constructorFor(module.settings.server, file, context),
    ...handlers.map((handler) => ({
      ...handlerMember(handler, contextType, file, context),
      // A method that a setting can switch off needs no handler.
      ...(handler.message.when === undefined
        ? { decorator: file.from("abc", "abstractmethod") }
        : { body: ["raise NotImplementedError"] }),
    })),
    ...listeners.map(({ message, name }) => ({
      name,
      async: true,
      parameters: [...paramsOf(message, file), takesContext],
      returns: "None",
      description: descriptionOf(message, `Hears \`${message.method}\`.`),
    })),
    ...publishers.map(({ message, key, name }) => ({
      name,
      async: true,
      selfType: file.runtime("subscriptions", "Publisher"),
      parameters: paramsOf(message, file),
      returns: "None",
      description: `Sends \`${message.method}\` to each subscription that it matches.`,
      body: [`await self._publish(${stringLiteral(key)}, ${given(message)})`],
    })),
    ...notifiers.map(({ message, key, name }) => {
      const [send, where] = lone.includes(message)
        ? ["_notify_connection", "legacy connection"]
        : ["_notify", "open request"];
      return {
        name,
        async: true,
        parameters: [...paramsOf(message, file), takesContext],
        returns: "None",
        description: `Sends \`${message.method}\` on the context's ${where}.`,
        body: [
          `await self.${send}(${stringLiteral(key)}, context, ${given(message)})`,
        ],
      };
    }),
    ...addedParams.map(({ method, params, name }) =>
      reader(
        name,
        `What a request adds to the params of \`${method}\`, checked.`,
        file.type(params.definition),
        `self._added_params(${stringLiteral(method)}, context)`,
      ),
    ),
    ...(clientSettings
      ? [
          reader(
            "client_settings",
            "The client's settings, if it declares the extension and they are valid.",
            file.type(clientSettings),
            "self._client_settings(context)",
          ),
        ]
      : []),
    ...table("_handlers", handlers),
    ...table("_listeners", listeners),
  ];

  function reader(
    name: string,
    description: string,
    type: string,
    value: string,
  ): Member {
    const returns = `${type} | None`;
    const body = [returnAs(returns, value, file)];
    return { name, parameters: [takesContext], returns, description, body };
  }

  function table(
    name: string,
    bound: (Keyed<Notification> & { name: string })[],
  ): Member[] {
    return tableMember(
      name,
      () => file.runtime("server", "Handlers"),
      bound.map(({ message, key, name }) => [
        key,
        message.params
          ? `self.${name}`
          : `lambda _, context: self.${name}(context)`,
      ]),
    );
  }

  const filter = findFilter(module);
  const base = filter
    ? `${file.runtime("subscriptions", "SubscribableExtension")}[${file.type(filter)}, ${publishedName}]`
    : file.runtime("server", "ServerExtension");
  const exported = [
    ownName,
    contextType,
    file.runtime("server", "CallTool"),
    file.runtime("host", "ExtendedServer"),
    ...importErrors(module, file),
    ...(filter ? [publishedName] : []),
  ];
  const blocks = [
    exportList(exported),
    filter ? publishedAlias(module, publishedName, file) : "",
    printClass(
      `${ownName}(${base})`,
      `Serves \`${module.id ?? module.name}\`. Pass an instance in the \`extensions\` of an \`ExtendedServer\`.`,
      [`descriptor = ${descriptorOf(module, file)}`],
      members,
    ),
  ];
  return file.finish(
    `The server's side of \`${module.id ?? module.name}\`.`,
    blocks.filter(Boolean).join("\n\n"),
  );
}

function publishedAlias(
  module: Module,
  name: string,
  file: PythonFile,
): string {
  const type = receivedType(
    findServerNotifications(module, module.subscribable),
    file,
  );
  return `${name}: ${file.from("typing", "TypeAlias")} = ${type}\n"""A notification that a subscription carries."""`;
}

function paramsOf(message: Notification, file: TypeNames): string[] {
  return message.params ? [`params: ${paramsType(message, file)}`] : [];
}

function given(message: Notification): string {
  return message.params ? "params" : "None";
}
