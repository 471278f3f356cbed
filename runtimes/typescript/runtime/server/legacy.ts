import { CAPABILITIES_KEY, REVISION, REVISION_KEY } from "../envelope.js";
import { getFields, type Fields } from "../extension.js";
import { rpcError, UNSUPPORTED_REVISION, type RpcError } from "./errors.js";

/** A connection that opened with `initialize`, as every revision before 2026-07-28 does. */
export type LegacyConnection = {
  revision: string;
  /** Whether it is HTTP without a session, where the server neither knows what the client declared nor can ask it. */
  stateless: boolean;
};

/** Advice for an error that a stateless connection causes. It names a remedy for the server and one for the client. */
export const STATELESS_ADVICE = `This HTTP connection has no session. Switch on legacySessions in the server's createFetchHandler, or connect with revision ${REVISION}`;

/** Params with the `_meta` keys that a modern request has, since a schema built on the core's requires them. */
export function addEnvelope(
  params: Fields,
  { revision }: Pick<LegacyConnection, "revision">,
  capabilities: Fields,
): Fields {
  const envelope = {
    [REVISION_KEY]: revision,
    [CAPABILITIES_KEY]: capabilities,
  };
  return { ...params, _meta: { ...getFields(params, "_meta"), ...envelope } };
}

/** The sentence for something that no legacy connection can carry. */
export function describeNeededRevision(
  subject: string,
  { revision }: LegacyConnection,
): string {
  return `${subject} needs revision ${REVISION} of the protocol, and this connection uses ${revision}`;
}

/** -32022, in place of a result that no legacy connection can carry. */
export function createLegacyError(
  subject: string,
  connection: LegacyConnection,
): RpcError {
  return rpcError(
    UNSUPPORTED_REVISION,
    describeNeededRevision(subject, connection),
    {
      supported: [REVISION],
      requested: connection.revision,
    },
  );
}

/** A complete result without the fields that came with 2026-07-28. If the method is not cacheable, a `ttlMs` is a field of its schema and stays. */
export function toLegacyResult(result: Fields, cacheable: boolean): Fields {
  const plain = { ...result };
  delete plain["resultType"];
  if (!cacheable) return plain;
  delete plain["ttlMs"];
  delete plain["cacheScope"];
  return plain;
}
