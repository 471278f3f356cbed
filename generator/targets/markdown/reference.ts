import { assignIdentifiers } from "../../model/identifiers.js";
import { findModule, listFieldPaths } from "../../model/lookup.js";
import type { Module } from "../../model/model.js";
import type { DefinitionId } from "../../model/schema.js";
import type { OutputFile } from "../../output-file.js";
import type { Message, Operation, Service } from "../../plan/service.js";
import { escapeLine, printCode, printJsonBlock } from "../../text/markdown.js";
import { render } from "../../text/template.js";
import type { ModelContext } from "../target.js";
import { sampleExchange, type Sample } from "./exchange.js";
import { describeValue, type Page } from "./fields.js";
import { escapeCell, printProse, printProseLine } from "./prose.js";

/** An extension's reference page, which is complete enough to be its specification. */
export function emitReference(
  service: Service,
  context: ModelContext,
  sample: Sample,
): OutputFile {
  const { lookup } = context;
  const module = findModule(context.model, service.name);
  const { page, mentioned, getName } = createPage(module, context);
  const printDescription = (text: string | undefined, level: number) =>
    printProse(text, { resolveLink: page.resolveLink, level });
  const describe = (id: DefinitionId, level: number) =>
    `${printDescription(lookup(id).shape.description, level)}\n\n${describeValue(lookup(id).shape, page)}`;

  const helpers = {
    text: escapeLine,
    code: (name: string | number) => printCode(String(name)),
    variable: (name: string) => printCode(`$${name}`),
    codes: (names: string[]) => names.map(printCode).join(", "),
    json: printJsonBlock,
    prose: printDescription,
    cell: (text?: string) => escapeCell(printProseLine(text, page.resolveLink)),
    mention: page.mention,
    describe,
    fieldPaths: listFieldPaths,
    exchange: (operation: Operation) =>
      sampleExchange(operation, service, sample),
    // Describing one definition may mention more, which this loop then reaches.
    describeMentioned() {
      const sections = [];
      for (const id of mentioned)
        sections.push({ name: getName(id), body: describe(id, 3) });
      return sections.sort((a, b) => (a.name < b.name ? -1 : 1));
    },
  };
  const messages = listMessages(service);
  const data = {
    ...service,
    title: service.title ?? service.name,
    methods: messages.filter((message) => "outcomes" in message),
    notifications: messages.filter((message) => !("outcomes" in message)),
    hasKinds: context.model.resultKinds,
    scenarios: module.scenarios,
  };
  const text = render("markdown/reference.md", data, {
    helpers,
    blocks: {
      scenario: "markdown/scenario.md",
      jsonBlock: (value: unknown) => `${printJsonBlock(value)}\n`,
    },
  });
  return {
    path: `${service.name}/reference.md`,
    text: `${dropBlankLines(text)}\n`,
  };
}

/** The messages between client and server, and then those of other roles. */
function listMessages(service: Service): (Message & { isCall: boolean })[] {
  const { operations, notifications, roleMessages, calls, fromServer } =
    service;
  const onTheWire = [...operations, ...notifications];
  const others = roleMessages.filter(
    ({ definition }) =>
      !onTheWire.some((each) => each.definition === definition),
  );
  return [...onTheWire, ...others].map((message) => ({
    ...fromServer.find(({ definition }) => definition === message.definition),
    ...message,
    isCall: calls.some((call) => call === message),
  }));
}

/** A definition that is mentioned gets a section, so that each link has its heading. */
function createPage(module: Module, { model, lookup }: ModelContext) {
  const mentioned = new Set<DefinitionId>();
  const getName = assignIdentifiers(model);
  const linkable = new Map(
    module.definitions.map(({ name, id }) => [name, id]),
  );
  const mention = (id: DefinitionId, label = printCode(getName(id))) => {
    const { module: owner } = lookup(id);
    if (owner === model.core.name) return `${label} from the core`;
    if (owner !== module.name) return `${label} from ${escapeLine(owner)}`;
    mentioned.add(id);
    return `[${label}](#${getName(id).toLowerCase().replaceAll("$", "")})`;
  };
  const page: Page = {
    lookup,
    mention: (id) => mention(id),
    resolveLink(target, label) {
      // `Note.text` and `Note#text` lead to `Note`.
      const [name = ""] = target.split(/[.#]/);
      const id = linkable.get(target) ?? linkable.get(name);
      return id && mention(id, label ?? printCode(target));
    },
  };
  return { page, mentioned, getName };
}

/** The template leaves a blank line where a part is absent. Those inside a block of code stay. */
function dropBlankLines(text: string): string {
  return text
    .replace(/^(`{3,})[\w+#-]*\n[^]*?^\1$|\n{3,}/gm, (found, fence) =>
      fence ? found : "\n\n",
    )
    .trim();
}
