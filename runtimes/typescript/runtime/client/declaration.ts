import type { Client, ClientExtension } from "@modelcontextprotocol/client";
import { asJson, assertValid, findIssue, UNCHECKED } from "../envelope.js";
import {
  getOwn,
  type Awaitable,
  type Extension,
  type Fields,
} from "../extension.js";
import { allowInputRequest } from "../sdk-patches/client/input-requests.js";
import { keepListedFields } from "../sdk-patches/client/listed-fields.js";
import { assertWellFormed } from "./decode.js";
import { completeClientSettings, recordDeclared } from "./support.js";

/** An extension with the client's settings, for `withExtensions` or the `extensions` of a new `Client`. */
export type Declaration<Changes = object> = ClientExtension & {
  readonly extension: Extension;
  readonly settings: Fields;
  /** Makes a client answer the extension's input requests, and keep its fields. */
  prepare(client: Client): void;
  /** Never set. Its type is what the extension changes in core calls. */
  readonly changes?: Changes;
};

/** A function for each kind of input request, by wire name. The signal aborts with the call that was asked. */
export type InputHandlers<Requests> = {
  [Method in keyof Requests]: Requests[Method] extends {
    params: infer Params;
    result: infer Result;
  }
    ? (params: Params, call: { signal: AbortSignal }) => Awaitable<Result>
    : never;
};

type AnyHandlers = InputHandlers<
  Record<string, { params: Fields; result: Fields }>
>;

export function createDeclaration<Changes>(
  extension: Extension,
  given: unknown,
  onInput?: object,
): Declaration<Changes> {
  const { id, requires = [], inputRequests = {}, fields } = extension;
  const settings = completeClientSettings(extension, given);
  const answerers = Object.keys(inputRequests).map((method) =>
    createAnswerer(extension, method, onInput as AnyHandlers | undefined),
  );
  const prepare = (client: Client): void => {
    recordDeclared(client, extension);
    for (const install of answerers) install(client);
    if (fields) keepListedFields(client);
  };
  return {
    id,
    extension,
    settings,
    prepare,
    setup(context) {
      for (const required of requires)
        context.require(required.id as `${string}/${string}`);
      context.capability(settings);
      if (extension.legacy === "experimental")
        context.client.registerCapabilities({
          experimental: { [id]: settings },
        });
      prepare(context.client);
    },
  };
}

/** What makes a client answer one kind of input request, with both directions checked. */
function createAnswerer(
  { id, inputRequests }: Extension,
  method: string,
  handlers: AnyHandlers | undefined,
): (client: Client) => void {
  const entry = getOwn(inputRequests, method);
  const handler = getOwn(handlers, method);
  if (!handler)
    throw new TypeError(`To declare "${id}", give a function for "${method}"`);
  return (client) => {
    allowInputRequest(client, method);
    client.setRequestHandler(
      method,
      { params: UNCHECKED },
      async (params, ctx) => {
        const issue = findIssue(entry?.params, params);
        assertWellFormed({ extension: id, method }, "input request", issue);
        const { signal } = ctx.mcpReq;
        const result = asJson(await handler(params, { signal }));
        assertValid(entry?.result, result, `answer to ${method}`);
        return result;
      },
    );
  };
}
