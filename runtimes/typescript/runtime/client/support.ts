import type {
  Client,
  ClientExtension,
  JSONObject,
} from "@modelcontextprotocol/client";
import {
  assertValid,
  describeIssue,
  issueInPeerSettings,
  LISTEN,
  REVISION,
} from "../envelope.js";
import { fieldsAt, own, type Extension, type Fields } from "../extension.js";
import { legacyCapabilityOf } from "../legacy.js";
import { extensionError, type ExtensionError } from "./errors.js";

/** One extension on one client. Without `settings`, the client's own declaration stands. */
export type Binding = {
  extension: Extension;
  client: Client;
  settings?: unknown;
};

const NEEDS_REVISION = `needs revision ${REVISION}, and the connection uses an earlier one. If the server is newer, give the client versionNegotiation: { mode: "auto" }`;

/** The server's settings, or why the extension cannot be used. */
function advertised({ extension, client }: Binding): Fields | string {
  const era = client.getProtocolEra();
  if (!era) return "the client is not connected";
  const name = era === "legacy" ? legacyCapabilityOf(extension) : "extensions";
  if (!name) return `it ${NEEDS_REVISION}`;
  const settings = fieldsAt(
    client.getServerCapabilities()?.[name],
    extension.id,
  );
  if (!settings) {
    const cause = "the server does not advertise it";
    return era === "legacy" ? `${cause}. Perhaps it ${NEEDS_REVISION}` : cause;
  }
  const issue = issueInPeerSettings(extension.serverSettings, settings);
  return issue
    ? `the server's settings are malformed (${describeIssue(issue)})`
    : settings;
}

export function advertisedSettings(binding: Binding): unknown {
  const settings = advertised(binding);
  return typeof settings === "string" ? undefined : settings;
}

/** The error for a message that the server cannot take, if it cannot. */
export function unsupportedError(
  binding: Binding,
  method: string,
  when?: string,
): ExtensionError | undefined {
  const settings =
    method === LISTEN && binding.client.getProtocolEra() === "legacy"
      ? `a subscription ${NEEDS_REVISION}`
      : advertised(binding);
  const cause =
    typeof settings === "string"
      ? settings
      : when && !own(settings, when) && `the server's setting "${when}" is off`;
  if (!cause) return undefined;
  const extension = binding.extension.id;
  return extensionError(
    { extension, method },
    { reason: "unsupported" },
    `cannot use "${extension}": ${cause}`,
  );
}

export function checkedSettings(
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
export function declarer({
  extension,
  settings,
}: Pick<Binding, "extension" | "settings">): (declared: Fields) => Fields {
  return (declared) => {
    const all = { ...declared };
    for (const each of withRequired(extension)) {
      const given = each === extension ? settings : undefined;
      all[each.id] = checkedSettings(each, given ?? own(declared, each.id));
    }
    return all;
  };
}

/** An extension, and all that it builds on. */
export function withRequired(extension: Extension): Extension[] {
  return [extension, ...(extension.requires ?? []).flatMap(withRequired)];
}

/** @deprecated Use `Declaration`. */
export type Declared = ClientExtension;
