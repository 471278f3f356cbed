import {
  isInitializeRequest,
  type AuthInfo,
  type CreateMcpHandlerOptions,
  type McpServerFactory,
} from "@modelcontextprotocol/server";
import { REVISION, toCanonicalJson } from "../../envelope.js";
import {
  createBudget,
  measureMemoryUnit,
  type Lease,
  type Shortage,
} from "../../server/budget.js";
import type { Bus } from "../../server/bus.js";
import { identifyCaller, type Caller } from "../../server/context.js";
import {
  createInternalError,
  createShortageError,
} from "../../server/errors.js";
import type { Mount } from "../../server/mount.js";
import { LONGEST_DELAY_MS } from "../../waiting.js";
import { getHost } from "../attach.js";
import {
  createErrorResponse,
  refuseAtLimit,
  refuseClosing,
  REFUSED,
} from "../responses.js";
import { passChanges } from "./changes.js";
import { SessionTransport } from "./session.js";

export type LegacySessionOptions = {
  /** How many sessions may be open. Default: 1,000. */
  max?: number;
  /** How many of them one verified caller may have. Default: 100. */
  maxPerCaller?: number;
  /** How long a session lasts with no request or stream open. Default: 30 minutes. */
  idleMs?: number;
  /** Who a request is from. A session exists only for its owner. Default: the OAuth client, subject and issuer. */
  ownerOf?: (caller: Caller) => string;
};

type Extra = { authInfo?: AuthInfo; parsedBody: unknown };

/** The sessions of one handler. */
export type Sessions = {
  /** Answers a legacy request, whose body has been read and weighed. */
  fetch(request: Request, extra: Extra, weight: number): Promise<Response>;
  close(): Promise<void>;
};

type Session = {
  transport: SessionTransport;
  /** Undefined where the host verified no caller. */
  owner: string | undefined;
  /** Set if the factory has read the token. Every later one must then have the same rights. */
  hasSameRights?: (caller: Caller) => boolean;
};

/** The code with which the SDK's own transport answers for an unknown session. */
const NO_SESSION = -32001;

/** About what a session keeps, apart from its `initialize` and what the factory adds. */
const SESSION_BYTES = 24 * 1024;

const ADVICE = `and none is idle. Try again when one has ended, or connect with revision ${REVISION}, which needs none`;

/** Keeps a server from the factory for each legacy HTTP client. */
export function createSessions(
  factory: McpServerFactory,
  { options, report }: Mount<CreateMcpHandlerOptions>,
  bus: Bus,
  given: LegacySessionOptions,
): Sessions {
  const { max = 1000, maxPerCaller = 100, idleMs = 30 * 60_000 } = given;
  const { ownerOf = identifyCaller } = given;
  const { keepAliveMs } = options;
  const sessions = new Map<string, Session>();
  const places = createBudget({ total: max, share: maxPerCaller });
  const total = Math.max(measureMemoryUnit(), max * SESSION_BYTES);
  const memory = createBudget({
    total,
    share: Math.max(total / 2, maxPerCaller * SESSION_BYTES),
    small: 4 * SESSION_BYTES,
  });
  let closed = false;

  /** Most clients leave without ending their session, so the one that has been idle longest makes room. */
  function makeRoom(
    lease: Lease,
    amount: number,
    owner: string | undefined,
  ): Shortage | undefined {
    for (;;) {
      const shortage = lease.grow(amount);
      if (!shortage) return undefined;
      const [longest] = [...sessions.values()]
        .filter((each) => shortage === "server" || each.owner === owner)
        .map(({ transport }) => transport)
        .filter(
          ({ idleSince, host }) =>
            idleSince !== undefined && host?.open.size === 0,
        )
        .sort((a, b) => Number(a.idleSince) - Number(b.idleSince));
      if (!longest) return shortage;
      void longest.close();
    }
  }

  async function make(context: Parameters<McpServerFactory>[0]) {
    try {
      return await factory(context);
    } catch (error) {
      // Where there is no `onerror`, `wrapFactory` has logged it.
      if (options.onerror) report(error);
      return undefined;
    }
  }

  async function open(
    owner: string | undefined,
    ...[request, extra, weight]: Parameters<Sessions["fetch"]>
  ): Promise<Response> {
    const { authInfo, parsedBody } = extra;
    // The session is counted before anything is awaited, so that clients who connect at the same time cannot exceed a limit.
    const [place, bytes] = [places.lease(owner), memory.lease(owner)];
    const full = makeRoom(place, 1, owner);
    const shortage = full ?? makeRoom(bytes, SESSION_BYTES + weight, owner);
    if (shortage) {
      place.release();
      const count = shortage === "caller" ? maxPerCaller : max;
      const limit = full ? `its limit of ${count}` : "no memory left for more";
      const message = `has ${limit} sessions, ${ADVICE}`;
      return refuseAtLimit(shortage, message, parsedBody);
    }

    const id = crypto.randomUUID();
    const transport = new SessionTransport({
      sessionIdGenerator: () => id,
      ...(keepAliveMs !== undefined && { keepAliveMs }),
      idleMs,
      keep(amount) {
        const shortage = makeRoom(bytes, amount, owner);
        if (shortage)
          throw createShortageError(
            shortage,
            "has no memory left for subscriptions",
          );
        return () => bytes.grow(-amount);
      },
    });
    const session: Session = { transport, owner };
    const bindRights = (): void => {
      if (authInfo) session.hasSameRights ??= rememberRights(authInfo);
    };
    let stopChanges: (() => void) | undefined;
    sessions.set(id, session);
    transport.onclose = () => {
      sessions.delete(id);
      place.release();
      bytes.release();
      stopChanges?.();
    };
    try {
      // The factory may choose the server's tools by the token, which the request's headers hold too.
      const product = await make({
        era: "legacy",
        get requestInfo() {
          bindRights();
          return request;
        },
        get authInfo() {
          bindRights();
          return authInfo as AuthInfo;
        },
      });
      if (!product)
        return createErrorResponse(500, createInternalError(), parsedBody);
      await product.connect(transport);
      transport.host = getHost(product);
      if (sessions.has(id))
        stopChanges = passChanges(bus, transport.host, transport);
      return await transport.handleRequest(request, extra);
    } finally {
      if (transport.sessionId === undefined) await transport.close();
    }
  }

  const serve: Sessions["fetch"] = async (request, extra, weight) => {
    const { authInfo, parsedBody } = extra;
    const refuse = (status: number, code: number, message: string) =>
      createErrorResponse(status, { code, message }, parsedBody);
    const owner = authInfo && ownerOf(authInfo);
    const id = request.headers.get("mcp-session-id");
    if (id !== null) {
      const session = sessions.get(id);
      // Another caller gets the same answer as for an id that never existed.
      if (!session || session.owner !== owner)
        return refuse(404, NO_SESSION, "Session not found");
      if (authInfo && !keepsRights(session, authInfo)) {
        await session.transport.close();
        const message =
          "Session not found: the token's scopes or claims have changed since it was opened. Connect again";
        return refuse(404, NO_SESSION, message);
      }
      return session.transport.handleRequest(request, extra);
    }
    if (!isInitializeRequest(parsedBody)) {
      const message = `Before revision ${REVISION}, a request needs the Mcp-Session-Id header that initialize gives`;
      return refuse(400, REFUSED, message);
    }
    return closed
      ? refuseClosing(parsedBody)
      : open(owner, request, extra, weight);
  };

  return {
    fetch: (request, extra, weight) =>
      serve(request, extra, weight).catch((error: unknown) => {
        report(error);
        return createErrorResponse(
          500,
          createInternalError(),
          extra.parsedBody,
        );
      }),
    async close() {
      closed = true;
      const all = [...sessions.values()];
      await Promise.all(all.map(({ transport }) => transport.close()));
    },
  };
}

/** Whether a token still has the rights with which the session's tools were chosen and its subscriptions were allowed. Neither decision is made again, so a token with fewer rights must not keep the session. */
function keepsRights(
  { hasSameRights, transport }: Session,
  caller: Caller,
): boolean {
  const subscriptions = [...(transport.host?.subscribed.values() ?? [])];
  const byToken = new Map(
    subscriptions.map(({ caller }) => [caller?.token, caller]),
  );
  return (
    hasSameRights?.(caller) !== false &&
    [...byToken.values()].every((then) => !then || rememberRights(then)(caller))
  );
}

/** The option `legacySessions` as an object, or undefined if it is off. Throws if it cannot be honoured. */
export function readSessionOptions({
  legacy,
  legacySessions,
}: Pick<CreateMcpHandlerOptions, "legacy"> & {
  legacySessions?: boolean | LegacySessionOptions | undefined;
}): LegacySessionOptions | undefined {
  if (!legacySessions) return undefined;
  if (legacy === "reject")
    throw new TypeError(
      'legacySessions serves the clients that legacy: "reject" refuses. Give only one of them',
    );
  const options = legacySessions === true ? {} : legacySessions;
  for (const name of ["max", "maxPerCaller", "idleMs"] as const) {
    const { [name]: value = 1 } = options;
    if (Number.isInteger(value) && value >= 1 && value <= LONGEST_DELAY_MS)
      continue;
    throw new RangeError(
      `legacySessions.${name} must be a whole number from 1 to ${LONGEST_DELAY_MS}`,
    );
  }
  return options;
}

/** The claims that differ between any two tokens of one user, and so say nothing about the user's rights. */
const PER_TOKEN = new Set([
  // Those of JWT and OpenID Connect.
  ...["exp", "iat", "nbf", "jti", "nonce", "at_hash", "auth_time", "sid"],
  // Those of Microsoft Entra, Keycloak and Amazon Cognito.
  ...["aio", "rh", "uti", "xms_ftd", "session_state", "event_id", "origin_jti"],
  // Scopes are compared apart, since a client may gain some within a session.
  ...["scope", "scp"],
]);

function describeClaims({ clientId, extra = {} }: Caller): string {
  const claims = Object.entries(extra).filter(([name]) => !PER_TOKEN.has(name));
  return toCanonicalJson([clientId, Object.fromEntries(claims)]);
}

/** Gives a function that says whether a later token still has the scopes and the claims of this one. */
export function rememberRights(first: Caller): (later: Caller) => boolean {
  const scopes = [...first.scopes];
  const claims = describeClaims(first);
  return (later) =>
    scopes.every((scope) => later.scopes.includes(scope)) &&
    describeClaims(later) === claims;
}
