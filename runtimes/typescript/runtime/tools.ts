// Pages import this file, so it imports nothing but types.
import type {
  CallToolResult,
  RequestOptions,
} from "@modelcontextprotocol/client";

/** A tool whose type tells its callers what they send and what `structuredContent` they get. */
export type TypedTool<
  Name extends string = string,
  Input = unknown,
  Output = unknown,
> = {
  name: Name;
  /** Exists only for the compiler. */
  readonly "~types"?: { input: Input; output: Output };
};

/** The type of one tool, a union of tools, or a list of them. */
export type ToolSet = TypedTool | readonly TypedTool[];

type Each<Tools> = Tools extends readonly (infer Tool)[] ? Tool : Tools;

/** The names in a set of tools. */
export type ToolName<Tools extends ToolSet> = Extract<
  Each<Tools>,
  TypedTool
>["name"];

type Types<Tool, Name> =
  Tool extends TypedTool<infer Own, infer Input, infer Output>
    ? Name extends Own
      ? { input: Input; output: Output }
      : never
    : never;

/** The arguments that a caller sends to a tool. Those that have a default may be left out. */
export type ToolInput<Tools extends ToolSet, Name = ToolName<Tools>> = Types<
  Each<Tools>,
  Name
>["input"];

/** The `structuredContent` of a tool that succeeds. It is `unknown` if the tool has no `outputSchema`. */
export type ToolOutput<Tools extends ToolSet, Name = ToolName<Tools>> = Types<
  Each<Tools>,
  Name
>["output"];

/** A tool's result. Its `structuredContent` has a type once you have ruled out `isError`. */
export type ToolResult<Tools extends ToolSet, Name = ToolName<Tools>> = Pick<
  CallToolResult,
  "content" | "_meta"
> &
  (
    | { isError: true; structuredContent?: unknown }
    | { isError?: false; structuredContent: ToolOutput<Tools, Name> }
  );

/** What a tool returns beside `content`. With an `outputSchema`, only an error may leave out `structuredContent`. */
export type ToolReturn<Output> = unknown extends Output
  ? { isError?: boolean | undefined; structuredContent?: unknown }
  : | { isError?: boolean | undefined; structuredContent: Output }
    | { isError: true; structuredContent?: Output };

/** The options that the SDK's client, `withTasks` and a page all take with a call. */
export type ToolCallOptions = Pick<
  RequestOptions,
  "signal" | "timeout" | "onprogress"
>;

/** The arguments may be left out if none is required. */
type CallRest<Input, Options> =
  Record<string, never> extends Input
    ? [args?: Input, options?: Options]
    : [args: Input, options?: Options];

/** Calls tools by name, with their arguments and results typed. */
export type TypedTools<Tools extends ToolSet, Options = ToolCallOptions> = {
  call<Name extends ToolName<Tools>>(
    name: Name,
    ...rest: CallRest<ToolInput<Tools, Name>, Options>
  ): Promise<ToolResult<Tools, Name>>;
};

/**
 * Gives a client the types of a server's tools, as in `typedTools<typeof tools>(client)`.
 * Import `tools` with `import type`, so that none of the server's code is loaded.
 * It adds no check of its own: the server checks arguments and results against their schemas.
 */
export function typedTools<
  Tools extends ToolSet,
  Options = ToolCallOptions,
>(client: {
  callTool(
    params: { name: string; arguments: Record<string, unknown> },
    options?: Options,
  ): Promise<object>;
}): TypedTools<Tools, Options> {
  const call = (name: string, args = {}, options?: Options) =>
    client.callTool({ name, arguments: args }, options);
  return { call } as TypedTools<Tools, Options>;
}
