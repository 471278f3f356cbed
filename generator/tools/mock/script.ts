import type { JsonObject, JsonValue } from "../../model/json.js";
import type { DefinitionId } from "../../model/schema.js";
import type { Message, Service } from "../../plan/service.js";

// What passes between the generator, which knows the schemas, and the mock's server, which serves with the runtime.

/** A call whose params the runtime has checked. */
export type Call = {
  method: string;
  /** The extension whose handler got it. Undefined for a method of the core. */
  extension: string | undefined;
  params: JsonObject;
  /** The extensions whose result kinds the client can take. */
  negotiated: string[];
  /** Whether it answers an `input_required` result. */
  isRetry: boolean;
};

export type Reply =
  /** `needs` is the extension that the client must have declared. */
  | { result: JsonObject; needs?: string | undefined }
  | { error: { code: number; message: string; data?: JsonValue | undefined } };

/** Every answer and notification of a mock, for one version of the schemas. */
export type Script = {
  extensions: { service: Service; advertised: JsonObject }[];
  /** The core's methods that it answers. */
  coreMethods: string[];
  listIssues(
    id: DefinitionId,
    value: unknown,
  ): { path: string[]; message: string }[];
  answer(call: Call): Reply;
  /** The params of a notification that follows a request with these params, or this filter. Undefined if they have no sample. */
  makeNotification(
    notification: Message,
    cause: JsonObject,
    turn: number,
  ): JsonObject | undefined;
};

/** A call that a mock got. */
export type LoggedCall = {
  method: string;
  /** Without `_meta`. */
  params: JsonObject;
  /** The result kind, an error's code and message, `open` for a subscription, or `heard` for a notification. */
  outcome: string;
};

export type ServeOptions = {
  /** Undefined for stdio. */
  port: number | undefined;
  onCall: (call: LoggedCall) => void;
  onWarning: (message: string) => void;
  onError: (error: unknown) => void;
};

export type Served = {
  url?: string;
  /** Serves another script at the same address. Open requests end. */
  replace(script: Script): Promise<void>;
  /** Resolves if the client of a mock on stdio leaves. */
  left: Promise<void>;
  close(): Promise<void>;
};

export type Serve = (script: Script, options: ServeOptions) => Promise<Served>;
