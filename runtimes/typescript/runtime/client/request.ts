import type { RequestOptions } from "@modelcontextprotocol/client";
import { UNCHECKED } from "../envelope.js";
import type { Fields, MethodEntry } from "../extension.js";
import { LONGEST_DELAY_MS } from "../waiting.js";
import { decodeResult, createDisconnectedError } from "./decode.js";
import { createNameHeaders } from "../sdk-patches/client/name-header.js";
import {
  createDeclarer,
  findUnsupportedError,
  type Binding,
} from "./support.js";
import { withExchange, type Exchange } from "../sdk-patches/client/exchange.js";

/** The SDK's options for a request, and what to return in place of asking a server that lacks the method. */
export type CallOptions<Fallback = never> = RequestOptions & {
  fallback?: () => Fallback | Promise<Fallback>;
};

/** Calls one of an extension's methods, and returns its checked result. */
export async function request(
  binding: Binding,
  entry: MethodEntry,
  params: Fields = {},
  { fallback, ...given }: CallOptions<Fields> = {},
  listeners?: Pick<Exchange, "onNotification" | "onAmbiguous">,
): Promise<Fields> {
  const { client } = binding;
  const { method, streams, nameHeader } = entry;
  const unsupported = findUnsupportedError(binding, method, entry.when);
  if (unsupported && fallback) return fallback();
  if (unsupported) throw unsupported;

  const exchange: Exchange = {
    declare: createDeclarer(binding, method),
    streams,
    ...listeners,
  };
  if (nameHeader && client.getProtocolEra() !== "legacy")
    exchange.headers = createNameHeaders(client, params[nameHeader]);
  // `input_required` is not a kind of this method, so the SDK must not answer it.
  const options = { ...given, allowInputRequired: true };
  // The SDK has no way to say "no time-out".
  if (streams) options.timeout ??= LONGEST_DELAY_MS;

  const subject = { extension: binding.extension.id, method };
  let failure: unknown;
  await withExchange(client, exchange, (mark) =>
    client.request(
      { method, params: { ...params, ...mark } },
      UNCHECKED,
      options,
    ),
  ).catch((error: unknown) => (failure = error));
  if (!exchange.result)
    throw exchange.dropped ? createDisconnectedError(subject) : failure;
  return decodeResult(subject, exchange.result, entry.results, entry.cacheable);
}
