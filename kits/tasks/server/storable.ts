import { asJson } from "#runtime/envelope.js";
import { invalidParams, rpcError } from "#runtime/server/errors.js";
import { MAX_DEPTH } from "#runtime/validation/run.js";

/** A tool's value as it will come back from the store. Throws if JSON cannot hold it. */
export function toStorable(value: unknown): unknown {
  const json = value === undefined ? undefined : asJson(value);
  if (isTooDeep(json))
    throw new RangeError(`A value nests more than ${MAX_DEPTH} levels deep.`);
  return json;
}

export function refuseTooDeep(sent: unknown) {
  if (isTooDeep(sent))
    throw invalidParams(
      `The request nests more than ${MAX_DEPTH} levels deep.`,
    );
}

/** Throws an error with the given code if the value's JSON is longer than `limit` bytes. */
export function refuseTooLarge(
  value: unknown,
  { subject, code, limit }: { subject: string; code: number; limit: number },
) {
  const bytes = Buffer.byteLength(JSON.stringify(value));
  if (bytes <= limit) return;
  throw rpcError(
    code,
    `${subject} is too large to store: ${bytes} bytes, and the limit is ${limit}.`,
    { reason: "too_large", limit },
  );
}

/**
 * `JSON.stringify` overflows the stack on a very deep value, and such a task
 * could be neither updated nor sent.
 */
function isTooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null) return false;
  return (
    depth > MAX_DEPTH ||
    Object.values(value).some((item) => isTooDeep(item, depth + 1))
  );
}
