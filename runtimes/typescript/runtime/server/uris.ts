import { LISTEN } from "../envelope.js";
import {
  getFields,
  getOwn,
  type Awaitable,
  type Fields,
} from "../extension.js";
import { createParamsError } from "./params.js";
import type { Plugin } from "./plugin.js";
import { runAsExtension } from "./report.js";

/** How many resources one filter may name. */
const MAX_URIS = 10_000;

/** What can tell the exact URI under which a resource is found. */
export type UriOwners = {
  plugins: readonly Plugin[];
  /** The spelling under which the author's server has registered the resource with this normal URI. */
  findRegisteredUri?: ((normal: string) => string | undefined) | undefined;
  /** Whether a plugin lists a resource under just this spelling, for this request. */
  isListed?: (uri: string) => Promise<boolean>;
};

/**
 * The one spelling of all the URIs that mean the same (RFC 3986, section 6.2.2). The scheme is in
 * lower case, `.` and `..` are resolved, and letters, digits and `-._~` are never escaped.
 */
export function normaliseUri(uri: string): string {
  if (!URL.canParse(uri)) return uri;
  // A lone "%" is escaped too. Otherwise "%%36%38" would become "%68", which is "h" to the next reader.
  const unescaped = new URL(uri).href.replace(/%([\da-f]{2})?/gi, (escape) => {
    if (escape === "%") return "%25";
    const character = String.fromCharCode(parseInt(escape.slice(1), 16));
    return /[\w.~-]/.test(character) ? character : escape.toUpperCase();
  });
  return URL.canParse(unescaped) ? new URL(unescaped).href : unescaped;
}

/** The params with each URI in the spelling by which its resource is found, so that a rule sees what is served. */
export function normaliseUris(
  method: string,
  params: Fields,
  owners: UriOwners,
): Awaitable<Fields> {
  if (method === LISTEN) return normaliseFilter(params, owners);
  const { uri } = params;
  if (typeof uri !== "string") return params;
  if (method === "resources/read")
    return spellResource(uri, owners).then((uri) => ({ ...params, uri }));
  // An extension's own method may name one of its resources, as `skills/get` does.
  const plugins = owners.plugins.filter(
    ({ methods, resources }) => resources && getOwn(methods, method),
  );
  if (plugins.length === 0) return params;
  return askPlugins(normaliseUri(uri), plugins).then((spelt) =>
    spelt === undefined ? params : { ...params, uri: spelt },
  );
}

async function spellResource(uri: string, owners: UriOwners): Promise<string> {
  const normal = normaliseUri(uri);
  const spelt =
    (await askPlugins(normal, owners.plugins)) ??
    owners.findRegisteredUri?.(normal);
  if (spelt !== undefined) return spelt;
  // A plugin that lists `notes://my file` looks for that, and not for `notes://my%20file`.
  return uri !== normal && (await owners.isListed?.(uri)) ? uri : normal;
}

/** A URI as the author's server has registered it, or else in its normal spelling. */
export function spellAsRegistered(
  uri: string,
  findRegisteredUri: UriOwners["findRegisteredUri"],
): string {
  const normal = normaliseUri(uri);
  return findRegisteredUri?.(normal) ?? normal;
}

async function askPlugins(
  normal: string,
  plugins: readonly Plugin[],
): Promise<string | undefined> {
  for (const { id, resources } of plugins) {
    if (!resources?.spell) continue;
    const spelt = await runAsExtension(id, () => resources.spell?.(normal));
    if (spelt !== undefined) return spelt;
  }
  return undefined;
}

/** Normalises the URIs of a subscription's filter. No plugin is asked for its spelling, since changes are matched by their normal URIs. */
function normaliseFilter(params: Fields, owners: UriOwners): Fields {
  const filter = getFields(params, "notifications");
  const uris: unknown = filter?.["resourceSubscriptions"];
  if (!Array.isArray(uris)) return params;
  if (uris.length > MAX_URIS)
    throw createParamsError(LISTEN, {
      path: ["notifications", "resourceSubscriptions"],
      message: `must have at most ${MAX_URIS} items`,
    });
  const resourceSubscriptions = uris.map((uri: unknown) =>
    typeof uri === "string"
      ? spellAsRegistered(uri, owners.findRegisteredUri)
      : uri,
  );
  return { ...params, notifications: { ...filter, resourceSubscriptions } };
}
