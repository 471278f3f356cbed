import type { Client, JSONObject } from "@modelcontextprotocol/client";
import { describeIssue, LISTEN, REVISION } from "../envelope.js";
import {
  getFields,
  getOwn,
  type Extension,
  type Fields,
} from "../extension.js";
import {
  completeSettings,
  describeRevision,
  findCapability,
  findModernCapability,
  findPeerSettingsIssue,
  hasOtherRevision,
} from "../settings.js";
import { createExtensionError, type ExtensionError } from "./errors.js";

/** One extension on one client. Without `settings`, the client's own declaration stands. */
export type Binding = {
  extension: Extension;
  client: Client;
  settings?: unknown;
};

const NEEDS_REVISION = `needs revision ${REVISION}, and the connection uses an earlier one. If the server is newer, give the client versionNegotiation: { mode: "auto" }`;

/** What the server advertises for an extension, unchecked. */
function findAdvertised({ extension, client }: Binding): Fields | undefined {
  const name = findCapability(extension, client.getProtocolEra() === "legacy");
  return (
    name && getFields(client.getServerCapabilities()?.[name], extension.id)
  );
}

/** Whether the server has the extension in a revision that this client does not know. */
export function advertisesOtherRevision(binding: Binding): boolean {
  const { extension } = binding;
  const settings = findAdvertised(binding);
  return (
    !!settings &&
    hasOtherRevision(extension, extension.serverSettings, settings)
  );
}

/** The server's settings, or why the extension cannot be used. */
function readAdvertised(binding: Binding): Fields | string {
  const { extension, client } = binding;
  const era = client.getProtocolEra();
  if (!era) return "the client is not connected";
  if (!findCapability(extension, era === "legacy"))
    return `it ${NEEDS_REVISION}`;
  const settings = findAdvertised(binding);
  if (!settings) {
    const cause = "the server does not advertise it";
    return era === "legacy" ? `${cause}. Perhaps it ${NEEDS_REVISION}` : cause;
  }
  const schema = extension.serverSettings;
  if (hasOtherRevision(extension, schema, settings)) {
    const clients = extension.settingsDeclareRevision
      ? "does not know it"
      : `has ${describeRevision(extension)}`;
    return `the server has ${describeRevision(settings)}, and the client ${clients}`;
  }
  const issue = findPeerSettingsIssue(extension, schema, settings);
  return issue
    ? `the server's settings are malformed (${describeIssue(issue)})`
    : settings;
}

export function readServerSettings(binding: Binding): unknown {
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

/** The client's settings as they are sent. Throws if they are malformed. */
export function completeClientSettings(
  extension: Extension,
  settings: unknown = {},
): JSONObject {
  const subject = `client settings for "${extension.id}"`;
  const schema = extension.clientSettings;
  return completeSettings(extension, schema, settings, subject) as JSONObject;
}

/** Where a client holds the extensions that it has been given a declaration of. Separately generated outputs share the key. */
const DECLARED = Symbol.for("mcp-extgen.declared");

type Declaring = { [DECLARED]?: Set<Extension> };

/** Lets a later call through another extension leave this one out, where both define the method. */
export function recordDeclared(client: Client, extension: Extension): void {
  const owner = client as object as Declaring;
  owner[DECLARED] = (owner[DECLARED] ?? new Set()).add(extension);
}

/**
 * Gives a function that adds an extension, and those that it requires, to the capabilities of one message.
 * The declaration chooses between extensions that define one method, so the others that do are left out.
 */
export function createDeclarer(
  { extension, client, settings }: Binding,
  method: string,
): (capabilities: Fields) => Fields {
  return (given) => {
    const capabilities = { ...given };
    const declare = (each: Extension, change: (before: unknown) => unknown) => {
      const name = findModernCapability(each);
      const { [each.id]: before, ...all } = getFields(capabilities, name) ?? {};
      const after = change(before);
      if (after) all[each.id] = after;
      capabilities[name] = all;
    };
    const own = listWithRequired(extension);
    for (const each of own) {
      const chosen = each === extension ? settings : undefined;
      declare(each, (before) => completeClientSettings(each, chosen ?? before));
    }
    for (const other of (client as Declaring)[DECLARED] ?? []) {
      if (!own.some(({ id }) => id === other.id) && defines(other, method))
        declare(other, () => undefined);
    }
    return capabilities;
  };
}

function defines(
  { methods, notifications }: Extension,
  method: string,
): boolean {
  return [...Object.values(methods), ...Object.values(notifications)].some(
    (entry) => entry.method === method,
  );
}

/** An extension, and all that it builds on. */
export function listWithRequired(extension: Extension): Extension[] {
  return [extension, ...(extension.requires ?? []).flatMap(listWithRequired)];
}
