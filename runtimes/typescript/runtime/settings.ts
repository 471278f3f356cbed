// How both sides announce an extension: under which capability, and with which settings and revision.

import { findIssue, throwInvalid } from "./envelope.js";
import { getOwn, isFields, type Extension, type Fields } from "./extension.js";
import type { Issue, Validator } from "./validation.js";

export const TASKS_ID = "io.modelcontextprotocol/tasks";

export const CAPABILITY_NAMES = ["extensions", "experimental"] as const;

export type CapabilityName = (typeof CAPABILITY_NAMES)[number];

type Placed = Pick<Extension, "id" | "legacy">;

/** The capability under which `initialize` negotiates an extension, or undefined for one that needs 2026-07-28. */
export function findLegacyCapability({
  id,
  // SEP-2663 keeps Tasks off legacy connections, whatever manifest or output describes it.
  legacy = id !== TASKS_ID,
}: Placed): CapabilityName | undefined {
  if (!legacy) return undefined;
  return legacy === true ? "extensions" : legacy;
}

/** The same from 2026-07-28 on. A key with a second slash is not allowed in `extensions`, so it stays under `experimental`. */
export function findModernCapability({ id, legacy }: Placed): CapabilityName {
  return legacy === "experimental" && id.indexOf("/") !== id.lastIndexOf("/")
    ? "experimental"
    : "extensions";
}

export function findCapability(
  extension: Placed,
  isLegacy: boolean,
): CapabilityName | undefined {
  return isLegacy
    ? findLegacyCapability(extension)
    : findModernCapability(extension);
}

export type Revised = Pick<Extension, "revision" | "settingsDeclareRevision">;

/** A peer may be newer (SEP-3392), so its settings may have keys that a closed schema lacks. */
const AS_PEER = { libraryOptions: { allowUnknownKeys: true } };

/** This side's settings as they are sent, with the manifest's revision. Throws if they are malformed. */
export function completeSettings(
  extension: Revised,
  schema: Validator<unknown> | undefined,
  given: unknown,
  subject: string,
): Fields {
  if (!isFields(given))
    return throwInvalid(subject, { path: [], message: "must be an object" });
  const revision = getOwn(given, "revision") ?? extension.revision;
  const bare = omitRevision(given);
  const sent = revision === undefined ? bare : { revision, ...bare };
  if (extension.settingsDeclareRevision) {
    // The schema that declares the key may be the other side's, and this one closed.
    const issue =
      findPeerSettingsIssue(extension, schema, sent) ??
      (findIssue(schema, bare) && findIssue(schema, sent));
    return issue ? throwInvalid(subject, issue) : sent;
  }
  const issue =
    revision === extension.revision
      ? findIssue(schema, bare)
      : {
          path: ["revision"],
          message: `comes from the manifest, which has ${describeRevision(extension)}`,
        };
  return issue ? throwInvalid(subject, issue) : sent;
}

/** Whether a peer has a revision that this side does not know. The extension is then not negotiated (SEP-3392). */
export function hasOtherRevision(
  extension: Revised,
  schema: Validator<unknown> | undefined,
  settings: Fields,
): boolean {
  if (!extension.settingsDeclareRevision)
    return settings["revision"] !== extension.revision;
  const issues = schema?.["~standard"].validate(settings, AS_PEER).issues;
  return issues?.some(({ path }) => path[0] === "revision") ?? false;
}

/** The first way in which a peer's settings fail their schema. */
export function findPeerSettingsIssue(
  { settingsDeclareRevision }: Revised,
  schema: Validator<unknown> | undefined,
  settings: Fields,
): Issue | undefined {
  const seen = settingsDeclareRevision ? settings : omitRevision(settings);
  return (
    findIssue(schema, seen) &&
    schema?.["~standard"].validate(seen, AS_PEER).issues?.[0]
  );
}

/** A peer chooses its revision, so a message shows no more of it than this. */
const MAX_SHOWN = 80;

/** `revision "2"`, or `the first revision`. */
export function describeRevision({ revision }: { revision?: unknown }): string {
  return revision === undefined
    ? "the first revision"
    : `revision ${JSON.stringify(revision).slice(0, MAX_SHOWN)}`;
}

function omitRevision(settings: Fields): Fields {
  if (!("revision" in settings)) return settings;
  const { revision: _revision, ...rest } = settings;
  return rest;
}
