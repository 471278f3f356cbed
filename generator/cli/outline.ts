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

/** Names a definition as its module's reader knows it. */
type Namer = (id: DefinitionId) => string;

/** The model as lines for a person to read: each input, or the core when there is none. */
export function outline(model: Model): Line[] {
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
  const described = (suffix: string) => (message: Notification | Method) =>
    entry(
      [["cyan", message.method], ` ${suffix} from ${message.from.join(", ")}`],
      [
        ["name", message.member],
        ["params", message.params && name(message.params)],
        ...("results" in message ? methodFacts(message, name) : []),
        ["deprecated", message.deprecated && "yes"],
      ],
    );
  return [
    ...entry(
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
          addedFields(added, name),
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
    ...module.methods.flatMap(described("request")),
    ...module.inputRequests.flatMap(described("input request")),
    ...module.notifications.flatMap(described("notification")),
    ...module.extends.flatMap(({ method, results, params, filter }) =>
      entry(
        [["cyan", method], " extended"],
        [
          ...resultFacts(results, name),
          ["params", params && addedFields(params, name)],
          ["filter", filter && name(filter)],
        ],
      ),
    ),
  ];
}

function addedFields(added: AddedFields, name: Namer): string {
  return `${listFieldPaths(added).join(", ")}: ${name(added.definition)}`;
}

function methodFacts(method: Method, name: Namer): Fact[] {
  return [
    ...resultFacts(method.results, name),
    ["cacheable", method.cacheable && "yes"],
    ["must declare", method.clientMustDeclare && "yes"],
    ["when", method.when],
    ["streams", method.streams.join(", ")],
    ["Mcp-Name", method.nameHeader],
  ];
}

function resultFacts(results: Result[], name: Namer): Fact[] {
  return results.map(({ kind, definition, alternatives = [definition] }) => [
    "result",
    (kind ? `${kind}: ` : "") + alternatives.map(name).join(" | "),
  ]);
}

function entry(heading: Line, facts: Fact[]): Line[] {
  const lines = facts.flatMap(([label, value]): Line[] =>
    value ? [[["dim", `  ${label.padEnd(15)} `], value]] : [],
  );
  return [heading, ...lines, []];
}
