import type {
  Client,
  ClientExtension,
  JSONObject,
} from "@modelcontextprotocol/client";
import {
  assertValid,
  describeIssue,
  findPeerSettingsIssue,
  LISTEN,
  REVISION,
} from "../envelope.js";
import {
  getFields,
  getOwn,
  type Extension,
  type Fields,
} from "../extension.js";
import { findLegacyCapability } from "../legacy.js";
import { createExtensionError, type ExtensionError } from "./errors.js";

/** One extension on one client. Without `settings`, the client's own declaration stands. */
export type Binding = {
  extension: Extension;
  client: Client;
  settings?: unknown;
};

const NEEDS_REVISION = `needs revision ${REVISION}, and the connection uses an earlier one. If the server is newer, give the client versionNegotiation: { mode: "auto" }`;

/** The server's settings, or why the extension cannot be used. */
function readAdvertised({ extension, client }: Binding): Fields | string {
  const era = client.getProtocolEra();
  if (!era) return "the client is not connected";
  const name =
    era === "legacy" ? findLegacyCapability(extension) : "extensions";
  if (!name) return `it ${NEEDS_REVISION}`;
  const settings = getFields(
    client.getServerCapabilities()?.[name],
    extension.id,
  );
  if (!settings) {
    const cause = "the server does not advertise it";
    return era === "legacy" ? `${cause}. Perhaps it ${NEEDS_REVISION}` : cause;
  }
  const issue = findPeerSettingsIssue(extension.serverSettings, settings);
  return issue
    ? `the server's settings are malformed (${describeIssue(issue)})`
    : settings;
}

export function advertisedSettings(binding: Binding): unknown {
  const settings = readAdvertised(binding);
  return typeof settings === "string" ? undefined : settings;
}

/** The error for a message that the server cannot take, if it cannot. */
export function findUnsupportedError(
  binding: Binding,
  method: string,
  when?: string,
): ExtensionError | undefined {
  const settings =
    method === LISTEN && binding.client.getProtocolEra() === "legacy"
      ? `a subscription ${NEEDS_REVISION}`
      : readAdvertised(binding);
  const cause =
    typeof settings === "string"
      ? settings
      : when &&
        !getOwn(settings, when) &&
        `the server's setting "${when}" is off`;
  if (!cause) return undefined;
  const extension = binding.extension.id;
  return createExtensionError(
    { extension, method },
    { reason: "unsupported" },
    `cannot use "${extension}": ${cause}`,
  );
}

export function checkClientSettings(
  extension: Extension,
  settings: unknown = {},
): JSONObject {
  assertValid(
    extension.clientSettings,
    settings,
    `client settings for "${extension.id}"`,
  );
  return settings as JSONObject;
}

/** Adds an extension, and those that it requires, to what one request declares. */
export function createDeclarer({
  extension,
  settings,
}: Pick<Binding, "extension" | "settings">): (declared: Fields) => Fields {
  return (declared) => {
    const all = { ...declared };
    for (const each of listWithRequired(extension)) {
      const given = each === extension ? settings : undefined;
      all[each.id] = checkClientSettings(
        each,
        given ?? getOwn(declared, each.id),
      );
    }
    return all;
  };
}

/** An extension, and all that it builds on. */
export function listWithRequired(extension: Extension): Extension[] {
  return [extension, ...(extension.requires ?? []).flatMap(listWithRequired)];
}

/** @deprecated Use `Declaration`. */
export type Declared = ClientExtension;
