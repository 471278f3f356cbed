// What every generated server.ts passes on, so that handlers need one import.
export { invalidParams, notImplemented, rpcError } from "../server/errors.js";
