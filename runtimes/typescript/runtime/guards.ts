import type { Check } from "./validation/run.js";
import { isValid } from "./validation/validator.js";
import { isObject } from "./validation/values.js";

// No name here starts with `is`, since it could clash with a generated guard's.

/** A result's `resultType`. The specification reads an absent one as `complete`. An error, an array or a promise is no result. */
export function readKind(result: unknown): unknown {
  if (Object.prototype.toString.call(result) !== "[object Object]")
    return undefined;
  const { resultType = "complete" } = result as { resultType?: unknown };
  return resultType;
}

/** Whether a value is a result of this kind that passes this check. */
export function fitsResult(
  value: unknown,
  kind: string,
  check: Check,
): boolean {
  return readKind(value) === kind && isValid(value, check);
}

/** A result without the `_meta` that the protocol adds, for a schema that would refuse it. Any other value is unchanged. */
export function withoutMeta(value: unknown): unknown {
  if (readKind(value) === undefined) return value;
  const { _meta, ...declared } = value as Record<string, unknown>;
  return _meta === undefined ? value : declared;
}

/** Whether a value is an object that passes the checks of a union and of one of its members. */
export function fitsMember(
  value: unknown,
  member: Check,
  union: Check,
): boolean {
  return isObject(value) && isValid(value, member) && isValid(value, union);
}

/** A function for each kind of a result. */
export type Cases<Result extends { resultType: string }> = {
  [Kind in Result["resultType"]]: (
    result: Extract<Result, { resultType: Kind }>,
  ) => unknown;
};

/** `matchResult` for the results of one method. */
export type Match<Result extends { resultType: string }> = <
  Given extends Cases<Result>,
>(
  result: Result,
  cases: Given,
) => ReturnType<Given[Result["resultType"]]>;

/** Calls the case for the result's kind. A kind without a case is a compile error. */
export function matchResult<
  Result extends { resultType: string },
  Given extends Cases<Result>,
>(result: Result, cases: Given): ReturnType<Given[Result["resultType"]]> {
  const kind = readKind(result);
  if (typeof kind !== "string" || !Object.hasOwn(cases, kind)) {
    throw new TypeError(
      `No case matches the result kind ${JSON.stringify(kind)}`,
    );
  }
  const handle: (result: never) => unknown =
    cases[kind as Result["resultType"]];
  return handle(result as never) as ReturnType<Given[Result["resultType"]]>;
}

/** A JSON-RPC error that an extension declares. */
export type DeclaredError<Code extends number, Data = unknown> = {
  code: Code;
  message: string;
  data: Data;
};

/** Whether an error has a declared code, a message and, where the declaration has a check for it, valid data. */
export function fitsDeclaration(
  error: unknown,
  code: number,
  checkData?: Check,
): boolean {
  if (!isObject(error) || error["code"] !== code) return false;
  const { message, data } = error;
  return (
    typeof message === "string" &&
    (!checkData || (data !== undefined && isValid(data, checkData)))
  );
}
