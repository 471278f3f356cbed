import { listModules, findFilter, filterBySender } from "../../model/lookup.js";
import type {
  Method,
  Module,
  Notification,
  Result,
} from "../../model/model.js";
import type { DefinitionId } from "../../model/schema.js";
import type { OutputFile } from "../../output-file.js";
import type { EmitContext } from "./context.js";
import { createFile, type PythonFile } from "./imports.js";
import { messageNames, moduleClassName, moduleConstantName } from "./names.js";
import {
  call,
  dict,
  docstring,
  stringLiteral,
  tuple,
  valueLiteral,
} from "./text.js";
import { printType } from "./types/print.js";
import { union } from "./types/type.js";

type FileContext = EmitContext & { file: PythonFile };

/** `methods.py`: the messages between client and server as data, and their unions. */
export function emitMethods(module: Module, emit: EmitContext): OutputFile {
  const file = createFile(module, "methods", emit);
  const context = { ...emit, file };
  const methods = filterBySender(module.methods, "client", "server");
  const notifications = filterBySender(
    module.notifications,
    "client",
    "server",
  );
  const results = [...methods, ...module.extends].flatMap(
    (each) => each.results,
  );

  const constant = (
    suffix: string,
    code: string,
    description: string,
    type?: string,
  ) =>
    [
      `${moduleConstantName(module, suffix)}: ${file.from("typing", "Final")}${type ? `[${type}]` : ""} = ${code}`,
      ...docstring(description),
    ].join("\n");
  const table = <Message extends Notification>(
    name: string,
    messages: Message[],
    keywordsOf: (
      message: Message,
      context: FileContext,
    ) => Parameters<typeof call>[2],
  ) => {
    const record = file.runtime("table", name);
    const names = messageNames(messages);
    return constant(
      `${name}s`,
      dict(
        messages.map((each) => [
          names.get(each) ?? "",
          call(record, [], keywordsOf(each, context)),
        ]),
      ),
      `Each ${name.toLowerCase()}, by its name in code.`,
      `dict[str, ${record}]`,
    );
  };
  const alias = (
    suffix: string,
    members: { definition: DefinitionId }[],
    description: string,
  ) => {
    if (members.length === 0) return "";
    const type = union(
      members.map(({ definition }) => ({
        form: "named",
        declaration: emit.declarations.of(definition),
      })),
    );
    return [
      `${moduleClassName(module, suffix)}: ${file.from("typing", "TypeAlias")} = ${printType(type, file)}`,
      ...docstring(description),
    ].join("\n");
  };

  const blocks = [
    module.id &&
      constant("ID", stringLiteral(module.id), "The extension's identifier."),
    table("Method", methods, methodKeywords),
    table("Notification", notifications, messageKeywords),
    module.id &&
      constant(
        "EXTENSION",
        descriptor(module, context),
        "All that a server or a client needs to know.",
      ),
    module.meta.length > 0 &&
      constant(
        "META",
        metaKeys(module, context),
        "The extension's `_meta` keys, by place.",
        `dict[str, dict[str, ${file.runtime("wire", "WireType")}[object]]]`,
      ),
    alias("Request", methods, "Any request in the method table."),
    alias("Notification", notifications, "Any notification in the table."),
    alias(
      "Result",
      results,
      "Any result of these methods, or added to a core method.",
    ),
  ];
  return file.finish(
    `The methods and notifications of ${module.name}.`,
    blocks.filter(Boolean).join("\n\n"),
  );
}

function wireType(
  id: DefinitionId,
  { file, lookup, checkName }: FileContext,
): string {
  const check = file.generated(lookup(id).module, "validators", checkName(id));
  return call(file.runtime("wire", "WireType"), [file.type(id), check]);
}

function strings(items: string[]): string | false {
  return items.length > 0 && tuple(items.map(stringLiteral));
}

function filled(entries: [string, string][]): string | false {
  return entries.length > 0 && dict(entries);
}

/** A result without a kind is complete, as the specification reads it. */
function resultsByKind(results: Result[], context: FileContext): string {
  return dict(
    results.map(({ kind = "complete", definition, envelopeFields, owner }) => {
      const id = listModules(context.model).find(
        ({ name }) => name === owner,
      )?.id;
      const record = call(context.file.runtime("table", "Result"), [], {
        type: wireType(definition, context),
        envelope: strings(envelopeFields),
        owner: id && stringLiteral(id),
      });
      return [kind, record];
    }),
  );
}

function messageKeywords(message: Notification, context: FileContext) {
  return {
    method: stringLiteral(message.method),
    senders: strings(message.from),
    params: message.params && wireType(message.params, context),
    params_optional: message.mayOmitParams && "True",
    params_have_meta: message.paramsHaveMeta && "True",
  };
}

function methodKeywords(method: Method, context: FileContext) {
  return {
    ...messageKeywords(method, context),
    results: resultsByKind(method.results, context),
    cacheable: method.cacheable && "True",
    client_must_declare: method.clientMustDeclare && "True",
    when: method.when && stringLiteral(method.when),
    streams: strings(method.streams),
    name_header: method.nameHeader && stringLiteral(method.nameHeader),
    paged: method.paged && "True",
  };
}

function descriptor(module: Module, context: FileContext): string {
  const { file } = context;
  const { server, client } = module.settings;
  const filter = findFilter(module);
  const fields = (id: DefinitionId, names: string[]) =>
    call(file.runtime("table", "Fields"), [], {
      type: wireType(id, context),
      names: strings(names) || "()",
    });
  return call(file.runtime("table", "Descriptor"), [], {
    id: moduleConstantName(module, "ID"),
    methods: moduleConstantName(module, "METHODS"),
    notifications: moduleConstantName(module, "NOTIFICATIONS"),
    server_settings: server && wireType(server, context),
    client_settings: client && wireType(client, context),
    capabilities: strings(module.capabilities),
    extends: filled(
      module.extends
        .filter(({ results }) => results.length > 0)
        .map(({ method, results }) => [
          method,
          resultsByKind(results, context),
        ]),
    ),
    params: filled(
      module.extends.flatMap(({ method, params }) =>
        params ? [[method, fields(params.definition, params.names)]] : [],
      ),
    ),
    filter:
      filter &&
      fields(
        filter,
        module.extends.flatMap(({ filterFields }) => filterFields),
      ),
    errors: filled(
      module.errors.map(({ name, code, data }) => [
        name,
        call(file.runtime("table", "ErrorDeclaration"), [], {
          code: `${code}`,
          data: data && wireType(data, context),
        }),
      ]),
    ),
    requires: strings(module.requires.flatMap(({ id }) => id ?? [])),
    client_must_declare: !module.clientMustDeclare && "False",
    legacy: module.legacy !== true && valueLiteral(module.legacy),
  });
}

function metaKeys({ meta }: Module, context: FileContext): string {
  const places = new Set(meta.map(({ place }) => place));
  return dict(
    [...places].map((place) => [
      place,
      dict(
        meta
          .filter((each) => each.place === place)
          .map(({ key, definition }) => [key, wireType(definition, context)]),
      ),
    ]),
  );
}
