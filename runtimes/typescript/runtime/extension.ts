import type { Validator } from "./validation.js";

/** A JSON object whose fields have not been checked. */
export type Fields = Record<string, unknown>;

/** The params of a message that declares none. */
export type NoParams = { _meta?: Fields };

/** `Empty extends T` holds where no field of `T` is required. */
export type Empty = Record<string, never>;

export type Awaitable<T> = T | Promise<T>;

/** The fields that the protocol adds to a message, whatever its schema says. */
export type EnvelopeField = "_meta" | "ttlMs" | "cacheScope";

/** The schema of params or of a result. */
export type Shape = {
  readonly schema: Validator<unknown>;
  /** The envelope's fields that the schema declares. The others are removed before it checks a value. */
  readonly envelope?: readonly EnvelopeField[];
  /** Whether params that have required fields may be left out altogether. */
  readonly optional?: boolean;
};

/** The results of one method, by kind. */
export type Results = Readonly<Record<string, ResultEntry>>;

export type ResultEntry = Shape & {
  /** The required extension that owns the kind, where it is not this one. */
  readonly extension?: string;
};

export type NotificationEntry = {
  readonly method: string;
  readonly from: readonly string[];
  readonly params?: Shape | undefined;
};

export type MethodEntry = NotificationEntry & {
  readonly results: Results;
  readonly cacheable?: boolean;
  readonly clientMustDeclare?: boolean;
  /** The server setting that switches the method on. */
  readonly when?: string;
  /** The wire names of the notifications sent while the request is open. */
  readonly streams?: readonly string[];
  /** The param that is sent as the `Mcp-Name` header. */
  readonly nameHeader?: string;
  /** Whether `cursor` and `nextCursor` page through it. */
  readonly paged?: boolean;
};

/** Fields that an extension adds to an object of the core's. The schema sees only these. */
export type AddedFields = Shape & {
  readonly fields: readonly string[];
  /** The keys that it adds inside the core's `annotations`. */
  readonly annotations?: readonly string[];
};

/** What an extension adds to the filter of `subscriptions/listen`. */
export type Filter = AddedFields;

export type InputRequestEntry = {
  readonly params?: Validator<unknown>;
  readonly result: Validator<unknown>;
};

/** An extension as data. Methods and notifications are keyed by their names in code. */
export type Extension = {
  readonly id: string;
  /** What both sides add to their settings. Absent for the first revision. */
  readonly revision?: string | undefined;
  /** Whether a settings schema has the field `revision`. The schemas alone then say which revisions a peer may have. */
  readonly settingsDeclareRevision?: boolean | undefined;
  readonly serverSettings?: Validator<unknown>;
  readonly clientSettings?: Validator<unknown>;
  readonly capabilities?: readonly string[];
  readonly methods: Readonly<Record<string, MethodEntry>>;
  readonly notifications: Readonly<Record<string, NotificationEntry>>;
  /** More results for core methods, by wire name. */
  readonly extends?: Readonly<Record<string, Results>>;
  readonly filter?: Filter;
  /** The extensions that it builds on. */
  readonly requires?: readonly Extension[];
  /** More params for core methods, by wire name. */
  readonly params?: Readonly<Record<string, AddedFields>> | undefined;
  /** More fields for what a server lists. */
  readonly fields?:
    | { readonly [Place in "tool" | "resource" | "prompt"]?: AddedFields }
    | undefined;
  /** More kinds of input request, by wire name. */
  readonly inputRequests?:
    Readonly<Record<string, InputRequestEntry>> | undefined;
  /** How it is offered on an `initialize` connection. Default: true. */
  readonly legacy?: boolean | "experimental" | undefined;
  /** Whether notifications travel only to and from a client that has declared it. Default: true. */
  readonly clientMustDeclare?: boolean | undefined;
};

/** The wire names of the server's notifications that neither a stream nor a subscription carries. */
export function listLoneNotifications(extension: Extension): string[] {
  if (extension.filter) return [];
  const streamed = Object.values(extension.methods).flatMap(
    ({ streams = [] }) => streams,
  );
  return filterBySender("server", extension.notifications)
    .map(([, { method }]) => method)
    .filter((method) => !streamed.includes(method));
}

/** The entries of a table that one side sends, with their names in code. */
export function filterBySender<Entry extends NotificationEntry>(
  role: "client" | "server",
  table: Readonly<Record<string, Entry>>,
): [name: string, entry: Entry][] {
  return Object.entries(table).filter(([, { from }]) => from.includes(role));
}

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** An object's own value for a key that a peer or a schema chose, such as `constructor`. */
export function getOwn<T>(
  record: Readonly<Record<string, T>> | undefined,
  key: string,
): T | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}

/** The object under a key of an unchecked value. */
export function getFields(value: unknown, key: string): Fields | undefined {
  const inner = isFields(value) ? getOwn(value, key) : undefined;
  return isFields(inner) ? inner : undefined;
}

/** The same as `{ ...first, ...second }`, for code that runs on every request. On Node 20 it is slow to add fields to an object literal that starts with a spread. */
export function merge<First extends object, Second extends object>(
  first: First | undefined,
  second: Second | undefined,
): First & Second {
  const copy: object = { __proto__: Object.prototype, ...first, ...second };
  return copy as First & Second;
}

/** The named fields of an object, or undefined if it has none of them. */
export function pickFields(
  source: object | undefined,
  names: readonly string[],
): Fields | undefined {
  const entries = Object.entries(source ?? {}).filter(
    ([name, value]) => value !== undefined && names.includes(name),
  );
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
