import { execFile, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";

// The benchmark uses this file too, so it does not import Vitest.

const debian = "/usr/lib/postgresql";
const binaries = [
  ...(existsSync(debian) ? readdirSync(debian) : []).map((version) =>
    join(debian, version, "bin"),
  ),
  ...(process.env["PATH"] ?? "").split(":"),
].find((folder) => existsSync(join(folder, "initdb")));

export const canStartCluster = Boolean(binaries);
export const hasPostgres = Boolean(process.env["DATABASE_URL"] || binaries);

export async function findFreePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export async function query(url: string, text: string, values?: unknown[]) {
  const sql = new pg.Client(url);
  await sql.connect();
  try {
    return (await sql.query(text, values)).rows;
  } finally {
    await sql.end();
  }
}

/** PostgreSQL refuses to run as root, so root runs it as the user "postgres". */
const isRoot = process.getuid?.() === 0;

function composeCommand(
  program: string,
  args: string[],
): [string, string[], { cwd: string }] {
  const path = join(binaries ?? "", program);
  const options = { cwd: tmpdir() };
  return isRoot
    ? ["runuser", ["-u", "postgres", "--", path, ...args], options]
    : [path, args, options];
}

const execute = promisify(execFile);
const runAsPostgres = (program: string, args: string[]) =>
  execute(...composeCommand(program, args));

/** Starts a cluster that belongs to the caller, who may crash it. */
export async function startCluster() {
  const data = mkdtempSync(join(tmpdir(), "mcp-extgen-pg-"));
  if (isRoot) await execute("chown", ["postgres", data]);
  const port = await findFreePort();
  // Tests kill the server and never the machine, so it need not wait for the disk.
  const settings = `-p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off`;
  await runAsPostgres("initdb", [
    "-D",
    data,
    "-U",
    "postgres",
    "-A",
    "trust",
    "-E",
    "UTF8",
    "--no-locale",
    "--no-sync",
  ]);
  const control = (...args: string[]) =>
    runAsPostgres("pg_ctl", [...args, "-D", data]);
  const start = () => control("start", "-l", join(data, "log"), "-o", settings);
  const crash = () => control("stop", "-m", "immediate");
  const stop = () => {
    process.off("exit", stop);
    spawnSync(
      ...composeCommand("pg_ctl", ["stop", "-m", "immediate", "-D", data]),
    );
    rmSync(data, { recursive: true, force: true });
  };
  // pg_ctl detaches the server, so it would outlive a run that is interrupted.
  process.on("exit", stop);
  await start();
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    start,
    crash,
    stop,
  };
}

/** Hands out empty databases: on the server at DATABASE_URL, or else on a cluster that starts at first need. */
export function createDatabaseSource() {
  const given = process.env["DATABASE_URL"];
  const names: string[] = [];
  let cluster: ReturnType<typeof startCluster> | undefined;
  return {
    async create() {
      const url = new URL(given || (await (cluster ??= startCluster())).url);
      const name = `test_${randomUUID().replaceAll("-", "")}`;
      await query(url.href, `CREATE DATABASE ${name}`);
      names.push(name);
      url.pathname = name;
      return url.href;
    },
    async removeAll() {
      if (!given) return (await cluster)?.stop();
      for (const name of names)
        await query(given, `DROP DATABASE ${name} WITH (FORCE)`);
    },
  };
}

/** Opens a proxy to a database, which a test can break. `cut` drops its connections, and `silence` leaves them open and unanswered. */
export async function openBreakableLink(databaseUrl: string) {
  const url = new URL(databaseUrl);
  const target = { host: url.hostname, port: Number(url.port || 5432) };
  const sockets = new Set<Socket>();
  let state: "up" | "cut" | "silent" = "up";
  const server = createServer({ allowHalfOpen: true }, (near) => {
    if (state === "cut") return void near.destroy();
    const pair = state === "up" ? [near, connect(target)] : [near];
    for (const socket of pair) {
      sockets.add(socket.setNoDelay());
      socket.on("error", () => {});
      socket.on("close", () => {
        sockets.delete(socket);
        if (state !== "silent") for (const each of pair) each.destroy();
      });
    }
    if (pair[1]) near.pipe(pair[1]).pipe(near);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  url.host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const cut = () => {
    state = "cut";
    for (const socket of sockets) socket.destroy();
  };
  return {
    url: url.href,
    cut,
    silence() {
      state = "silent";
      for (const socket of sockets) socket.unpipe().pause();
    },
    mend: () => void (state = "up"),
    async close() {
      cut();
      await once(server.close(), "close");
    },
  };
}
