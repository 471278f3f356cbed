import type { RequestOptions } from "@modelcontextprotocol/client";
import { SUBSCRIPTION_KEY, type Sent } from "../envelope.js";
import {
  getOwn,
  filterBySender,
  type Empty,
  type Fields,
  type MethodEntry,
} from "../extension.js";
import {
  assertWellFormed,
  createMalformedError,
  decodeNotification,
  findNotification,
  type Received,
} from "./decode.js";
import { createQueue, type StreamOptions } from "./queue.js";
import { request, type CallOptions } from "./request.js";
import {
  createDeclarer,
  findUnsupportedError,
  type Binding,
} from "./support.js";
import { withExchange } from "../sdk-patches/client/exchange.js";

/** Params may be left out where they are optional, or none of their fields is required. */
type Arguments<Params, Options> = Empty extends (
  undefined extends Params ? Empty : Sent<Params>
)
  ? [params?: Sent<Params>, options?: Options]
  : [params: Sent<Params>, options?: Options];

/** Calls a method, and returns its checked result. */
export type Method<Params, Result> = <Fallback = never>(
  ...call: Arguments<Params, CallOptions<Fallback>>
) => Promise<Result | NoInfer<Fallback>>;

export type PagedMethod<Params, Result> = {
  /** Each page in turn, following `nextCursor`. */
  pages(...call: Arguments<Params, RequestOptions>): AsyncIterable<Result>;
};

/** The notifications of an open request, and then its result. Leaving the loop early cancels it. */
export type Stream<Notification, Result> = AsyncIterable<Notification> & {
  result: Promise<Result>;
};

export type StreamingMethod<Params, Result, Notification> = {
  /** Calls the method, with no time-out unless one is given, apart from the 24 days that a timer can hold. */
  stream(
    ...call: Arguments<Params, RequestOptions & StreamOptions>
  ): Stream<Notification, Result>;
};

/** A function for each of an extension's methods. Generated code holds their types. */
export function bindMethods(binding: Binding): unknown {
  const functions = filterBySender("client", binding.extension.methods).map(
    ([name, entry]) => [
      name,
      Object.assign(
        (params?: Fields, options?: CallOptions<Fields>) =>
          request(binding, entry, params, options),
        entry.paged && { pages: readPages.bind(undefined, binding, entry) },
        entry.streams && { stream: openStream.bind(undefined, binding, entry) },
      ),
    ],
  );
  return Object.fromEntries(functions);
}

async function* readPages(
  binding: Binding,
  entry: MethodEntry,
  first?: Fields,
  options?: RequestOptions,
): AsyncIterable<Fields> {
  const seen = new Set([first?.["cursor"]]);
  let params = first;
  for (;;) {
    const page = await request(binding, entry, params, options);
    yield page;
    const cursor = page["nextCursor"];
    if (cursor === undefined || cursor === null) return;
    const repeated = {
      path: ["nextCursor"],
      message: "repeats an earlier cursor",
    };
    assertWellFormed(
      { extension: binding.extension.id, method: entry.method },
      "result",
      seen.has(cursor) ? repeated : undefined,
      page,
    );
    seen.add(cursor);
    params = { ...first, cursor };
  }
}

function openStream(
  binding: Binding,
  entry: MethodEntry,
  params?: Fields,
  options: RequestOptions & StreamOptions = {},
): Stream<Received, Fields> {
  const { extension } = binding;
  const subject = { extension: extension.id, method: entry.method };
  const queue = createQueue<Received>(subject, options);
  const onAmbiguous = () =>
    queue.push(() => {
      throw createMalformedError(subject, "notification", {
        path: ["_meta", SUBSCRIPTION_KEY],
        message: "is required where it may belong to another request",
      });
    });
  const onNotification = (method: string, sent: Fields): void => {
    const notification = findNotification(extension, method);
    if (notification && entry.streams?.includes(method))
      queue.push(() => decodeNotification(extension.id, notification, sent));
  };
  const result = request(
    binding,
    entry,
    params,
    { ...options, signal: queue.signal },
    { onNotification, onAmbiguous },
  ).finally(queue.throwIfFailed);
  result.then(queue.end, queue.fail);
  return { ...queue.items, result };
}

/** Sends one of the notifications that an extension's client may. */
export async function notifyServer(
  binding: Binding,
  name: string,
  params: object = {},
): Promise<void> {
  const { client, extension } = binding;
  const method = getOwn(extension.notifications, name)?.method;
  if (!method)
    throw new TypeError(`"${extension.id}" has no notification "${name}"`);
  const unsupported = findUnsupportedError(binding, method);
  if (unsupported) throw unsupported;
  await withExchange(
    client,
    { declare: createDeclarer(binding, method) },
    (mark) => client.notification({ method, params: { ...params, ...mark } }),
  );
}
