import { assignIdentifiers } from "../../model/identifiers.js";
import type { Method, Module, Notification } from "../../model/model.js";
import type { DefinitionId } from "../../model/schema.js";
import type { OutputFile } from "../../output-file.js";
import {
  printCode,
  printJsonBlock,
  escapeParagraphs,
  escapeLine,
  printTable,
} from "../../text/markdown.js";
import { render } from "../../text/template.js";
import type { ModelContext } from "../target.js";
import { exchange, type Sample } from "./exchange.js";
import { describeValue, type Page } from "./fields.js";

/** An extension's reference page. */
export function emitReference(
  module: Module,
  context: ModelContext,
  sample: Sample,
): OutputFile {
  const { lookup } = context;
  const mentioned = new Set<DefinitionId>();
  const nameOf = assignIdentifiers(context.model);
  const page: Page = {
    lookup,
    nameOf,
    mention(id) {
      const { module: owner } = lookup(id);
      const name = nameOf(id);
      if (owner === context.model.core.name)
        return `${printCode(name)} from the core`;
      if (owner !== module.name)
        return `${printCode(name)} from ${escapeLine(owner)}`;
      mentioned.add(id);
      return `[${printCode(name)}](#${name.toLowerCase().replaceAll("$", "")})`;
    },
  };
  const { server, client } = module.settings;
  const data = {
    title: escapeLine(module.title ?? module.name),
    description: escapeParagraphs(module.description),
    id: printCode(module.id ?? module.name),
    serverSettings: server && page.mention(server),
    clientSettings: client && page.mention(client),
    capabilities: module.capabilities.map(printCode).join(", "),
    requires: module.requires
      .flatMap(({ id }) => (id ? printCode(id) : []))
      .join(", "),
    modernOnly: module.legacy === false,
    experimental: module.legacy === "experimental",
    inputRequests: module.inputRequests.map((each) =>
      requestSection(each, page),
    ),
    methods: module.methods.map((method) => ({
      ...requestSection(method, page),
      mustDeclare: method.clientMustDeclare && method.from.includes("client"),
      cacheable: method.cacheable,
      when: method.when && printCode(method.when),
      streams: method.streams.map(printCode).join(", "),
      nameHeader: method.nameHeader && printCode(method.nameHeader),

      exchange: exchange(method, module, context, sample)
        .map(printJsonBlock)
        .join("\n\n"),
    })),
    notifications: module.notifications.map((each) =>
      messageSection(each, page),
    ),
    ...tables(module, page),
    definitions: [] as ReturnType<typeof definitionSection>[],
  };
  // Describing one definition may mention more, which this loop then reaches.
  for (const id of mentioned)
    data.definitions.push(definitionSection(id, page));
  data.definitions.sort((a, b) => (a.name < b.name ? -1 : 1));
  const text = render("markdown/reference.md", data).replace(/\n{3,}/g, "\n\n");
  return { path: `${module.name}/reference.md`, text: `${text.trim()}\n` };
}

function messageSection(message: Notification, page: Page) {
  return {
    method: printCode(message.method),
    description: escapeParagraphs(message.description),
    deprecated: message.deprecated,
    from: message.from.map(escapeLine).join(" or the "),
    params: message.params && definitionSection(message.params, page).value,
  };
}

function requestSection(request: Method, page: Page) {
  return {
    ...messageSection(request, page),
    results: request.results.map(({ kind, definition }) => ({
      kind: kind && printCode(kind),
      ...definitionSection(definition, page),
    })),
  };
}

function definitionSection(id: DefinitionId, page: Page) {
  const { shape } = page.lookup(id);
  return {
    name: printCode(page.nameOf(id)),
    description: escapeParagraphs(shape.description),
    value: describeValue(shape, page),
  };
}

function tables(module: Module, { mention }: Page) {
  return {
    errors: printTable(
      ["Error", "Code", "Data"],
      module.errors.map((error) => [
        printCode(error.name),
        String(error.code),
        error.data ? mention(error.data) : "",
      ]),
    ),
    additions: printTable(
      ["Method", "Addition", "Type"],
      module.extends.flatMap(({ method, results, params, filter }) => [
        ...results.map(({ kind = "complete", definition }) => [
          printCode(method),
          `the result kind ${printCode(kind)}`,
          mention(definition),
        ]),
        ...(params
          ? [
              [
                printCode(method),
                `the params ${params.names.map(printCode).join(", ")}`,
                mention(params.definition),
              ],
            ]
          : []),
        ...(filter
          ? [[printCode(method), "fields of the filter", mention(filter)]]
          : []),
      ]),
    ),
    fields: printTable(
      ["On", "Fields", "Type"],
      module.fields.map(({ place, names, definition }) => [
        place,
        names.map(printCode).join(", "),
        mention(definition),
      ]),
    ),
    meta: printTable(
      ["Key", "On", "Type"],
      module.meta.map(({ key, place, definition }) => [
        printCode(key),
        place,
        mention(definition),
      ]),
    ),
  };
}
