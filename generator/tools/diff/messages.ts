import { filterBySender } from "../../model/lookup.js";
import type {
  Method,
  Module,
  Notification,
  Result,
} from "../../model/model.js";
import type { DefinitionId, Schema } from "../../model/schema.js";
import {
  findRoute,
  reverseRoute,
  toClient,
  toServer,
  type Route,
} from "./change.js";
import { align, mapBoth, quote, type Both } from "./compare/finding.js";
import type { RuleId } from "./rules.js";
import {
  createWireKey,
  locateDefinition,
  locateInManifest,
  queueDefinitions,
  report,
  reportAddition,
  reportNewName,
  visitEdits,
  type Survey,
} from "./survey.js";

export function surveyMessages(survey: Survey): void {
  const { modules } = survey;
  const keys = {
    method: createMessageKey(survey, listRequests),
    notification: createMessageKey(survey, (module) => module.notifications),
  };
  const edits = <T extends Notification>(
    noun: "method" | "notification",
    list: (module: Module) => T[],
  ) =>
    visitEdits(
      mapBoth(modules, list),
      ({ method }) => keys[noun](method),
      (message, edit, side) => {
        const { kind, inputRequests } = modules[side];
        // A new input request of the core is safe, since each has a capability of its own.
        // An extension's is not, since a client that declares the extension declares them
        // all.
        const isAsked =
          kind === "extension" &&
          inputRequests.some(
            (request) => request === (message as Notification),
          );
        const what = isAsked ? "input-request" : noun;
        const contract =
          edit === "added" ? ` ${describeContract(survey, message)}` : "";
        reportAddition(
          survey,
          `${what}-${edit}`,
          `The ${what.replace("-", " ")} ${quote(message.method)} was ${edit}.${contract}`,
          locateDefinition(survey, side, message.definition),
          findRoute(message, modules[side]),
        );
      },
    );
  const methods = edits("method", listRequests);
  const notifications = edits("notification", (module) => module.notifications);
  for (const both of [...methods, ...notifications])
    surveyMessage(survey, both);
  for (const both of methods) surveyMethod(survey, both, keys.notification);
  surveyHandlers(survey, keys.method);
}

/** Says who sends a new message and who receives it, with the definitions that each has to implement. */
function describeContract(
  { modules, versions }: Survey,
  message: Notification | Method,
): string {
  const { senders, receivers } = findRoute(message, modules.after);
  const name = (id: DefinitionId) => quote(versions.after.lookup(id).name);
  const params = message.params ? ` with ${name(message.params)}` : "";
  const reply =
    "results" in message
      ? `answers with ${message.results.map(({ definition }) => name(definition)).join(" or ")}`
      : "receives it";
  return `The ${senders.join(" or ")} sends it${params}, and the ${receivers.join(" or ")} ${reply}.`;
}

function listRequests({ methods, inputRequests }: Module): Method[] {
  return [...methods, ...inputRequests];
}

/** Gives the new wire name for an old one. */
type MessageKey = (method: string) => string;

/** Under a new identifier the wire names change too, so a message that went is paired with a new one of the same short name. */
function createMessageKey(
  { modules }: Survey,
  list: (module: Module) => Notification[],
): MessageKey {
  if (modules.before.id === modules.after.id) return (method) => method;
  const { removed, added } = align(
    mapBoth(modules, list),
    ({ method }) => method,
  );
  const { kept } = align({ before: removed, after: added }, ({ name }) => name);
  const renamed = new Map(
    kept.map(({ before, after }) => [before.method, after.method]),
  );
  return (method) => renamed.get(method) ?? method;
}

/** A generated server refuses to start while a client's method has no handler, unless a setting switches it off. */
function surveyHandlers(survey: Survey, getKey: MessageKey): void {
  if (survey.modules.after.kind !== "extension") return;
  const required = mapBoth(survey.modules, ({ methods }) =>
    filterBySender(methods, "client").filter(({ when }) => when === undefined),
  );
  for (const method of align(required, (one) => getKey(one.method)).added) {
    report(
      survey,
      "handler-required",
      `A server that takes the new bindings does not start until it handles ${quote(method.method)}. To leave it the choice, let the method depend on a setting with "when".`,
      locateDefinition(survey, "after", method.definition),
      toServer(method.method),
    );
  }
}

const ENVELOPE = ["jsonrpc", "id", "method", "params"];

function surveyMessage(survey: Survey, messages: Both<Notification>): void {
  const { before, after } = messages;
  const place = locateDefinition(survey, "after", after.definition);
  const route = findRoute(after, survey.modules.after);
  const name = quote(after.method);
  const noun = "results" in after ? "method" : "notification";
  reportNewName(
    survey,
    noun,
    mapBoth(messages, ({ method }) => method),
    place,
    route,
  );

  visitEdits(
    mapBoth(messages, ({ from }) => from),
    undefined,
    (role, edit, side) => {
      const verb = edit === "added" ? "may now" : "may no longer";
      const { receivers } = findRoute(messages[side], survey.modules[side]);
      const others = receivers.filter((other) => other !== role);
      report(
        survey,
        `sender-${edit}`,
        `The ${role} ${verb} send ${name}.`,
        place,
        {
          ...route,
          senders: [role],
          receivers: others,
        },
      );
    },
  );
  // A short name comes from the identifier, so a new one may rename a method that stays the same on the wire.
  if (
    before.name !== after.name &&
    (survey.modules.before.id === survey.modules.after.id ||
      before.method === after.method)
  ) {
    const message = `In code, ${name} is now ${quote(after.name)}, not ${quote(before.name)}.`;
    report(survey, "name-changed", message, place, route);
  }

  // The envelope is the same on the wire whether or not a schema spells it out.
  const whole = mapBoth(messages, ({ definition }): Schema[] => [
    { at: place.at, type: ["object"], $ref: definition },
  ]);
  const root = { pair: { ...whole, skip: ENVELOPE }, place, route };
  const inParams = { ...place, pointer: "/params" };
  if (before.paramsRequired !== after.paramsRequired) {
    const state = after.paramsRequired ? "required" : "optional";
    const finding = {
      rule: `field-made-${state}`,
      message: `The field "params" is now ${state}.`,
    } as const;
    const edit = {
      finding,
      place: inParams,
      root,
      path: "/params",
      trail: { pair: root.pair },
    };
    survey.changes.push(...survey.prove([edit]).map(({ change }) => change));
  }
  queueDefinitions(
    survey,
    mapBoth(messages, ({ params }) => params),
    inParams,
    route,
  );
  survey.roots.push(root);
}

function surveyMethod(
  survey: Survey,
  methods: Both<Method>,
  getNotificationKey: MessageKey,
): void {
  const { before, after } = methods;
  const { modules } = survey;
  const place = locateDefinition(survey, "after", after.definition);
  const route = findRoute(after, modules.after);
  const say = (rule: RuleId, predicate: string) =>
    report(
      survey,
      rule,
      `The method ${quote(after.method)} ${predicate}.`,
      place,
      route,
    );
  const now = { added: "now", removed: "no longer" };
  const listValues = (key: "when" | "nameHeader" | "streams") =>
    mapBoth(methods, (method) => [method[key] ?? []].flat());

  const inside = modules.after.inputRequests.includes(after);
  if (inside !== modules.before.inputRequests.includes(before)) {
    say(
      "method-moved",
      `is ${inside ? "now" : "no longer"} an input request, sent inside a result`,
    );
  }
  if (before.clientMustDeclare !== after.clientMustDeclare) {
    const edit = after.clientMustDeclare ? "required" : "waived";
    say(
      `declaration-${edit}`,
      `${after.clientMustDeclare ? "now" : "no longer"} needs the client to declare the extension`,
    );
  }
  if (before.cacheable !== after.cacheable) {
    const edit = after.cacheable ? "added" : "removed";
    say(`caching-${edit}`, `is ${now[edit]} cacheable`);
  }
  visitEdits(listValues("when"), undefined, (setting, edit) =>
    say(
      `switch-${edit}`,
      `${now[edit]} depends on the setting ${quote(setting)}`,
    ),
  );
  visitEdits(listValues("nameHeader"), undefined, (param, edit) =>
    say(
      `name-header-${edit}`,
      `${now[edit]} sends ${quote(param)} as Mcp-Name`,
    ),
  );
  visitEdits(listValues("streams"), getNotificationKey, (notification, edit) =>
    say(`stream-${edit}`, `${now[edit]} streams ${quote(notification)}`),
  );
  surveyResults(
    survey,
    mapBoth(methods, ({ results }) => results),
    reverseRoute(route),
  );
}

function surveyResults(
  survey: Survey,
  results: Both<Result[]>,
  route: Route,
): void {
  const readKind = ({ kind = "complete" }: Result) => kind;
  const wireKey = createWireKey(
    survey,
    mapBoth(results, (list) => list.map(readKind)),
  );
  const getKey = (result: Result) => wireKey(readKind(result));
  const kept = visitEdits(results, getKey, (result, edit, side) =>
    reportAddition(
      survey,
      `result-kind-${edit}`,
      `The result kind ${quote(readKind(result))} was ${edit}.`,
      locateDefinition(survey, side, result.definition),
      route,
    ),
  );
  for (const both of kept) {
    const ids = mapBoth(both, ({ definition }) => definition);
    const place = locateDefinition(survey, "after", ids.after);
    const kinds = mapBoth(both, readKind);
    reportNewName(survey, "result kind", kinds, place, route);
    queueDefinitions(
      survey,
      ids,
      place,
      route,
      kinds.before === kinds.after ? undefined : ["resultType"],
    );
  }
  // If only a result's kind was renamed, its definition is still compared.
  const { removed, added } = align(results, getKey);
  const renamed = align(
    { before: removed, after: added },
    ({ definition }) => definition,
  );
  for (const { after } of renamed.kept) {
    const place = locateDefinition(survey, "after", after.definition);
    const ids = { before: after.definition, after: after.definition };
    queueDefinitions(survey, ids, place, route, ["resultType"]);
  }
}

export function surveyAdditions(survey: Survey): void {
  const all = [
    ...survey.modules.before.extends,
    ...survey.modules.after.extends,
  ];
  for (const method of new Set(all.map((addition) => addition.method))) {
    const additions = mapBoth(survey.modules, (module) =>
      module.extends.find((addition) => addition.method === method),
    );
    surveyResults(
      survey,
      mapBoth(additions, (one) => one?.results ?? []),
      toClient(method),
    );
    queueDefinitions(
      survey,
      mapBoth(additions, (one) => one?.params?.definition),
      locateInManifest(survey, ["extends", method, "params"], additions),
      toServer(method),
    );
    queueDefinitions(
      survey,
      mapBoth(additions, (one) => one?.filter),
      locateInManifest(survey, ["extends", method, "filter"], additions),
      toServer(method),
    );
  }
}
