import { setTimeout as sleep } from "node:timers/promises";
import { McpServer } from "@modelcontextprotocol/server";
import {
  createFetchHandler,
  eventsPlugin,
  invalidParams,
  notFoundError,
  unsupportedError,
} from "../generated/events/server.js";

const NAME = "clock.tick";

/** One event, by polling and by streaming. A cursor is the number of the last tick that the client has seen. */
export function eventsServer(intervalMs = 1000) {
  const started = Date.now();
  const latest = () => Math.floor((Date.now() - started) / intervalMs);

  const tick = (number: number) => ({
    eventId: `tick-${number}`,
    name: NAME,
    timestamp: new Date(started + number * intervalMs).toISOString(),
    data: { number },
    cursor: String(number),
  });

  /** With no cursor, a subscription starts now. */
  function lastSeen(name: string, cursor: string | null | undefined) {
    if (name !== NAME) throw notFoundError(`There is no event ${name}`);
    const number = Number(cursor ?? latest());
    if (!Number.isInteger(number) || number < 0 || number > latest())
      throw invalidParams("That is no cursor of this server");
    return number;
  }

  const events = eventsPlugin({
    handlers: {
      list: () => ({
        events: [
          {
            name: NAME,
            delivery: ["poll", "push"],
            inputSchema: { type: "object" },
            payloadSchema: {
              type: "object",
              properties: { number: { type: "integer" } },
            },
          },
        ],
      }),
      poll({ name, cursor, maxEvents = 100 }) {
        const seen = lastSeen(name, cursor);
        const length = Math.min(latest() - seen, maxEvents, 100);
        return {
          events: Array.from({ length }, (_, index) => tick(seen + index + 1)),
          cursor: String(seen + length),
          hasMore: seen + length < latest(),
          nextPollMs: intervalMs,
        };
      },
      async stream({ name, cursor }, { notify, signal }) {
        let seen = lastSeen(name, cursor);
        // The ticks keep the stream alive, so it needs no heartbeat of its own.
        await notify("active", {
          cursor: String(seen),
          heartbeatMs: intervalMs + 30_000,
        });
        while (!signal.aborted) {
          if (seen < latest()) await notify("event", tick(++seen));
          else await sleep(intervalMs, undefined, { signal }).catch(() => {});
        }
        return {};
      },
      subscribe() {
        throw unsupportedError({ feature: "deliveryMode", value: "webhook" });
      },
      unsubscribe() {
        throw notFoundError("There is no such subscription");
      },
    },
  });
  return createFetchHandler(
    () => new McpServer({ name: "events", version: "1.0.0" }),
    { plugins: [events] },
  );
}
