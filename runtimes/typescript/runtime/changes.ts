// The types of what an extension changes in core calls. Generated code describes one extension as
// `{ results?, params?, fields?, methods? }`, with a type for each method or place.
// For several extensions, `Changes` is the union of their descriptions.

type Lookup<Changes, Part extends string, Key> = Changes extends {
  [_ in Part]: infer Table;
}
  ? Key extends keyof Table
    ? (value: Table[Key]) => void
    : never
  : never;

/** The fields of every extension at once. Any of them may be absent. */
type Together<Found> = [Found] extends [(value: infer All) => void]
  ? unknown extends All
    ? unknown
    : {
        [Key in keyof All]?: Key extends "annotations"
          ? Partial<All[Key]>
          : All[Key];
      }
  : unknown;

/** The result kinds that are added to a method. */
export type AddedResults<Changes, Method> =
  Lookup<Changes, "results", Method> extends infer Found
    ? Found extends (value: infer Result) => void
      ? Result
      : never
    : never;

/** The fields that are added to a method's params. */
export type AddedParams<Changes, Method> = Together<
  Lookup<Changes, "params", Method>
>;

type Places = { tools: "tool"; resources: "resource"; prompts: "prompt" };

/** A core result with its kind, and with the fields that are added to the entries that it lists. */
export type CompleteResult<Result, Changes> = { resultType: "complete" } & {
  [Key in keyof Result]: Key extends keyof Places
    ? Result[Key] extends (infer Entry)[]
      ? (Entry & Together<Lookup<Changes, "fields", Places[Key]>>)[]
      : Result[Key]
    : Result[Key];
};
