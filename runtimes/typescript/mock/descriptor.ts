import { filterBySender } from "../../../generator/model/lookup.js";
import type {
  AddedFields,
  Notification,
  Result,
} from "../../../generator/model/model.js";
import type { Script } from "../../../generator/tools/mock/script.js";
import type {
  EnvelopeField,
  Extension,
  Results,
} from "../runtime/extension.js";
import type { Validator } from "../runtime/validation.js";

/** What a generated `methods.ts` would say of an extension, with the evaluator in place of its validators. */
export function descriptorOf(
  module: Script["extensions"][number],
  script: Script,
): Extension {
  const validator = (id: string): Validator<unknown> => ({
    "~standard": {
      version: 1,
      vendor: "mcp-extgen",
      validate(value) {
        const issues = script.issuesIn(id, value);
        return issues.length > 0 ? { issues } : { value };
      },
    },
  });
  const named = (name: string | undefined) =>
    script.extensions.filter((other) => other.name === name);
  const added = ({
    definition,
    names,
  }: Pick<AddedFields, "definition" | "names">) => ({
    schema: validator(definition),
    fields: names,
  });
  const results = (list: Result[]): Results =>
    table(list, ({ kind = "complete", definition, envelopeFields, owner }) => {
      const [required] = named(owner);
      const envelope = envelopeFields as EnvelopeField[];
      return [
        kind,
        {
          schema: validator(definition),
          envelope,
          ...(required && { extension: required.id }),
        },
      ];
    });
  const message = ({
    method,
    from,
    params,
    paramsHaveMeta,
    mayOmitParams,
  }: Notification) => ({
    method,
    from,
    ...(params && {
      params: {
        schema: validator(params),
        envelope: paramsHaveMeta ? (["_meta"] as const) : [],
        optional: mayOmitParams,
      },
    }),
  });

  const { server, client } = module.settings;
  const listen = module.extends.find(({ filter }) => filter);
  return {
    id: module.id,
    legacy: module.legacy,
    clientMustDeclare: module.clientMustDeclare,
    capabilities: module.capabilities,
    requires: module.requires
      .flatMap((required) => named(required.module))
      .map((other) => descriptorOf(other, script)),
    ...(server && { serverSettings: validator(server) }),
    ...(client && { clientSettings: validator(client) }),
    methods: table(filterBySender(module.methods, "client"), (method) => [
      method.name,
      {
        ...message(method),
        results: results(method.results),
        cacheable: method.cacheable,
        clientMustDeclare: method.clientMustDeclare,
        ...(method.when && { when: method.when }),
        ...(method.nameHeader && { nameHeader: method.nameHeader }),
        ...(method.streams.length > 0 && { streams: method.streams }),
      },
    ]),
    notifications: table(module.notifications, (each) => [
      each.name,
      message(each),
    ]),
    extends: table(
      module.extends,
      (each) => each.results[0] && [each.method, results(each.results)],
    ),
    params: table(
      module.extends,
      ({ method, params }) => params && [method, added(params)],
    ),
    fields: table(module.fields, (each) => [each.place, added(each)]),
    ...(listen?.filter && {
      filter: added({ definition: listen.filter, names: listen.filterFields }),
    }),
  };
}

export function table<Item, Value>(
  items: readonly Item[],
  entryOf: (item: Item) => [string, Value] | undefined,
): Record<string, Value> {
  return Object.fromEntries(
    items.map(entryOf).filter((entry) => entry !== undefined),
  );
}
