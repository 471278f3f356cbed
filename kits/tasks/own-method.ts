import type { Fields, MethodEntry, NoParams } from "#runtime/extension.js";
import type { Validator } from "#runtime/validation.js";

// An extension that requires Tasks may answer its own methods with a task.

/** An entry of a generated method table, such as `notesMethods.export`, with a task among its results. */
export type MethodWithTask = MethodEntry & {
  readonly results: { readonly task: object };
};

export type ParamsOf<Entry> = Entry extends {
  params: { schema: Validator<infer Params> };
}
  ? Params
  : NoParams;

/**
 * The result of the method's task: the method's complete result, or any object
 * if it declares none.
 */
export type FinalResultOf<Entry> = Entry extends {
  results: { complete: { schema: Validator<infer Result> } };
}
  ? Result
  : Fields;

/**
 * The task of a method is stored with this prefix and the method's name as its
 * `tool`. A tool's name has no colon, so the two cannot clash.
 */
export const METHOD_PREFIX = "method:";
