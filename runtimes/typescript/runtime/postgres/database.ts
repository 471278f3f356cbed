// The connections that the PostgreSQL bus and the Tasks store keep to their database.
// The caller hands in the `pg` module, so a project that uses neither need not install it.

import { runWithTimeout } from "../waiting.js";

/** How long to wait before a lost LISTEN connection is made again. */
const RECONNECT_MS = 1000;

/** A connection that only listens would never learn that it is dead, so it sends a query this often. */
const HEARTBEAT_MS = 10_000;

/** How long `close` waits for the database before it drops the sockets. */
const CLOSE_MS = 1000;

/** The part of a `pg` pool that is used here. */
export type Pool = {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
  on(event: "error", listener: () => void): unknown;
  end(): Promise<void>;
};

type Client = Pool & {
  connection: { stream: { destroy(): unknown } };
  connect(): Promise<unknown>;
  escapeIdentifier(name: string): string;
  on(event: "end", listener: () => void): unknown;
  on(
    event: "notification",
    listener: (notice: { payload?: string | undefined }) => void,
  ): unknown;
};

/** The default export of `pg`. */
export type Driver<OwnPool extends Pool = Pool> = {
  Pool: new (config: object) => OwnPool;
  Client: new (config: object) => Client;
};

/** What may stand beside the options of a `pg` pool. */
export type DatabaseOptions = {
  /** Whether to use LISTEN, which PgBouncer cannot carry in transaction mode. Without it, changes are found by polling. Default: true. */
  listen?: boolean | undefined;
};

export type Listener = {
  /** Gets each NOTIFY on the channel. Any role may send one, so the payload can be any text. */
  notified(payload: string): void;
  /** Runs each time that listening begins. What was sent before then was not heard. */
  connected?(): void;
};

export type Database<OwnPool extends Pool = Pool> = {
  pool: OwnPool;
  /** Listens until `close` on a connection beside the pool, and replaces that when it breaks. With `listen: false` it does nothing. */
  listen(channel: string, listener: Listener): void;
  /** Ends every connection within a second, even if the database is silent. Queries that still run then fail. */
  close(): Promise<void>;
};

/** Throws unless the name of a schema can stand in SQL as it is. */
export function assertSchemaName(schema: string): void {
  if (!/^[a-z_][a-z0-9_]{0,49}$/.test(schema))
    throw new Error(
      `The schema ${JSON.stringify(schema)} must be at most 50 lower-case letters, digits and underscores.`,
    );
}

/** Makes a pool whose broken connections fail their queries, and never the process. It connects on first use. */
export function openDatabase<OwnPool extends Pool>(
  pg: Driver<OwnPool>,
  { listen = true, ...settings }: DatabaseOptions,
): Database<OwnPool> {
  // A connection can die without a sign, and its query would then wait for ever.
  const config = {
    connectionTimeoutMillis: 10_000,
    query_timeout: 30_000,
    ...settings,
  };
  const open = new Set<Client>();
  class TrackedClient extends pg.Client {
    constructor(options: object) {
      super(options);
      open.add(this);
      this.on("end", () => open.delete(this));
      this.on("error", () => {});
    }
  }
  const pool = new pg.Pool({ ...config, Client: TrackedClient });
  pool.on("error", () => {});

  const stops: (() => Promise<void>)[] = [];
  let closing: Promise<void> | undefined;
  async function close(): Promise<void> {
    const ending = Promise.all([pool.end(), ...stops.map((stop) => stop())]);
    await runWithTimeout(CLOSE_MS, () => ending);
    for (const client of open) client.connection.stream.destroy();
  }

  return {
    pool,
    listen(channel, listener) {
      if (!listen || closing) return;
      const connect = () => new TrackedClient(config);
      stops.push(keepListening(connect, channel, listener));
    },
    close: () => (closing ??= close()),
  };
}

/** Listens on a channel, and connects again whenever the connection breaks. Returns a function that stops it. */
function keepListening(
  createClient: () => Client,
  channel: string,
  listener: Listener,
): () => Promise<void> {
  let current: Client | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;

  function connect(): void {
    const client = (current = createClient());
    const replace = (): void => {
      if (current !== client) return;
      current = undefined;
      client.connection.stream.destroy();
      clearTimeout(timer);
      timer = setTimeout(connect, RECONNECT_MS);
    };
    // To repeat LISTEN changes nothing, so it also serves as the heartbeat.
    const renew = async (): Promise<void> => {
      await client.query(`LISTEN ${client.escapeIdentifier(channel)}`);
      if (current === client)
        timer = setTimeout(() => void renew().catch(replace), HEARTBEAT_MS);
    };
    client.on("notification", ({ payload = "" }) => listener.notified(payload));
    client.on("error", replace);
    client
      .connect()
      .then(renew)
      .then(() => current === client && listener.connected?.())
      .catch(replace);
  }

  connect();
  return async () => {
    const client = current;
    current = undefined;
    clearTimeout(timer);
    await client?.end();
  };
}
