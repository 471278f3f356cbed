import type { JsonObject, JsonValue } from "./json.js";
import type { Position } from "./position.js";

/** An exchange that any implementation of an extension must pass. docs/scenarios.md describes the keys. */
export type Scenario = {
  name: string;
  description?: string;
  /** Set if it holds only on one kind of connection. */
  connection?: "modern" | "legacy";
  steps: Step[];
  at: Position;
};

export type Step = CallStep | NotificationStep | EndStep;

/** Where a step stands in its file, and where each of its keys does. */
type Placed = { at: Position; keysAt: Record<string, Position> };

type Expecting = {
  /** JSON Pointers to the values that later steps use, by the name that they use. */
  keep?: Record<string, string>;
};

/** The answer that a request must get. With no key, any complete result will do. */
export type ExpectedAnswer = {
  kind?: string;
  result?: JsonObject;
  /** The name of a declared or standard error, or a code. */
  error?: string | number;
  message?: string;
  data?: JsonValue;
};

/** Sends a request or a client's notification, or opens a subscription. */
export type CallStep = Placed &
  Expecting &
  ExpectedAnswer & {
    method: string;
    params?: JsonObject;
    /** False declares no extension. An object changes the client's settings by identifier, and false there leaves one out. */
    declare?: false | Record<string, JsonObject | false>;
    headers?: Record<string, string>;
    /** The client's answers to input requests, by their method. */
    input?: Record<string, JsonObject>;
  };

/** Expects the server's next notification of this name. */
export type NotificationStep = Placed &
  Expecting & { notification: string; params?: JsonObject };

/** Expects the server to end the latest subscription. */
export type EndStep = Placed &
  Omit<ExpectedAnswer, "kind" | "result"> & { ends: "subscription" };
