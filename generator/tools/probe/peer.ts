import {
  isJsonObject,
  toObject,
  getOwn,
  type JsonObject,
  type JsonValue,
} from "../../model/json.js";
import type { Method } from "../../model/model.js";
import { isCrash } from "./check.js";
import {
  isExperimentalKey,
  makeBroken,
  PROTOCOL_VERSION,
  type Heard,
  type Reply,
  type Sending,
  type Transport,
} from "./transport.js";

type Target = Pick<Method, "method" | "nameHeader">;

/** A request that is under way. */
export type Exchange = {
  id: number;
  /** The notifications so far. */
  heard: Heard[];
  /** Waits until a test passes or the request has ended, by default at most the time-out. */
  until(test: () => boolean, ms?: number): Promise<void>;
  /** Returns the reply. If none has come yet, it cancels the request. */
  close(): Promise<Reply>;
};

/** The notifications of all requests, and those that come outside any, in the order of their arrival. */
export type Inbox = {
  /** Removes the first notification that passes a test, and waits for one at most the time-out. */
  take(test: (heard: Heard) => boolean): Promise<Heard | undefined>;
  close(): void;
};

type Headers = Record<string, string>;

type CallOptions = {
  /** Whether to leave at the first notification, for a stream that may never end. */
  isBrief?: boolean;
  headers?: Headers;
};

/** The server under test. */
export type Peer = {
  /** Sends a request that declares the given extensions. */
  call(
    target: Target,
    params: JsonObject,
    extensions: JsonObject,
    options?: CallOptions,
  ): Promise<Reply & { heard: Heard[] }>;
  /** Sends such a request, and leaves it open. */
  open(
    target: Target,
    params: JsonObject,
    extensions: JsonObject,
    headers?: Headers,
  ): Exchange;
  /** Sends a notification. Gives a sentence if that failed. */
  notify(
    method: string,
    params: JsonObject,
    extensions: JsonObject,
    headers: Headers,
  ): Promise<string | undefined>;
  /** Collects notifications from now on. Only one inbox is open at a time. */
  openInbox(): Inbox;
  readonly isStdio: boolean;
  /** Each reply so far that shows a failure of the server. */
  crashes: { method: string; reply: Reply }[];
  /** Opens as a client of 2025-11-25 does. Undefined where that would disturb the other requests. */
  initialize(capabilities: JsonObject): Promise<Reply> | undefined;
  /** The items of `tools/list` or another list, up to the first page that fails, and the reply for that page. */
  list(
    noun: "tools" | "resources" | "prompts",
    extensions: JsonObject,
    headers?: Headers,
  ): Promise<{ items: JsonObject[]; failure?: Reply }>;
};

/** A server could hand out cursors for ever. */
const MAX_PAGES = 50;

/** The most notifications that are kept for one request, or in an inbox. */
const MAX_HEARD = 1000;

export const LEGACY_VERSION = "2025-11-25";

const VERSION_KEY = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities";

export function makeInitializeParams(capabilities: JsonObject): JsonObject {
  const clientInfo = { name: "mcp-extgen probe", version: "1" };
  return { protocolVersion: LEGACY_VERSION, capabilities, clientInfo };
}

/** The params with the `_meta` that every request needs. */
export function addEnvelope(
  params: JsonObject,
  extensions: JsonObject,
): JsonObject {
  const places = ["extensions", "experimental"].flatMap((place) => {
    const entries = Object.entries(extensions).filter(
      ([id]) => isExperimentalKey(id) === (place === "experimental"),
    );
    return entries.length > 0
      ? [[place, Object.fromEntries(entries)] as const]
      : [];
  });
  const _meta = {
    ...(isJsonObject(params["_meta"]) && params["_meta"]),
    [VERSION_KEY]: PROTOCOL_VERSION,
    [CAPABILITIES_KEY]: Object.fromEntries(places),
  };
  return { ...params, _meta };
}

/** The params as a legacy request has them, and the extensions that their envelope declared. */
export function removeEnvelope({ _meta, ...bare }: JsonObject) {
  const others = Object.entries(toObject(_meta)).filter(
    ([key]) => key !== VERSION_KEY && key !== CAPABILITIES_KEY,
  );
  const params =
    others.length > 0 ? { ...bare, _meta: Object.fromEntries(others) } : bare;
  const { extensions, experimental } = toObject(
    toObject(_meta)[CAPABILITIES_KEY],
  );
  const declared = { ...toObject(extensions), ...toObject(experimental) };
  return { params, declared };
}

/** Lets one caller wait for a test to pass. Whatever may change the test's answer calls `wake`. */
function createWaiter(signal: AbortSignal | undefined) {
  let check = () => {};
  return {
    wake: () => check(),
    until: async (test: () => boolean, ms: number): Promise<void> => {
      await new Promise<void>((resolve) => {
        const finish = () => {
          clearTimeout(timer);
          signal?.removeEventListener("abort", finish);
          resolve();
        };
        const timer = setTimeout(finish, ms);
        signal?.addEventListener("abort", finish);
        check = () => {
          if (test() || signal?.aborted) finish();
        };
        check();
      });
      signal?.throwIfAborted();
    },
  };
}

export function createPeer(
  transport: Transport,
  timeoutMs: number,
  signal?: AbortSignal,
): Peer {
  let lastId = 0;
  let collect: ((heard: Heard) => void) | undefined;

  const call: Peer["call"] = async (
    { method, nameHeader },
    params,
    extensions,
    { isBrief, headers = {} } = {},
  ) => {
    const mirrored: Record<string, string> = {};
    const name = nameHeader && getOwn(params, nameHeader);
    if (typeof name === "string") mirrored["Mcp-Name"] = name;
    if (method === "tools/call") {
      const tool = (await list("tools", extensions, headers)).items.find(
        (tool) => tool["name"] === name,
      );
      Object.assign(
        mirrored,
        listParamHeaders(tool?.["inputSchema"], params["arguments"]),
      );
    }
    return send(
      method,
      addEnvelope(params, extensions),
      { mirrored, headers },
      isBrief,
    );
  };

  const initialize: Peer["initialize"] = (capabilities) => {
    if (transport.isStdio) return undefined;
    return send("initialize", makeInitializeParams(capabilities), {
      version: LEGACY_VERSION,
    });
  };

  const crashes: Peer["crashes"] = [];
  const addStop = (own: AbortSignal) =>
    signal ? AbortSignal.any([signal, own]) : own;

  function begin(
    method: string,
    params: JsonObject,
    options: Omit<Sending, "signal">,
  ): Exchange {
    signal?.throwIfAborted();
    const id = ++lastId;
    const heard: Heard[] = [];
    const leaving = new AbortController();
    let hasEnded = false;
    const { wake, until } = createWaiter(signal);
    const sending = transport
      .send(
        { jsonrpc: "2.0", id, method, params },
        {
          ...options,
          signal: addStop(leaving.signal),
          hear(message) {
            if (heard.length < MAX_HEARD) heard.push(message);
            collect?.(message);
            wake();
          },
        },
      )
      .then((reply): Reply => {
        if (reply.type !== "broken" || !leaving.signal.aborted) return reply;
        return heard.length > 0
          ? {
              type: "broken",
              cause: "The server began a stream, and kept it open.",
              open: true,
            }
          : makeBroken(`No answer came within ${timeoutMs / 1000} s.`);
      })
      .then((reply) => {
        if (isCrash(reply)) crashes.push({ method, reply });
        return reply;
      })
      .finally(() => {
        hasEnded = true;
        wake();
      });
    // The caller gets a rejection from `close`, so it must not count as unhandled before then.
    sending.catch(() => {});
    return {
      id,
      heard,
      until: (test, ms = timeoutMs) => until(() => hasEnded || test(), ms),
      close() {
        if (!hasEnded) leaving.abort();
        return sending;
      },
    };
  }

  async function send(
    method: string,
    params: JsonObject,
    options: Omit<Sending, "signal">,
    isBrief = false,
  ) {
    const exchange = begin(method, params, options);
    await exchange.until(() => isBrief && exchange.heard.length > 0);
    return { ...(await exchange.close()), heard: exchange.heard };
  }

  const list: Peer["list"] = async (noun, extensions, headers = {}) => {
    const items: JsonObject[] = [];
    let params = {};
    for (let pages = 0; pages < MAX_PAGES; pages++) {
      const reply = await call({ method: `${noun}/list` }, params, extensions, {
        headers,
      });
      if (reply.type !== "result") return { items, failure: reply };
      const { [noun]: page, nextCursor } = reply.result;
      if (!Array.isArray(page))
        return {
          items,
          failure: makeBroken(`The result has no list "${noun}".`),
        };
      items.push(...page.filter(isJsonObject));
      if (typeof nextCursor !== "string") break;
      params = { cursor: nextCursor };
    }
    return { items };
  };

  function openInbox(): Inbox {
    const waiting: Heard[] = [];
    const { wake, until } = createWaiter(signal);
    const closing = new AbortController();
    const hear = (heard: Heard) => {
      if (waiting.length < MAX_HEARD) waiting.push(heard);
      wake();
    };
    collect = hear;
    void transport.listen({ signal: closing.signal, hear });
    return {
      async take(test) {
        const find = () => waiting.findIndex(test);
        await until(() => find() >= 0, timeoutMs);
        return find() < 0 ? undefined : waiting.splice(find(), 1)[0];
      },
      close() {
        collect = undefined;
        closing.abort();
      },
    };
  }

  return {
    call,
    open: ({ method }, params, extensions, headers = {}) =>
      begin(method, addEnvelope(params, extensions), { headers }),
    notify: (method, params, extensions, headers) =>
      transport.notify(
        { jsonrpc: "2.0", method, params: addEnvelope(params, extensions) },
        { signal: addStop(AbortSignal.timeout(timeoutMs)), headers },
      ),
    openInbox,
    crashes,
    initialize,
    list,
    get isStdio() {
      return transport.isStdio === true;
    },
  };
}

/** The arguments that a tool's schema marks with `x-mcp-header`. */
function listParamHeaders(
  schema: JsonValue | undefined,
  value: JsonValue | undefined,
): Record<string, string> {
  if (!isJsonObject(schema) || value === undefined || value === null) return {};
  const { "x-mcp-header": name, properties } = schema;
  if (typeof value !== "object") {
    return typeof name === "string"
      ? { [`Mcp-Param-${name}`]: String(value) }
      : {};
  }
  if (!isJsonObject(properties)) return {};
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, field]) =>
      Object.entries(listParamHeaders(getOwn(properties, key), field)),
    ),
  );
}
