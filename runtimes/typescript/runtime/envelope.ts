import {
  merge,
  type EnvelopeField,
  type Fields,
  type Shape,
} from "./extension.js";
import type { Issue, Validator } from "./validation.js";

/** The first revision in which each request declares its extensions. */
export const REVISION = "2026-07-28";

export const LISTEN = "subscriptions/listen";
export const ACKNOWLEDGED = "notifications/subscriptions/acknowledged";
export const CANCELLED = "notifications/cancelled";
export const REVISION_KEY = "io.modelcontextprotocol/protocolVersion";
export const CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities";
export const SUBSCRIPTION_KEY = "io.modelcontextprotocol/subscriptionId";

/** What a result means when it says nothing of caching. */
const NOT_CACHED = { ttlMs: 0, cacheScope: "private" };
const CACHE_HINTS = ["ttlMs", "cacheScope"] as const;

/** Like `Omit`, but it keeps named fields beside an index signature. */
type Without<T, Key> = { [K in keyof T as K extends Key ? never : K]: T[K] };

type OptionalMeta<T> = {
  _meta?: T extends { _meta?: infer Meta } ? Partial<Meta> & Fields : Fields;
};

/** Params as their sender writes them: the protocol's own `_meta` keys are added later. */
export type Sent<Params> = Params extends undefined
  ? undefined
  : Without<Params, "_meta"> & OptionalMeta<Params>;

/** A result as a handler writes it: only a kind other than `complete` is spelled out. */
export type Reply<Result> = Result extends { resultType: infer Kind }
  ? "complete" extends Kind
    ? Sent<Without<Result, "resultType">> & { resultType?: "complete" }
    : Sent<Result>
  : Sent<Result>;

/** A result whose cache hints are filled in where a handler leaves them out. */
export type Cacheable<Result> = Result extends unknown
  ? Without<Result, "ttlMs" | "cacheScope"> & {
      ttlMs?: number;
      cacheScope?: "public" | "private";
    }
  : never;

/** A schema for the SDK that accepts anything. The SDK removes the envelope before it validates, so the real check is made here. */
export const UNCHECKED: Validator<Fields> = {
  "~standard": {
    version: 1,
    vendor: "mcp-extgen",
    validate: (value) => ({ value: value as Fields }),
  },
};

/** The first way in which a value fails its schema. */
export function findIssue(
  schema: Validator<unknown> | undefined,
  value: unknown,
): Issue | undefined {
  return schema?.["~standard"].validate(value).issues?.[0];
}

/** `note.tags.1: must be a string` */
export function describeIssue({ path, message }: Issue): string {
  return path.length > 0 ? `${path.join(".")}: ${message}` : message;
}

/** Throws a `TypeError` for an invalid value that this side's own code has made. */
export function assertValid(
  schema: Validator<unknown> | undefined,
  value: unknown,
  subject: string,
): void {
  const issue = findIssue(schema, value);
  if (issue) throwInvalid(subject, issue);
}

export function throwInvalid(subject: string, issue: Issue): never {
  throw new TypeError(`Invalid ${subject}: ${describeIssue(issue)}`);
}

/** A value as its receiver will read it, without `undefined` and with dates as text. */
export function asJson<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}

/** JSON text that is the same for equal values, whatever the order of their keys. */
export function toCanonicalJson(value: unknown): string {
  return JSON.stringify(value, (_, inner: unknown) =>
    typeof inner === "object" && inner !== null && !Array.isArray(inner)
      ? Object.fromEntries(
          Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)),
        )
      : inner,
  );
}

function omitUndeclared(
  message: Fields,
  fields: readonly EnvelopeField[],
  shape: Shape | undefined,
): Fields {
  const hidden: string[] = fields.filter(
    (field) => field in message && !shape?.envelope?.includes(field),
  );
  if (hidden.length === 0) return message;
  return Object.fromEntries(
    Object.entries(message).filter(([key]) => !hidden.includes(key)),
  );
}

/** Checks params. `_meta` is removed unless their schema declares it, since a closed schema would refuse it. */
export function readParams(
  wire: Fields,
  shape: Shape | undefined,
): { params: Fields | undefined; issue?: Issue | undefined } {
  // A request without params still has `params._meta`, for the protocol's own keys.
  if (shape?.optional && Object.keys(wire).every((key) => key === "_meta"))
    return { params: undefined };
  const params = omitUndeclared(wire, ["_meta"], shape);
  return { params, issue: findIssue(shape?.schema, params) };
}

/** The first issue of a result. The envelope's fields are checked only if its schema declares them. */
export function findResultIssue(
  result: Fields,
  shape: Shape,
): Issue | undefined {
  const envelope = ["_meta", ...CACHE_HINTS] as const;
  return findIssue(shape.schema, omitUndeclared(result, envelope, shape));
}

/** Fills in the cache hints of a cacheable result, and removes them from any other unless its schema declares them. */
export function applyCacheHints(
  result: Fields,
  shape: Shape,
  cacheable: boolean,
): Fields {
  // Only a complete result can be cached.
  return cacheable && result["resultType"] === "complete"
    ? merge(NOT_CACHED, result)
    : omitUndeclared(result, CACHE_HINTS, shape);
}

export const NAME_HEADER = "mcp-name";

const PLAIN = /^[!-~](?:[\t -~]*[!-~])?$/;
const ENCODED = /^=\?base64\?.*\?=$/;

export function isHeaderValue(
  param: unknown,
): param is string | number | boolean {
  return ["string", "number", "boolean"].includes(typeof param);
}

/** A param as the value of `Mcp-Name`: in Base64 where a header cannot hold it as it is. */
export function encodeName(
  param: string | number | boolean,
  always = false,
): string {
  const text = String(param);
  if (!always && PLAIN.test(text) && !ENCODED.test(text)) return text;
  const bytes = Array.from(new TextEncoder().encode(text), (byte) =>
    String.fromCharCode(byte),
  );
  return `=?base64?${btoa(bytes.join(""))}?=`;
}
