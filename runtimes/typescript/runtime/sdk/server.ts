// What every generated server.ts passes on, so that a server needs one import.
export {
  postgresBus,
  type PostgresBus,
  type PostgresBusOptions,
} from "../postgres/bus.js";
export { invalidParams, notImplemented, rpcError } from "../server/errors.js";
export type { Plugin } from "../server/plugin.js";
export { normaliseUri } from "../server/uris.js";
export type { ErrorContext } from "../server/report.js";
export { httpEndpoint } from "./endpoint/framework.js";
export { createFetchHandler, type FetchHandler } from "./http.js";
export type { LegacySessionOptions } from "./legacy/sessions.js";
export { serveHttp, type HttpOptions } from "./node.js";
export { serveStdio } from "./stdio.js";
export type { Bus } from "../server/bus.js";
