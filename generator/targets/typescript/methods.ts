import {
  findFilter,
  isWireMessage,
  listRequiredModules,
} from "../../model/lookup.js";
import type {
  AddedFields,
  MetaKey,
  Method,
  Module,
  Notification,
  Result,
} from "../../model/model.js";
import type { DefinitionId } from "../../model/schema.js";
import { requestsType } from "./changes.js";
import type { EmitContext, OutputFile } from "./context.js";
import { createImports, type Imports } from "./imports.js";
import { typesOf, type FileContext } from "./messages.js";
import { identifierName, moduleTypeName, moduleValueName } from "./names.js";
import {
  block,
  inlineObject,
  optionalBlock,
  optionalList,
  type Entry,
} from "./object-literals.js";
import { constant, sourceFile, typeAlias, union } from "./source-file.js";
import { stringLiteral, valueLiteral } from "./text.js";

/** `methods.ts`: the messages between client and server as data, and their unions. */
export function emitMethods(module: Module, context: EmitContext): OutputFile {
  const path = `${module.name}/methods.ts`;
  const imports = createImports(path, context);
  const file = { ...context, imports };
  const methods = module.methods.filter(isWireMessage);
  const notifications = module.notifications.filter(isWireMessage);
  const table = <Message extends Notification>(
    messages: Message[],
    entries: (message: Message, file: FileContext) => Entry[],
  ) =>
    `${block(messages.map((message) => [message.name, block(entries(message, file))]))} as const`;
  const unionOf = (
    suffix: string,
    members: { definition: DefinitionId }[],
    description: string,
  ) =>
    members.length > 0 &&
    typeAlias(
      moduleTypeName(module, suffix),
      union(typesOf(members, imports)),
      description,
    );
  const value = (suffix: string, code: string, description: string) =>
    constant(moduleValueName(module, suffix), code, description);
  const results = [...methods, ...module.extends].flatMap(
    (method) => method.results,
  );

  const { id } = module;
  const isExtension = id !== undefined;
  const inputRequests = isExtension && requestsType(module.inputRequests, file);

  return sourceFile(path, imports, [
    isExtension &&
      constant(
        identifierName(module),
        stringLiteral(id),
        "The extension's identifier.",
      ),
    value(
      "Methods",
      table(methods, methodEntries),
      "Each method, by its name in code.",
    ),
    value(
      "Notifications",
      table(notifications, messageEntries),
      "Each notification, by its name in code.",
    ),
    isExtension &&
      value(
        "Extension",
        extension(module, file),
        "All that a plugin or a client needs to know.",
      ),
    module.meta.length > 0 &&
      value(
        "Meta",
        meta(module.meta, imports),
        "Reads and sets the extension's `_meta` keys, by place.",
      ),
    isExtension &&
      module.fields.length > 0 &&
      value(
        "Fields",
        fieldAccess(module, imports),
        "Reads and sets the fields that the extension adds, by place.",
      ),
    !!inputRequests &&
      typeAlias(
        moduleTypeName(module, "InputRequests"),
        inputRequests,
        "The params and the answer of each input request, by wire name.",
      ),
    unionOf("Request", methods, "Any request in the method table."),
    unionOf("Notification", notifications, "Any notification in the table."),
    unionOf(
      "Result",
      results,
      "Any result of these methods, or added to a core method.",
    ),
  ]);
}

/** A validator, with the protocol's own fields that its definition declares. */
function schemaEntry(
  id: DefinitionId,
  envelope: string[],
  { imports }: FileContext,
  ...more: Entry[]
): string {
  return inlineObject([
    ["schema", imports.validator(id)],
    ["envelope", optionalList(envelope)],
    ...more,
  ]);
}

/** A result without a kind is complete, as the specification reads it. */
function resultsByKind(results: Result[], file: FileContext): string {
  return block(
    results.map(({ kind = "complete", definition, envelopeFields, owner }) => {
      const id =
        owner &&
        file.imports.generated(
          owner,
          "methods",
          identifierName({ name: owner }),
        );
      return [
        kind,
        schemaEntry(definition, envelopeFields, file, ["extension", id]),
      ];
    }),
  );
}

function addedEntry(
  { definition, names }: AddedFields,
  file: FileContext,
): string {
  return schemaEntry(definition, [], file, ["fields", valueLiteral(names)]);
}

function messageEntries(message: Notification, file: FileContext): Entry[] {
  const { method, from, params } = message;
  const optional = message.mayOmitParams && "true";
  const envelope = message.paramsHaveMeta ? ["_meta"] : [];
  return [
    ["method", stringLiteral(method)],
    ["from", valueLiteral(from)],
    [
      "params",
      params && schemaEntry(params, envelope, file, ["optional", optional]),
    ],
  ];
}

function methodEntries(method: Method, file: FileContext): Entry[] {
  return [
    ...messageEntries(method, file),
    ["results", resultsByKind(method.results, file)],
    ["cacheable", method.cacheable && "true"],
    ["clientMustDeclare", method.clientMustDeclare && "true"],
    ["when", method.when && stringLiteral(method.when)],
    ["streams", optionalList(method.streams)],
    ["nameHeader", method.nameHeader && stringLiteral(method.nameHeader)],
    ["paged", method.paged && "true"],
  ];
}

function extension(module: Module, file: FileContext): string {
  const { imports } = file;
  const { server, client } = module.settings;

  const filter = findFilter(module);
  const required = listRequiredModules(module, file.model.modules)
    .filter(({ id }) => id)
    .map((other) =>
      imports.generated(
        other.name,
        "methods",
        moduleValueName(other, "Extension"),
      ),
    );
  const data = block([
    ["id", identifierName(module)],
    ["requires", required.length > 0 && `[${required.join(", ")}]`],
    ["serverSettings", server && imports.validator(server)],
    ["clientSettings", client && imports.validator(client)],
    ["capabilities", optionalList(module.capabilities)],
    ["methods", moduleValueName(module, "Methods")],
    ["notifications", moduleValueName(module, "Notifications")],
    [
      "extends",
      optionalBlock(
        module.extends.map(({ method, results }) => [
          method,
          results.length > 0 && resultsByKind(results, file),
        ]),
      ),
    ],
    [
      "filter",
      filter &&
        schemaEntry(filter, [], file, [
          "fields",
          valueLiteral(
            module.extends.flatMap(({ filterFields }) => filterFields),
          ),
        ]),
    ],
    [
      "params",
      optionalBlock(
        module.extends.map(({ method, params }) => [
          method,
          params && addedEntry(params, file),
        ]),
      ),
    ],
    [
      "fields",
      optionalBlock(
        module.fields.map((added) => [added.place, addedEntry(added, file)]),
      ),
    ],
    [
      "inputRequests",
      optionalBlock(
        module.inputRequests.map((request) => [
          request.method,
          inputRequestEntry(request, imports),
        ]),
      ),
    ],
    ["legacy", module.legacy !== true && valueLiteral(module.legacy)],
    ["clientMustDeclare", !module.clientMustDeclare && "false"],
  ]);
  return `${data} as const`;
}

function inputRequestEntry(
  { params, results: [result] }: Method,
  imports: Imports,
): string {
  return block([
    ["params", params && imports.validator(params)],
    ["result", result && imports.validator(result.definition)],
  ]);
}

function fieldAccess(module: Module, imports: Imports): string {
  const extension = moduleValueName(module, "Extension");
  return block(
    module.fields.map(({ place, definition }) => [
      place,
      `${imports.runtime("fields", "fieldAccess")}<${imports.type(definition)}>(${extension}.fields.${place})`,
    ]),
  );
}

function meta(keys: MetaKey[], imports: Imports): string {
  const places = new Set(keys.map(({ place }) => place));
  return block(
    [...places].map((place) => {
      const schemas = keys
        .filter((entry) => entry.place === place)
        .map(({ key, definition }): Entry => [
          key,
          imports.validator(definition),
        ]);
      return [
        place,
        `${imports.runtime("meta", place === "request" ? "requestMetaKeys" : "metaKeys")}(${block(schemas)})`,
      ];
    }),
  );
}
