import { toErrorTypeName } from "../../model/identifiers.js";
import { createNamer, nameAll } from "../../model/namer.js";
import type { Message, Service } from "../../plan/service.js";
import { toClassName, toSnakeName } from "./names.js";

// The names of the members of the classes in `server.py`, `client.py` and `errors.py`, and of the constants in `meta.py`.

/** The attributes of the SDK's `Extension`, and of the classes between it and a generated one. */
const SERVER_ATTRIBUTES = `identifier requires_extensions requires_capabilities settings tools resources methods
  middleware_layers on_extensions_registered extension_lifespan intercept_tool_call
  descriptor context around_tool_call decorate_tool_result find_task_tool legacy_middleware client_settings
  accept_subscription matches_subscription feed_subscription`;

/** `key` is a message's key in the table of `methods.py`, and `member` is its function in a class. */
export type Named<Each> = Each & { key: string; member: string };

/** Gives each method and notification its key. The two tables are separate scopes. */
export function createKeys({ operations, notifications }: Service) {
  const [ofOperations, ofNotifications] = [operations, notifications].map(
    (messages: Message[]) =>
      nameAll(
        messages.map(({ name }) => name),
        (name) => name,
        toSnakeName,
      ),
  );
  return (message: Message): string =>
    ("outcomes" in message ? ofOperations : ofNotifications)?.get(
      message.name,
    ) ?? "";
}

/** Names the members of one class. A name that its base class has gets an underscore. */
function createClassScope(service: Service, inherited: string) {
  const reserved = new Set(inherited.split(/\s+/));
  const takeName = createNamer({ taken: reserved });
  const getKey = createKeys(service);
  const claim = (wanted: string) =>
    takeName(reserved.has(wanted) ? `${wanted}_` : wanted);
  return {
    claim,
    /** In a pattern such as `notify *`, the star stands for the key. */
    nameMessages: <Each extends Message>(messages: Each[], pattern?: string) =>
      messages.map((message): Named<Each> => {
        const key = getKey(message);
        const wanted = pattern ? toSnakeName(pattern.replace("*", key)) : key;
        return { ...message, key, member: claim(wanted) };
      }),
    nameAddedParams: () =>
      service.addedParams.map((added) => ({
        ...added,
        member: claim(toSnakeName(`${added.method} params`)),
      })),
  };
}

/** The members of a server's class. The handlers choose first. */
export function nameServerMembers(service: Service) {
  const scope = createClassScope(service, SERVER_ATTRIBUTES);
  const published = service.subscription?.notifications ?? [];
  return {
    handlers: scope.nameMessages(service.calls),
    listeners: scope.nameMessages(service.fromClient, "on *"),
    notifiers: scope.nameMessages(service.fromServer, "notify *"),
    publishers: scope.nameMessages(published, "publish *"),
    addedParams: scope.nameAddedParams(),
  };
}

/** The members of the class that declares an extension. */
export function nameDeclarationMembers(service: Service) {
  const scope = createClassScope(service, "on_extensions_registered");
  return {
    listeners: scope.nameMessages(service.onConnection, "on *"),
    addedParams: scope.nameAddedParams(),
  };
}

/** The members of a client's class. The methods' own functions choose first. */
export function nameClientMembers(service: Service) {
  const { calls, fromClient } = service;
  const scope = createClassScope(service, "descriptor");
  const paged = calls.filter((call) => call.paged);
  const streamed = calls.filter(({ streams }) => streams.length > 0);
  return {
    functions: {
      calls: scope.nameMessages(calls),
      pagers: scope.nameMessages(paged, "* pages"),
      streamers: scope.nameMessages(streamed, "* stream"),
      notifiers: scope.nameMessages(fromClient, "notify *"),
    },
    listen: scope.claim("listen"),
    serverSettings: scope.claim("server_settings"),
  };
}

/** The constants of `meta.py`: `TOOL_FIELDS`, and `REQUEST_LOCALE` for a request's key `com.example/locale`. */
export function nameAccessors({ meta, fields }: Service) {
  const takeName = createNamer({});
  const claim = (...words: string[]) =>
    takeName(toSnakeName(words.join(" ")).toUpperCase());
  return {
    fields: fields.map((added) => ({
      ...added,
      name: claim(added.place, "fields"),
    })),
    keys: meta
      .flatMap(({ keys }) => keys)
      .map((each) => ({
        ...each,
        name: claim(each.place, each.key.replace(/^[^/]*\//, "")),
      })),
  };
}

/** Each declared error with its class. */
export function nameErrors({ errors }: Service) {
  const classes = nameAll(
    errors,
    ({ name }) => name,
    (name) => toClassName(toErrorTypeName(name)),
  );
  return [...classes].map(([error, Class]) => ({ ...error, Class }));
}
