import { parseObject, type JsonObject } from "../../model/json.js";
import { startProgram } from "../program.js";
import { readRequestId } from "./notifications.js";
import {
  makeBroken,
  readNotification,
  readResponse,
  type Heard,
  type Reply,
  type Sending,
  type Transport,
} from "./transport.js";

type Waiting = { respond(message: JsonObject): void; hear(heard: Heard): void };

/** Starts the server. `onStray` gets each line on its stdout that is not a message. */
export async function openStdio(
  command: string[],
  cwd: string,
  onStray: (line: string) => void,
): Promise<Transport> {
  const open = new Map<unknown, Waiting>();
  let listener: Sending | undefined;
  const past = new Set<unknown>();
  /** A message that names no request of ours counts for the latest open one. A message for a request that was given up is ignored. */
  const findWaiting = (id: unknown) =>
    open.get(id) ?? (past.has(id) ? undefined : [...open.values()].at(-1));

  const server = await startProgram(command, cwd, (line) => {
    const message = parseObject(line);
    if (!message || !("jsonrpc" in message || "id" in message))
      return onStray(line);
    const heard = readNotification(message);
    if (heard) {
      const id = readRequestId(heard);
      const waiting = findWaiting(id);
      if (waiting) waiting.hear(heard);
      else if (id === undefined && !listener?.signal.aborted)
        listener?.hear?.(heard);
    } else if (!("method" in message))
      findWaiting(message["id"])?.respond(message);
  });
  const ended = server.ended.then((how) => makeBroken(`The server ${how}`));

  return {
    isStdio: true,
    send(request, { signal, hear = () => {} }) {
      const { id } = request;
      const answered = new Promise<Reply>((resolve) => {
        const settle = (reply: Reply) => {
          open.delete(id);
          past.add(id);
          resolve(reply);
        };
        open.set(id, {
          respond: (message) => settle(readResponse(message, request)),
          hear,
        });
        signal.addEventListener("abort", () => {
          if (!open.has(id)) return;
          const cancel = {
            jsonrpc: "2.0",
            method: "notifications/cancelled",
            params: { requestId: id },
          };
          server.write(JSON.stringify(cancel));
          settle(makeBroken("The request was given up."));
        });
      });
      server.write(JSON.stringify(request));
      return Promise.race([answered, ended]);
    },
    notify(notice) {
      server.write(JSON.stringify(notice));
      return Promise.resolve(undefined);
    },
    listen(sending) {
      listener = sending;
      return Promise.resolve();
    },
    close: () => server.close(),
  };
}
