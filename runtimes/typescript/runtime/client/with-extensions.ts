import type {
  CallToolRequestOptions,
  Client,
  InputRequiredResult,
  RequestTypeMap,
  ResultTypeMap,
} from "@modelcontextprotocol/client";
import type { AddedParams, AddedResults, CompleteResult } from "../changes.js";
import { CORE_REQUESTS, type AskingMethod, type CoreMethod } from "../core.js";
import {
  getOwn,
  type Awaitable,
  type Empty,
  type Fields,
} from "../extension.js";
import { callWith } from "./core-calls.js";
import type { Declaration } from "./declaration.js";

/** The params of a core method, with the fields that the extensions add. */
export type CallParams<Changes, Method extends CoreMethod> = NonNullable<
  RequestTypeMap[Method]["params"]
> &
  AddedParams<Changes, Method>;

/** Every kind of result that a core method gives with the extensions declared. */
export type CallResult<Changes, Method extends CoreMethod> =
  | CompleteResult<ResultTypeMap[Method], Changes>
  | (Method extends AskingMethod ? InputRequiredResult : never)
  | AddedResults<Changes, Method>;

/** A function around each core method. It may call `next` with other params, again, or not at all. */
export type ClientAround<Changes> = {
  [Method in CoreMethod]?: (
    params: CallParams<Changes, Method>,
    next: (
      params?: CallParams<Changes, Method>,
    ) => Promise<CallResult<Changes, Method>>,
    options: CallToolRequestOptions,
  ) => Awaitable<CallResult<Changes, Method>>;
};

export type ExtendedClient<Changes> = {
  /** Calls a core method with every extension declared, and accepts each kind that any of them adds. */
  call<Method extends CoreMethod>(
    method: Method,
    ...rest: Empty extends CallParams<Changes, Method>
      ? [params?: CallParams<Changes, Method>, options?: CallToolRequestOptions]
      : [params: CallParams<Changes, Method>, options?: CallToolRequestOptions]
  ): Promise<CallResult<Changes, Method>>;
};

type ChangesOf<Given extends Declaration> = NonNullable<Given["changes"]>;

type AnyAround = (
  params: Fields,
  next: (params?: Fields) => Promise<Fields>,
  options: CallToolRequestOptions,
) => Awaitable<Fields>;

/** Makes core calls with several extensions at once. The declarations may come from any output. */
export function withExtensions<const Given extends readonly Declaration[]>(
  client: Client,
  declarations: Given,
  options: { around?: NoInfer<ClientAround<ChangesOf<Given[number]>>> } = {},
): ExtendedClient<ChangesOf<Given[number]>> {
  const around = (options.around ?? {}) as Record<string, AnyAround>;
  Object.keys(around).forEach(assertCore);
  for (const declaration of declarations) declaration.prepare(client);

  const call = async (
    method: string,
    params: Fields = {},
    given: CallToolRequestOptions = {},
  ): Promise<Fields> => {
    assertCore(method);
    const next = (changed = params) =>
      callWith(client, declarations, method, changed, given);
    const wrapper = getOwn(around, method);
    return wrapper ? wrapper(params, next, given) : next();
  };
  return { call } as ExtendedClient<ChangesOf<Given[number]>>;
}

function assertCore(method: string): void {
  if (getOwn(CORE_REQUESTS, method)) return;
  throw new TypeError(
    `withExtensions takes core requests, and not "${method}"`,
  );
}
