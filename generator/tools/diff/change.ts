import type { JsonValue } from "../../model/json.js";
import type { Position } from "../../model/position.js";
import type { Module, Notification } from "../../model/model.js";
import {
  findWorstLevel,
  type Direction,
  type Level,
  type RuleId,
} from "./rules.js";

/** What changed between two versions of a schema. `diff --format json` prints it. */
export type Diff = {
  /** Rises when a key is removed or changes its meaning. */
  version: 1;
  /** The worst first. */
  changes: Change[];
  /** What SEP-3392 asks of an extension that breaks its peers under the same identifier and revision. */
  remedy?: string;
  /** How to get a fuller comparison, if other files would give one. */
  advice?: string;
};

export type Change = {
  rule: RuleId;
  level: Level;
  /** Null for a change that only the manifest shows. */
  definition: string | null;
  /** Into a value of the definition, with `*` for any item or key, and `(names)` for the keys themselves. With no definition, into the manifest. */
  pointer: string;
  /** Where the edited schema is written, if that is not the place that is reported. An accept file may name either. */
  writtenIn?: { definition: string | null; pointer: string };
  message: string;
  /** The methods and notifications affected, by wire name. */
  methods: string[];
  /** The roles that are hurt while they stay on the old version, or `source` for code that imports the bindings. `sender` and `receiver` stand for unknown roles. */
  breaks: string[];
  /** In the new version. For something that is gone, what held it. */
  at: Position;
  /** In the old version, for something that is gone. */
  oldAt?: Position;
  /** A value of the definition that only one version accepts, if one was found. */
  witness?: Witness;
  /** The reason that the file of accepted changes gives. */
  accepted?: string;
};

/** A value that only one of the two versions accepts. */
export type Witness = {
  value: JsonValue;
  validIn: "old" | "new";
  /** What that version calls the definition, if the change names it otherwise. */
  definition?: string;
};

export type Place = Pick<
  Change,
  "definition" | "pointer" | "writtenIn" | "at" | "oldAt"
>;

/** How a value travels. */
export type Route = {
  directions: Direction[];
  senders: string[];
  receivers: string[];
  methods: string[];
};

export const UNKNOWN_ROUTE: Route = {
  directions: ["params", "result"],
  senders: ["sender"],
  receivers: ["receiver"],
  methods: [],
};

/** Joins two reports of one change. The worse level wins, and then the one with a witness. */
export function mergeChanges(one: Change, other: Change): Change {
  const level = findWorstLevel([one.level, other.level]);
  const isOneBetter =
    one.level === level &&
    (other.level !== level || one.witness !== undefined || !other.witness);
  const both = (key: "methods" | "breaks") =>
    [...new Set([...one[key], ...other[key]])].sort();
  return {
    ...(isOneBetter ? one : other),
    methods: both("methods"),
    breaks: both("breaks"),
  };
}

/** Whether a change makes `diff` fail. */
export function fails({ level, accepted }: Change): boolean {
  return level === "breaking" && accepted === undefined;
}

export function toServer(...methods: string[]): Route {
  return {
    directions: ["params"],
    senders: ["client"],
    receivers: ["server"],
    methods,
  };
}

export function toClient(...methods: string[]): Route {
  return reverseRoute(toServer(...methods));
}

/** The route of the answer. */
export function reverseRoute({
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
  // A client cannot choose what a server asks of it, so a server's params are judged as a
  // result too.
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
