import { removeEnvelope } from "../../generator/tools/probe/peer.js";
import {
  ACKNOWLEDGED,
  DISCOVER,
  makeBroken,
} from "../../generator/tools/probe/transport.js";
import { startProgram } from "../../generator/tools/program.js";

const CONTRACT = "com.example/contract";

/** Starts a language's client. README.md describes the lines that it reads and writes. */
export async function startClient(command, folder) {
  const listeners = new Map();
  const program = await startProgram(command, folder, (text) => {
    const line = JSON.parse(text);
    listeners.get(line.id)?.(line);
  });
  const ended = program.ended.then((how) => makeBroken(`The client ${how}`));
  return {
    close: () => program.close(),
    /** Sends a command, and resolves with its answer as a probe's reply. */
    ask(fields, { hear, signal }) {
      const id = listeners.size + 1;
      const answered = new Promise((resolve) => {
        listeners.set(id, (line) => {
          const { result = {}, error, failure, acknowledged } = line;
          if (line.notification) hear?.(line.notification);
          else if (acknowledged)
            hear({
              method: ACKNOWLEDGED,
              params: { notifications: acknowledged },
            });
          else if (error) resolve({ type: "error", ...error });
          else if (failure)
            resolve(makeBroken(`The client failed: ${failure}`));
          else resolve({ type: "result", result, id });
        });
        signal.addEventListener("abort", () => {
          listeners.set(id, undefined);
          program.write(JSON.stringify({ id, cancel: true }));
          resolve(makeBroken("The request was given up."));
        });
      });
      program.write(JSON.stringify({ id, ...fields }));
      return Promise.race([answered, ended]);
    },
  };
}

/**
 * A probe's transport that sends nothing itself, and has a language's client make each call. So the
 * code that plays scenarios for `probe` plays them through every client too.
 */
export function openClientTransport(client, server, legacy) {
  const connections = new Map();
  let listener;
  let latest;

  /** Finds or opens the connection that sends these headers. */
  function connect(headers = {}) {
    const key = (latest = JSON.stringify(headers));
    const hear = (heard) => {
      if (key === latest && !listener.signal.aborted) listener.hear(heard);
    };
    const to = server.url ? { url: server.url, headers } : server;
    if (!connections.has(key)) {
      const { signal } = new AbortController();
      connections.set(
        key,
        client.ask({ connect: { ...to, legacy } }, { hear, signal }),
      );
    }
    return connections.get(key);
  }

  async function send({ method, params: whole }, sending) {
    const opened = await connect(sending.headers);
    if (opened.type !== "result") return opened;
    if (method === DISCOVER) return discover(opened.result);
    const { params, declared } = removeEnvelope(whole);
    const extension = [`${CONTRACT}-rival`, CONTRACT, `${CONTRACT}-base`]
      .find((id) => id in declared)
      .replace(/^com\.example\/(contract-)?/, "");
    const call = { connection: opened.id, extension, method, params };
    return client.ask(call, sending);
  }

  function discover(settings) {
    const result = {
      resultType: "complete",
      ttlMs: 0,
      cacheScope: "private",
      supportedVersions: ["2026-07-28"],
      capabilities: { extensions: { [CONTRACT]: settings } },
    };
    return { type: "result", result };
  }

  return {
    isStdio: !server.url,
    async send(request, sending) {
      const reply = await send(request, sending);
      if (reply.type !== "result") return reply;
      // A client may add or drop the envelope of a complete result, and `probe` checks it on the wire.
      const {
        resultType = "complete",
        ttlMs,
        cacheScope,
        ...body
      } = reply.result;
      if (resultType !== "complete") return reply;
      const result = legacy ? body : { resultType, ...reply.result };
      return { type: "result", result };
    },
    async notify(notice, sending) {
      const reply = await send(notice, sending);
      return reply.type === "result" ? undefined : JSON.stringify(reply);
    },
    async listen(sending) {
      listener = sending;
    },
  };
}
