// What every generated client.ts passes on, so that a client needs one import.
export { isExtensionError, type ExtensionError } from "./errors.js";
export { withExtensions, type ExtendedClient } from "./with-extensions.js";
