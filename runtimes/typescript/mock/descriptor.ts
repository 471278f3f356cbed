import type {
  Message,
  Outcome,
  Payload,
  Service,
} from "../../../generator/plan/service.js";
import type { Script } from "../../../generator/tools/mock/script.js";
import type { EnvelopeField, Extension } from "../runtime/extension.js";
import type { Validator } from "../runtime/validation.js";

/** A service as the runtime takes it. It is what `methods.ts.hbs` writes, with the evaluator in place of generated validators. */
export function createDescriptor(service: Service, script: Script): Extension {
  const createValidator = (id: string): Validator<unknown> => ({
    "~standard": {
      version: 1,
      vendor: "mcp-extgen",
      validate(value) {
        const issues = script.listIssues(id, value);
        return issues.length > 0 ? { issues } : { value };
      },
    },
  });
  const toShape = ({ definition, envelope }: Payload) => ({
    schema: createValidator(definition),
    envelope: envelope as EnvelopeField[],
  });
  const toFields = (definition: string, fields: string[]) => ({
    schema: createValidator(definition),
    fields,
  });
  const toResults = (outcomes: Outcome[]) =>
    toTable(outcomes, ({ kind, owner, ...payload }) => [
      kind,
      { ...toShape(payload), ...(owner?.id && { extension: owner.id }) },
    ]);
  const toEntry = <Each extends Message>({ params, ...message }: Each) => ({
    ...message,
    params: params && { ...toShape(params), optional: params.optional },
  });

  const { server, client } = service.settings;
  const {
    id = "",
    legacy,
    clientMustDeclare,
    capabilities,
    subscription,
  } = service;
  return {
    id,
    revision: service.revision,
    settingsDeclareRevision: service.settingsDeclareRevision,
    legacy,
    clientMustDeclare,
    capabilities,
    requires: service.requires.map((each) =>
      createDescriptor(each.service, script),
    ),
    ...(server.definition && {
      serverSettings: createValidator(server.definition),
    }),
    ...(client.definition && {
      clientSettings: createValidator(client.definition),
    }),
    methods: toTable(service.calls, ({ streams, ...call }) => [
      call.name,
      {
        ...toEntry(call),
        results: toResults(call.outcomes),
        ...(streams.length > 0 && {
          streams: streams.map(({ method }) => method),
        }),
      },
    ]),
    notifications: toTable(service.notifications, (each) => [
      each.name,
      toEntry(each),
    ]),
    extends: toTable(service.addedOutcomes, ({ method, outcomes }) => [
      method,
      toResults(outcomes),
    ]),
    params: toTable(service.addedParams, ({ method, definition, names }) => [
      method,
      toFields(definition, names),
    ]),
    fields: toTable(
      service.fields,
      ({ place, definition, names, annotations }) => [
        place,
        { ...toFields(definition, names), annotations },
      ],
    ),
    ...(subscription && {
      filter: toFields(subscription.filter, subscription.filterFields),
    }),
  };
}

export function toTable<Item, Value>(
  items: readonly Item[],
  toEntry: (item: Item) => [string, Value],
): Record<string, Value> {
  return Object.fromEntries(items.map(toEntry));
}
