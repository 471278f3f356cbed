import { cached } from "../model/cached.js";
import type { JsonObject } from "../model/json.js";
import {
  addRequiredModules,
  filterBySender,
  findModule,
  isWireMessage,
  listLoneNotifications,
  listModules,
  type Lookup,
} from "../model/lookup.js";
import type * as Read from "../model/model.js";
import { hasField } from "../model/parts.js";
import type { Position } from "../model/position.js";
import type { DefinitionId } from "../model/schema.js";
import { evaluate } from "../values/evaluate.js";

/**
 * One module with every question answered: what each side sends and gets, and how it
 * travels. Each language's templates and the mock read this, and decide nothing again.
 */
export type Service = Pick<
  Read.Module,
  | "kind"
  | "name"
  | "id"
  | "revision"
  | "settingsDeclareRevision"
  | "title"
  | "description"
  | "at"
  | "legacy"
  | "clientMustDeclare"
  | "capabilities"
  | "fields"
> & {
  /** Whether it gets a server and a client. The runtimes speak only revisions of the core that have result kinds. */
  isServed: boolean;
  /** The extensions that it builds on directly. */
  requires: { service: Service; at: Position }[];
  settings: { server: Settings; client: Settings };

  /** The method table: every request between client and server. */
  operations: Operation[];
  /** The operations that a client sends. Each has a handler on the server and a function on the client. */
  calls: Operation[];
  /** The calls that an earlier extension of the output defines too. The request's declaration chooses between them. */
  sharedCalls: Operation[];
  /** Requests that travel inside an `input_required` result. */
  inputRequests: Operation[];
  /** Every outcome of its operations, and those that it adds to core methods. */
  outcomes: Outcome[];

  /** Every notification between client and server. */
  notifications: Message[];
  /** Those that a client sends. */
  fromClient: Message[];
  /** Those that a server sends. */
  fromServer: ServerNotification[];
  /** The server's notifications that only a lasting legacy connection can carry. */
  onConnection: ServerNotification[];
  subscription?: Subscription;

  errors: DeclaredError[];
  /** What it adds to core methods: result kinds, params, or both. */
  addedOutcomes: AddedOutcomes[];
  addedParams: AddedParams[];
  /** Each core method that it adds to, as a client that declares it calls that method. */
  coreCalls: CoreCall[];
  /** It and all that it builds on, since a request that declares it declares those too. */
  withRequired: Service[];
  /** Its `_meta` keys, by place. */
  meta: { place: Read.MetaPlace; keys: Read.MetaKey[] }[];
  /** The roles other than `client` and `server`. */
  roles: Role[];
  /** All that those roles send, each once. */
  roleMessages: (Message & Whole)[];
};

export type Settings = {
  /** Absent if any object will do. */
  definition?: DefinitionId;
  /** Whether they may be left out, which means `{}`. */
  optional: boolean;
};

/** Params or a result. */
export type Payload = {
  definition: DefinitionId;
  /** The protocol's own fields that the definition declares. Its validator never sees the others. */
  envelope: string[];
};

export type Message = Pick<
  Read.Notification,
  | "name"
  | "method"
  | "from"
  | "definition"
  | "description"
  | "deprecated"
  | "at"
> & {
  /** `optional` means that the message may come without them, although `{}` would not be valid ones. */
  params?: Payload & { optional: boolean };
};

export type ServerNotification = Message & {
  /** A subscription's notification may be sent on a stream too. */
  carrier: "stream" | "subscription" | "connection";
};

export type Operation = Message &
  Pick<
    Read.Method,
    "cacheable" | "paged" | "clientMustDeclare" | "when" | "nameHeader"
  > & {
    /** Never empty. The complete one comes first. */
    outcomes: Outcome[];
    /** The notifications that are sent while the request is open. */
    streams: ServerNotification[];
    /** False if a setting can switch the method off. */
    needsHandler: boolean;
    /** Whether a handler may return nothing. */
    mayBeEmpty: boolean;
  };

/** One of the result kinds that a method can give, with its type. */
export type Outcome = Payload & {
  kind: string;
  /** Whether the server adds cache hints to it. */
  cacheable: boolean;
  /** The required extension that owns the kind, where it is not the method's own. */
  owner?: Service;
};

/** What an extension adds to `subscriptions/listen`. */
export type Subscription = {
  /** It describes only the fields that the extension adds to the filter. */
  filter: DefinitionId;
  filterFields: string[];
  notifications: ServerNotification[];
  at: Position;
};

export type DeclaredError = Read.DeclaredError & {
  /** What the error says unless a handler gives it other words. */
  message: string;
};

export type AddedOutcomes = {
  method: string;
  outcomes: Outcome[];
  at: Position;
};

export type AddedParams = Read.AddedFields & { method: string };

export type CoreCall = {
  core: Operation;
  /** The params that the extension, and those that it requires, add. */
  addedParams: AddedParams[];
  /** The core's outcomes, and those that they add. */
  outcomes: Outcome[];
};

export type Role = {
  role: string;
  requests: (Operation & Whole)[];
  notifications: (Message & Whole)[];
};

/** Other roles exchange whole JSON-RPC messages. `envelope` is which of `jsonrpc` and `id` the definition declares. */
type Whole = { envelope: string[] };

type Planner = {
  model: Read.Model;
  lookup: Lookup;
  findService: (name: string) => Service;
};

/** A service for each module, with the core's first. */
export function planServices(model: Read.Model, lookup: Lookup): Service[] {
  const findService = cached((name: string): Service =>
    planService(findModule(model, name), { model, lookup, findService }),
  );
  return listModules(model).map(({ name }) => findService(name));
}

function planService(module: Read.Module, planner: Planner): Service {
  const { kind, name, id, title, description, at } = module;
  const { legacy, clientMustDeclare, capabilities, fields } = module;
  const { revision, settingsDeclareRevision } = module;
  const fromServer = planServerNotifications(module);
  const planOperations = (methods: Read.Method[]) =>
    methods.map((method) => planOperation(method, fromServer, planner));
  const operations = planOperations(module.methods.filter(isWireMessage));
  const calls = filterBySender(operations, "client");
  const { modules } = planner.model;
  const earlierMethods = modules
    .slice(0, Math.max(modules.indexOf(module), 0))
    .flatMap(({ methods }) => filterBySender(methods, "client"))
    .map(({ method }) => method);
  const notifications = module.notifications
    .filter(isWireMessage)
    .map(planMessage);
  const subscription = planSubscription(module, fromServer);
  const addedOutcomes = module.extends
    .filter(({ results }) => results.length > 0)
    .map(({ method, results, at }) => ({
      method,
      outcomes: planOutcomes(results, false, planner),
      at,
    }));

  const service: Service = {
    kind,
    name,
    ...(id && { id }),
    ...(revision && { revision }),
    settingsDeclareRevision,
    ...(title && { title }),
    ...(description && { description }),
    at,
    legacy,
    clientMustDeclare,
    capabilities,
    fields,
    isServed: kind === "extension" && planner.model.resultKinds,
    requires: module.requires
      .filter((required) => required.id)
      .map(({ module, at }) => ({ service: planner.findService(module), at })),
    settings: {
      server: planSettings(module.settings.server, planner),
      client: planSettings(module.settings.client, planner),
    },
    operations,
    calls,
    sharedCalls: calls.filter(({ method }) => earlierMethods.includes(method)),
    inputRequests: planOperations(module.inputRequests),
    outcomes: [...operations, ...addedOutcomes].flatMap(
      ({ outcomes }) => outcomes,
    ),
    notifications,
    fromClient: filterBySender(notifications, "client"),
    fromServer,
    onConnection: fromServer.filter(({ carrier }) => carrier === "connection"),
    ...(subscription && { subscription }),
    errors: module.errors.map((error) => ({
      ...error,
      message: chooseErrorMessage(error),
    })),
    addedOutcomes,
    addedParams: module.extends.flatMap(({ method, params }) =>
      params ? { ...params, method } : [],
    ),
    coreCalls: [],
    withRequired: [],
    meta: [...new Set(module.meta.map(({ place }) => place))].map((place) => ({
      place,
      keys: module.meta.filter((key) => key.place === place),
    })),
    ...planRoles(module, planner),
  };
  // These two include the service itself.
  service.withRequired = addRequiredModules(
    [module],
    planner.model.modules,
  ).map((each) => (each === module ? service : planner.findService(each.name)));
  service.coreCalls = planCoreCalls(module, service.withRequired, planner);
  return service;
}

function planSettings(
  definition: DefinitionId | undefined,
  planner: Planner,
): Settings {
  if (!definition) return { optional: true };
  return { definition, optional: accepts(definition, {}, planner) };
}

/** What an error says unless its sender gives other words: the first paragraph of its description. */
export function chooseErrorMessage({
  name,
  description = "",
}: Pick<Read.DeclaredError, "name" | "description">): string {
  const [summary = ""] = description.trim().split(/\n\s*\n/);
  return summary.replace(/\s+/g, " ") || name;
}

function planMessage(message: Read.Notification): Message {
  const { name, method, from, definition, description, deprecated, at } =
    message;
  return {
    name,
    method,
    from,
    definition,
    ...(description && { description }),
    deprecated,
    at,
    ...(message.params && {
      params: {
        definition: message.params,
        envelope: message.paramsHaveMeta ? ["_meta"] : [],
        optional: message.mayOmitParams,
      },
    }),
  };
}

function planServerNotifications(module: Read.Module): ServerNotification[] {
  const lone = listLoneNotifications(module);
  const findCarrier = (notification: Read.Notification) => {
    if (lone.includes(notification)) return "connection";
    return module.subscribable.includes(notification.method)
      ? "subscription"
      : "stream";
  };
  return filterBySender(module.notifications, "server").map((notification) => ({
    ...planMessage(notification),
    carrier: findCarrier(notification),
  }));
}

function planOperation(
  method: Read.Method,
  fromServer: ServerNotification[],
  planner: Planner,
): Operation {
  const { cacheable, paged, clientMustDeclare, when, nameHeader } = method;
  return {
    ...planMessage(method),
    cacheable,
    paged,
    clientMustDeclare,
    ...(when && { when }),
    ...(nameHeader && { nameHeader }),
    outcomes: planOutcomes(method.results, cacheable, planner),
    streams: fromServer.filter((each) => method.streams.includes(each.method)),
    needsHandler: when === undefined,
    mayBeEmpty: method.results.some(({ definition }) =>
      accepts(definition, { resultType: "complete" }, planner),
    ),
  };
}

/** A result without a kind is complete, as the specification reads it. */
function planOutcomes(
  results: Read.Result[],
  cacheable: boolean,
  { findService }: Planner,
): Outcome[] {
  return results.map(
    ({ kind = "complete", definition, envelopeFields, owner }) => ({
      kind,
      definition,
      envelope: envelopeFields,
      cacheable: cacheable && kind === "complete",
      ...(owner && { owner: findService(owner) }),
    }),
  );
}

function planSubscription(
  module: Read.Module,
  fromServer: ServerNotification[],
): Subscription | undefined {
  const addition = module.extends.find(({ filter }) => filter);
  return addition?.filter === undefined
    ? undefined
    : {
        filter: addition.filter,
        filterFields: addition.filterFields,
        notifications: fromServer.filter(
          ({ carrier }) => carrier === "subscription",
        ),
        at: addition.at,
      };
}

function planCoreCalls(
  module: Read.Module,
  declared: Service[],
  { model, findService }: Planner,
): CoreCall[] {
  return module.extends
    .filter(({ results, params }) => results.length > 0 || params)
    .flatMap(({ method }) => {
      const isSame = (each: { method: string }) => each.method === method;
      const core = findService(model.core.name).operations.find(isSame);
      if (!core) return [];
      const added = declared
        .flatMap((each) => each.addedOutcomes)
        .filter(isSame);
      return {
        core,
        addedParams: declared
          .flatMap((each) => each.addedParams)
          .filter(isSame),
        outcomes: [core, ...added].flatMap(({ outcomes }) => outcomes),
      };
    });
}

function planRoles(
  module: Read.Module,
  planner: Planner,
): Pick<Service, "roles" | "roleMessages"> {
  const { lookup } = planner;
  const senders = [...module.methods, ...module.notifications].flatMap(
    ({ from }) => from,
  );
  const roles = [...new Set(senders)].filter(
    (role) => role !== "client" && role !== "server",
  );
  const addEnvelope = <Each extends Message>(message: Each): Each & Whole => ({
    ...message,
    envelope: ["jsonrpc", "id"].filter((field) =>
      hasField(lookup(message.definition).schema, field, lookup),
    ),
  });
  const requests = filterBySender(module.methods, ...roles)
    .map((method) => planOperation(method, [], planner))
    .map(addEnvelope);
  const notifications = filterBySender(module.notifications, ...roles)
    .map(planMessage)
    .map(addEnvelope);
  return {
    roles: roles.map((role) => ({
      role,
      requests: filterBySender(requests, role),
      notifications: filterBySender(notifications, role),
    })),
    roleMessages: [...requests, ...notifications],
  };
}

function accepts(
  id: DefinitionId,
  value: JsonObject,
  { lookup }: Planner,
): boolean {
  return evaluate([lookup(id).schema], value, lookup).valid;
}
