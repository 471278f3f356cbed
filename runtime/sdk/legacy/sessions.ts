import {
  isInitializeRequest,
  type AuthInfo,
  type CreateMcpHandlerOptions,
  type McpServerFactory,
  type ServerEvent,
} from "@modelcontextprotocol/server";
import { LISTS } from "../../core.js";
import type { Bus } from "../../server/bus.js";
import { REVISION } from "../../envelope.js";
import { identityOf, type Caller } from "../../server/context.js";
import { internalError } from "../../server/errors.js";
import type { Mount } from "../../server/mount.js";
import { LONGEST_DELAY_MS } from "../../waiting.js";
import { hostOf } from "../attach.js";
import { asksFor, changeOf, honouredFilter } from "../core-changes.js";
import { refusal } from "../http-messages.js";
import type { HostServer } from "../request.js";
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

/** The sessions of one handler. */
export type Sessions = {
  /** Answers a legacy request, whose body has been read. */
  fetch(
    request: Request,
    extra: { authInfo?: AuthInfo; parsedBody: unknown },
  ): Promise<Response>;
  close(): Promise<void>;
};

type Session = {
  transport: SessionTransport;
  /** Undefined where the host verified no caller. */
  owner: string | undefined;
  /** The scopes that the factory saw. It may have chosen the server's tools by them, so each request must still have them. */
  scopes: string[];
};

/** The codes with which the SDK's own transport refuses a request. */
const REFUSED = -32000;
const NO_SESSION = -32001;

/** Keeps a server from the factory for each legacy HTTP client. */
export function createSessions(
  factory: McpServerFactory,
  { options, report }: Mount<CreateMcpHandlerOptions>,
  bus: Bus,
  given: LegacySessionOptions,
): Sessions {
  const { max = 1000, maxPerCaller = 100, idleMs = 30 * 60_000 } = given;
  const { ownerOf = identityOf } = given;
  const { keepAliveMs } = options;
  const sessions = new Map<string, Session>();
  let closed = false;

  async function make(context: Parameters<McpServerFactory>[0]) {
    try {
      return await factory(context);
    } catch (error) {
      // Where there is no `onerror`, `withPlugins` has logged it.
      if (options.onerror) report(error);
      return undefined;
    }
  }

  function limitReached(owner: string | undefined): string | undefined {
    if (sessions.size >= max) return `The server has its limit of ${max}`;
    const owned = [...sessions.values()].filter((each) => each.owner === owner);
    return owner !== undefined && owned.length >= maxPerCaller
      ? `The caller has its limit of ${maxPerCaller}`
      : undefined;
  }

  async function open(
    owner: string | undefined,
    ...[request, extra]: Parameters<Sessions["fetch"]>
  ): Promise<Response> {
    const id = crypto.randomUUID();
    const transport = new SessionTransport(idleMs, {
      sessionIdGenerator: () => id,
      ...(keepAliveMs !== undefined && { keepAliveMs }),
    });
    const session: Session = { transport, owner, scopes: [] };
    // Its place is taken before anything is awaited, so that clients who come together cannot pass a limit.
    sessions.set(id, session);
    transport.onclose = () => sessions.delete(id);
    try {
      const product = await make({
        era: "legacy",
        requestInfo: request,
        get authInfo() {
          session.scopes = extra.authInfo?.scopes ?? [];
          return extra.authInfo as AuthInfo;
        },
      });
      if (!product) return refusal(500, internalError(), extra.parsedBody);
      await product.connect(transport);
      transport.onlisten.push(() => passChanges(bus, hostOf(product)));
      return await transport.handleRequest(request, extra);
    } finally {
      if (transport.sessionId === undefined) await transport.close();
    }
  }

  const serve: Sessions["fetch"] = async (request, extra) => {
    const { authInfo, parsedBody } = extra;
    const refuse = (status: number, code: number, message: string) =>
      refusal(status, { code, message }, parsedBody);
    const owner = authInfo && ownerOf(authInfo);
    const id = request.headers.get("mcp-session-id");
    if (id !== null) {
      const session = sessions.get(id);
      const isOwn =
        session &&
        session.owner === owner &&
        session.scopes.every((scope) => authInfo?.scopes.includes(scope));
      // Another caller learns no more than for an id that never existed.
      return isOwn
        ? session.transport.handleRequest(request, extra)
        : refuse(404, NO_SESSION, "Session not found");
    }
    if (!isInitializeRequest(parsedBody)) {
      const message = `Before revision ${REVISION}, a request needs the Mcp-Session-Id header that initialize gives`;
      return refuse(400, REFUSED, message);
    }
    if (closed) return refuse(503, REFUSED, "The server has closed");
    const limit = limitReached(owner);
    if (!limit) return open(owner, request, extra);
    const message = `${limit} sessions. Try again when one has ended, or connect with revision ${REVISION}, which needs none`;
    return refuse(503, REFUSED, message);
  };

  return {
    fetch: (request, extra) =>
      serve(request, extra).catch((error: unknown) => {
        report(error);
        return refusal(500, internalError(), extra.parsedBody);
      }),
    async close() {
      closed = true;
      const all = [...sessions.values()];
      await Promise.all(all.map(({ transport }) => transport.close()));
    },
  };
}

/** The option `legacySessions` as an object, or undefined if it is off. Throws if it cannot be honoured. */
export function sessionOptions({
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

/** Sends a session the changes that `handler.notify` announces. Returns a function that stops it. */
function passChanges(
  bus: Bus,
  { server, subscribed, mount }: HostServer,
): () => void {
  const pass = (event: { kind: string }): void => {
    const change = changeOf(event as ServerEvent);
    const wanted = {
      toolsListChanged: true,
      promptsListChanged: true,
      resourcesListChanged: true,
      resourceSubscriptions: [...subscribed.keys()],
    };
    if (asksFor(honouredFilter(wanted, server.getCapabilities()), change))
      server.notification(change).catch(mount.report);
  };
  // A session's stream cannot carry an error, but each change only tells the client to read again.
  return bus.subscribe(pass, () => {
    const everything = [
      ...LISTS.map((list) => ({ kind: `${list}_list_changed` })),
      ...[...subscribed.keys()].map((uri) => ({
        kind: "resource_updated",
        uri,
      })),
    ];
    everything.forEach(pass);
  });
}
