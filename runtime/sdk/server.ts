// What every generated server.ts passes on, so that a server needs one import.
export { invalidParams, notImplemented, rpcError } from "../server/errors.js";
export { createFetchHandler } from "./http.js";
export { serveHttp } from "./node.js";
export { serveStdio } from "./stdio.js";
