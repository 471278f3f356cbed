import {
  findFilter,
  listLoneNotifications,
  findServerNotifications,
} from "../../../model/lookup.js";
import type { Module, Notification } from "../../../model/model.js";
import type { OutputFile } from "../../../output-file.js";
import type { EmitContext } from "../context.js";
import { createFile, type PythonFile } from "../imports.js";
import { moduleClassName } from "../names.js";
import { stringLiteral, tuple } from "../text.js";
import { argumentsFor, keywordsOf } from "./arguments.js";
import { importErrors } from "./errors.js";
import {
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
} from "./members.js";

/** The name of each member of a client's class. The methods' own functions choose first. */
export function clientNames(module: Module) {
  const claim = memberNamer("descriptor");
  const named = <Message>(
    all: Keyed<Message>[],
    form: (key: string) => string,
  ) => all.map((each) => ({ ...each, name: claim(form(each.key)) }));
  const methods = keyed(module.methods, "client");
  return {
    calls: named(methods, (key) => key),
    pages: named(
      methods.filter(({ message }) => message.paged),
      (key) => joinedName(key, "pages"),
    ),
    streams: named(
      methods.filter(({ message }) => message.streams.length > 0),
      (key) => joinedName(key, "stream"),
    ),
    notifiers: named(keyed(module.notifications, "client"), (key) =>
      joinedName("notify", key),
    ),
    listen: claim("listen"),
    serverSettings: claim("server_settings"),
  };
}

/** `client.py`: a class that declares the extension, and one with a function for each method. */
export function emitClient(module: Module, context: EmitContext): OutputFile {
  const { listen, serverSettings, ...lists } = clientNames(module);
  const functions = Object.values(lists).flat();
  const members = [
    listen,
    serverSettings,
    ...functions.map(({ name }) => name),
  ];
  const taken = [
    findFilter(module),
    ...functions.map(({ message }) => message.params),
  ];
  const keywords = taken.flatMap((id) => (id && keywordsOf(id, context)) || []);
  const declaration = moduleClassName(module, "ClientExtension");
  const client = moduleClassName(module, "Client");
  const file = createFile(module, "client", context, [
    declaration,
    client,
    ...members,
    ...keywords.map(({ name }) => name),
  ]);
  const errors = importErrors(module, file);
  const exported = [
    declaration,
    client,
    file.runtime("errors", "ExtensionError"),
  ];
  const blocks = [
    exportList([...exported, ...errors]),
    declarationClass(declaration, errors, module, file, context),
    printClass(
      `${client}(${file.runtime("client", "ExtensionClient")})`,
      `Calls \`${module.id ?? module.name}\` through a connected client that has \`${declaration}\`.`,
      [`descriptor = ${descriptorOf(module, file)}`],
      clientMembers(module, new Set(members), file, context),
    ),
  ];
  return file.finish(
    `The client's side of \`${module.id ?? module.name}\`.`,
    blocks.join("\n\n"),
  );
}

function declarationClass(
  name: string,
  errors: string[],
  module: Module,
  file: PythonFile,
  context: EmitContext,
): string {
  const claim = memberNamer("on_extensions_registered");
  const kinds = module.extends
    .filter(({ method }) => method === "tools/call")
    .flatMap(({ results }) => results);
  const lone = listLoneNotifications(module);
  const listeners = keyed(module.notifications, "server")
    .filter(({ message }) => lone.includes(message))
    .map((each) => ({ ...each, name: claim(joinedName("on", each.key)) }));
  const base =
    kinds.length > 0
      ? `${file.runtime("declaration", "ClaimingDeclaration")}[${resultsType(kinds, file)}]`
      : file.runtime("declaration", "Declaration");
  return printClass(
    `${name}(${base})`,
    `Declares \`${module.id ?? module.name}\`. Pass an instance in the \`extensions\` of a \`Client\`.`,
    [
      `descriptor = ${descriptorOf(module, file)}`,
      ...(errors.length > 0 ? [`errors = ${tuple(errors)}`] : []),
    ],
    [
      constructorFor(module.settings.client, file, context),
      ...module.extends.flatMap(({ method, params }) =>
        params
          ? {
              name: claim(joinedName(method, "params")),
              parameters: [`params: ${file.type(params.definition)}`],
              returns: `${file.from("contextlib", "AbstractContextManager")}[None]`,
              description: `Adds params to each \`${method}\` that is sent inside the \`with\` block.`,
              body: [
                `return self._adding_params(${stringLiteral(method)}, params)`,
              ],
            }
          : [],
      ),
      ...listeners.map(({ message, name }) => ({
        name,
        async: true,
        parameters: message.params
          ? [`params: ${paramsType(message, file)}`]
          : [],
        returns: "None",
        description: descriptionOf(message, `Hears \`${message.method}\`.`),
      })),
      ...tableMember(
        "_listeners",
        () => file.runtime("declaration", "Listeners"),
        listeners.map(({ message, key, name }) => [
          key,
          message.params ? `self.${name}` : `lambda _: self.${name}()`,
        ]),
      ),
    ],
  );
}

function clientMembers(
  module: Module,
  members: ReadonlySet<string>,
  file: PythonFile,
  context: EmitContext,
): Member[] {
  const names = clientNames(module);
  const opens = (type: string) =>
    `${file.from("contextlib", "AbstractAsyncContextManager")}[${type}]`;

  /** A function that takes a message's params, and the call that hands them to the base class. */
  function sender(
    { message, key, name }: Keyed<Notification> & { name: string },
    inherited: string,
  ) {
    const how = { optional: message.mayOmitParams, members };
    const { parameters, value } = argumentsFor(
      message.params,
      how,
      file,
      context,
    );
    const call = `self.${inherited}(${stringLiteral(key)}, ${value})`;
    return { member: { name, parameters }, call };
  }

  function listen(filter: string): Member {
    const how = { optional: false, members };
    const { parameters, value } = argumentsFor(filter, how, file, context);
    const heard = keyed(module.notifications, "server").filter(({ message }) =>
      module.subscribable.includes(message.method),
    );
    const received = receivedType(
      heard.map(({ message }) => message),
      file,
    );
    const keys = heard.map(({ key }) => stringLiteral(key));
    return {
      name: names.listen,
      parameters,
      returns: opens(
        `${file.runtime("streams", "Subscription")}[${file.type(filter)}, ${received}]`,
      ),
      description:
        "Subscribes. Entering waits for the acknowledgement, and leaving ends it.",
      body: [`return self._listen(${[value, ...keys].join(", ")})`],
    };
  }

  const { server } = module.settings;
  const settings = `${server ? file.type(server) : file.runtime("envelope", "JsonObject")} | None`;
  const filter = findFilter(module);
  return [
    {
      name: names.serverSettings,
      returns: settings,
      description:
        "None if the server lacks the extension, or its settings are malformed.",
      body: [returnAs(settings, "self._server_settings()", file)],
    },
    ...names.calls.map((each) => {
      const { member, call } = sender(each, "_call");
      const returns = resultsType(each.message.results, file);
      return {
        ...member,
        async: true,
        returns,
        description: descriptionOf(
          each.message,
          `Calls \`${each.message.method}\`.`,
        ),
        body: [returnAs(returns, `await ${call}`, file)],
      };
    }),
    ...names.pages.map((each) => {
      const { member, call } = sender(each, "_pages");
      const iterator = file.from("collections.abc", "AsyncIterator");
      return {
        ...member,
        returns: `${iterator}[${resultsType(each.message.results, file)}]`,
        description: `Each page of \`${each.message.method}\` in turn.`,
        body: [`return ${call}`],
      };
    }),
    ...names.streams.map((each) => {
      const { member, call } = sender(each, "_stream");
      const { method, streams, results } = each.message;
      const received = receivedType(
        findServerNotifications(module, streams),
        file,
      );
      return {
        ...member,
        returns: opens(
          `${file.runtime("streams", "Stream")}[${received}, ${resultsType(results, file)}]`,
        ),
        description: `Calls \`${method}\` for its notifications too. Leaving early cancels it.`,
        body: [`return ${call}`],
      };
    }),
    ...names.notifiers.map((each) => {
      const { member, call } = sender(each, "_notify");
      return {
        ...member,
        async: true,
        returns: "None",
        description: descriptionOf(
          each.message,
          `Sends \`${each.message.method}\`.`,
        ),
        body: [`await ${call}`],
      };
    }),
    ...(filter ? [listen(filter)] : []),
  ];
}
