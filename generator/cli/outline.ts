import { describePosition } from "../diagnostics/report.js";
import { indexDefinitions, listFieldPaths } from "../model/lookup.js";
import type { DefinitionId } from "../model/schema.js";
import type {
  AddedFields,
  Method,
  Model,
  Module,
  Notification,
  Result,
} from "../model/view.js";
import type { Part } from "./terminal.js";

type Line = Part[];

/** A label and its value. A fact with no value is left out. */
type Fact = [label: string, value: string | false | undefined];

/** Gives a definition's name, with its module's name in front if it belongs to another module. */
type Namer = (id: DefinitionId) => string;

/** Describes each input in lines for a person to read, or the core if there is no input. */
export function outlineModel(model: Model): Line[] {
  const lookup = indexDefinitions([model.core, ...model.modules]);
  const modules = model.modules.length > 0 ? model.modules : [model.core];
  const lines = modules.flatMap((module) =>
    outlineModule(module, (id) => {
      const { module: owner, name, origin } = lookup(id);
      if (owner !== module.name) return `${owner}.${name}`;
      return origin === "declared" ? name : `${name} (${origin})`;
    }),
  );
  return lines.slice(0, -1);
}

function outlineModule(module: Module, name: Namer): Line[] {
  const { kind, id, at, settings, definitions, coreCopies } = module;
  const outlineMessage = (suffix: string) => (message: Notification | Method) =>
    outlineEntry(
      [["cyan", message.method], ` ${suffix} from ${message.from.join(", ")}`],
      [
        ["name", message.member],
        ["params", message.params && name(message.params)],
        ...("results" in message ? listMethodFacts(message, name) : []),
        ["deprecated", message.deprecated && "yes"],
      ],
    );
  return [
    ...outlineEntry(
      [["bold", id ?? module.name], ` ${kind} `, ["dim", describePosition(at)]],
      [
        ["name", module.name],
        ["revision", module.revision],
        [
          "requires",
          module.requires?.map((each) => each.id ?? each.module).join(", "),
        ],
        ["legacy", module.legacy !== true && module.legacy?.toString()],
        ["server settings", settings.server && name(settings.server)],
        ["client settings", settings.client && name(settings.client)],
        ["capabilities", module.capabilities.join(", ")],
        ...(module.fields ?? []).map((added): Fact => [
          `${added.place} fields`,
          describeAddedFields(added, name),
        ]),
        ...module.meta.map(({ place, key, definition }): Fact => [
          `${place} _meta`,
          `${key}: ${name(definition)}`,
        ]),
        ...module.errors.map(({ name: error, code, data }): Fact => [
          `error ${code}`,
          data ? `${error}: ${name(data)}` : error,
        ]),
        [
          "definitions",
          kind === "document"
            ? definitions.map((each) => name(each.id)).join(", ")
            : String(definitions.length),
        ],
        ["core copies", coreCopies.length > 0 && String(coreCopies.length)],
      ],
    ),
    ...module.methods.flatMap(outlineMessage("request")),
    ...module.inputRequests.flatMap(outlineMessage("input request")),
    ...module.notifications.flatMap(outlineMessage("notification")),
    ...module.extends.flatMap(({ method, results, params, filter }) =>
      outlineEntry(
        [["cyan", method], " extended"],
        [
          ...listResultFacts(results, name),
          ["params", params && describeAddedFields(params, name)],
          ["filter", filter && name(filter)],
        ],
      ),
    ),
  ];
}

function describeAddedFields(added: AddedFields, name: Namer): string {
  return `${listFieldPaths(added).join(", ")}: ${name(added.definition)}`;
}

function listMethodFacts(method: Method, name: Namer): Fact[] {
  return [
    ...listResultFacts(method.results, name),
    ["cacheable", method.cacheable && "yes"],
    ["must declare", method.clientMustDeclare && "yes"],
    ["when", method.when],
    ["streams", method.streams.join(", ")],
    ["Mcp-Name", method.nameHeader],
  ];
}

function listResultFacts(results: Result[], name: Namer): Fact[] {
  return results.map(({ kind, definition, alternatives = [definition] }) => [
    "result",
    (kind ? `${kind}: ` : "") + alternatives.map(name).join(" | "),
  ]);
}

function outlineEntry(heading: Line, facts: Fact[]): Line[] {
  const lines = facts.flatMap(([label, value]): Line[] =>
    value ? [[["dim", `  ${label.padEnd(15)} `], value]] : [],
  );
  return [heading, ...lines, []];
}
