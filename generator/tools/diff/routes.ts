import type { Module, Notification } from "../../model/model.js";
import type { Route } from "./change.js";
import type { Direction } from "./rules.js";

export function toServer(...methods: string[]): Route {
  return {
    directions: ["params"],
    senders: ["client"],
    receivers: ["server"],
    methods,
  };
}

export function toClient(...methods: string[]): Route {
  return reverse(toServer(...methods));
}

/** The route of the answer. */
export function reverse({
  directions,
  senders,
  receivers,
  methods,
}: Route): Route {
  return {
    directions: directions.map((way) =>
      way === "params" ? "result" : "params",
    ),
    senders: receivers,
    receivers: senders,
    methods,
  };
}

/** The route of a message's params. */
export function findRoute(message: Notification, module: Module): Route {
  const { method, from } = message;
  // An input request travels inside a result, and its answer inside params.
  if (module.inputRequests.some((request) => request === message))
    return toClient(method);
  return {
    directions: findDirections(message),
    senders: from,
    receivers: from.flatMap((role) => findPeers(role, module)),
    methods: [method],
  };
}

function findDirections(message: Notification): Direction[] {
  if (!("results" in message)) return ["result"];
  // A client does not choose what a server asks of it, any more than it chooses a result.
  return message.from.includes("server") ? ["params", "result"] : ["params"];
}

function findPeers(role: string, { methods, notifications }: Module): string[] {
  if (role === "client") return ["server"];
  if (role === "server") return ["client"];
  const others = [...methods, ...notifications]
    .flatMap(({ from }) => from)
    .filter((other) => ![role, "client", "server"].includes(other));
  return others.length > 0 ? [...new Set(others)] : ["receiver"];
}
