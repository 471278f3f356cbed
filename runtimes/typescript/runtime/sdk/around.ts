import type {
  CallToolResult,
  InputRequiredResult,
  RequestTypeMap,
  ResultTypeMap,
} from "@modelcontextprotocol/server";
import type { AddedParams, AddedResults, CompleteResult } from "../changes.js";
import type { AskingMethod, CoreMethod } from "../core.js";
import type { LISTEN, Reply } from "../envelope.js";
import type { Awaitable } from "../extension.js";
import type { CallbackResult } from "../sdk-patches/server/callback-results.js";

type Wrappable = CoreMethod | typeof LISTEN;

/** A result of a kind that some other mounted extension adds. Its kind may be any text but the core's two. */
type OtherResult = { resultType: `${string}/${string}` };

type CoreParams<Changes, Method extends Wrappable> = NonNullable<
  RequestTypeMap[Method]["params"]
> &
  AddedParams<Changes, Method>;

type CoreResult<Changes, Method extends Wrappable> =
  | CompleteResult<ResultTypeMap[Method], Changes>
  | (Method extends AskingMethod ? InputRequiredResult | OtherResult : never)
  | AddedResults<Changes, Method>;

/** Runs around a request. It may refuse it, answer it, or call `next` and change the params or the result. */
export type Around<Params, Result, Returned, Own> = (
  params: Params,
  context: Own,
  next: (params?: Params) => Promise<Result>,
) => Awaitable<Result | Returned>;

type AroundCore<Own, Changes> = {
  [Method in Wrappable]?: Around<
    CoreParams<Changes, Method>,
    CoreResult<Changes, Method>,
    | ResultTypeMap[Method]
    | (Method extends AskingMethod ? CallbackResult : never),
    Own
  >;
};

type AroundRequired<Own, Changes> = Changes extends { methods: infer Methods }
  ? {
      [Method in keyof Methods]?: Methods[Method] extends {
        params: infer Params;
        result: infer Result;
      }
        ? Around<Params, Result, Reply<Result>, Own>
        : never;
    }
  : unknown;

export type WithAround<Own, Changes = object> = {
  /** A function around any core request, or a method of a required extension. It runs whether or not the extension is negotiated. */
  around?: AroundCore<Own, Changes> & AroundRequired<Own, Changes>;
  decorate?: {
    /** Changes a copy of a tool's result, however it is delivered: at once, by `tasks/get` or in a notification. The context is that of the request which delivers it. */
    toolResult?(
      result: CallToolResult,
      name: string,
      context: Own,
    ): Awaitable<CallToolResult>;
  };
};
