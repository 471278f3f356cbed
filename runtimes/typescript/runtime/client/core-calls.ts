import type {
  CallToolRequestOptions,
  CallToolRequestParams,
  Client,
} from "@modelcontextprotocol/client";
import { CORE_KINDS, findListKey } from "../core.js";
import { assertValid } from "../envelope.js";
import {
  getOwn,
  pickFields,
  type Extension,
  type Fields,
} from "../extension.js";
import { findListedIssue } from "../fields.js";
import {
  assertWellFormed,
  decodeResult,
  createDisconnectedError,
} from "./decode.js";
import {
  advertisesOtherRevision,
  findUnsupportedError,
  createDeclarer,
  listWithRequired,
  type Binding,
} from "./support.js";
import { withExchange, type Exchange } from "../sdk-patches/client/exchange.js";

/** The SDK's options for a request, and what to declare in place of the client's own declaration. */
export type CoreCallOptions<Settings> = CallToolRequestOptions & {
  settings?: Settings;
};

/** Calls a core method with an extension declared, and accepts the result kinds that it adds. */
export function callCore<Result>(
  { extension, client }: Binding,
  method: string,
  params: object,
  { settings, ...options }: CoreCallOptions<unknown> = {},
): Promise<Result> {
  const declared = [{ extension, settings }];
  return callWith(client, declared, method, params, options) as Promise<Result>;
}

/** Calls a core method with some extensions declared, and checks all that they add to it. */
export async function callWith(
  client: Client,
  given: readonly Pick<Binding, "extension" | "settings">[],
  method: string,
  params: object,
  options: CallToolRequestOptions,
): Promise<Fields> {
  const isUsable = (extension: Extension) =>
    !advertisesOtherRevision({ extension, client });
  const all = given.flatMap(({ extension }) => listWithRequired(extension));
  for (const extension of all) {
    const added = getOwn(extension.params, method);
    const values = added && pickFields(params, added.fields);
    if (!values) continue;
    assertValid(added.schema, values, `params for ${method}`);
    // A server of another revision would misread the params, or serve the call without them.
    const unsupported =
      !isUsable(extension) &&
      findUnsupportedError({ extension, client }, method);
    if (unsupported) throw unsupported;
  }
  // The call goes on without an extension of which the server has another revision.
  const extensions = all.filter(isUsable);
  const declarers = given
    .filter(({ extension }) => isUsable(extension))
    .map(({ extension, settings }) =>
      createDeclarer({ extension, client, settings }, method),
    );
  const exchange: Exchange = {
    declare: (own) => declarers.reduce((sum, declare) => declare(sum), own),
  };
  // An error names the extension that it is about, or else the first.
  const subject = (about = all[0]) => ({
    extension: about?.id ?? "",
    method,
  });

  let result: Fields;
  try {
    result = await withExchange<Fields>(client, exchange, (mark) => {
      const marked = { ...params, ...mark } as CallToolRequestParams;
      // Only `callTool` sends the `Mcp-Param-*` headers and checks `outputSchema`.
      return method === "tools/call"
        ? client.callTool(marked, options)
        : client.request(
            { method: method as "tools/call", params: marked },
            options,
          );
    });
  } catch (error) {
    if (exchange.dropped) throw createDisconnectedError(subject());
    const raw = exchange.result;
    if (!raw || CORE_KINDS.includes(raw["resultType"])) throw error;
    const owner = extensions.find((extension) =>
      Object.keys(getOwn(extension.extends, method) ?? {}).some(
        (kind) => kind === raw["resultType"],
      ),
    );
    return decodeResult(
      subject(owner),
      raw,
      getOwn(owner?.extends, method) ?? {},
    );
  }
  // The SDK removes the fields that it does not know from what is listed.
  const raw = exchange.result;
  if (!raw || !findListKey(method))
    return { resultType: "complete", ...result };
  for (const extension of extensions) {
    const issue = findListedIssue(method, raw, extension);
    assertWellFormed(subject(extension), "result", issue, raw);
  }
  return raw;
}

/** Checks a tool's result that arrived some other way, as `callTool` would have. Nothing is sent. */
export async function checkToolOutput(
  client: Client,
  name: string,
  result: object,
  options?: Pick<CallToolRequestOptions, "toolDefinition">,
): Promise<void> {
  const exchange: Exchange = {
    declare: (declared) => declared,
    answer: { ...result },
  };
  await withExchange(client, exchange, (mark) =>
    client.callTool({ name, ...mark }, options),
  );
}
