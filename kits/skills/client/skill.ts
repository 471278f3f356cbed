import type { Skill, SkillFrontmatter } from "#generated/skills/types.js";
import type { RequestOptions } from "@modelcontextprotocol/client";
import {
  SKILL_LIMITS,
  SkillVerificationError,
  type SkillFile,
  type SkillsClient,
} from "@modelcontextprotocol/client/ext/skills";
import {
  createApproval,
  covers,
  type Approval,
  type Approvals,
  type SkillIdentity,
} from "./approvals.js";

/** One skill of one server, whose files are verified against the entry that it was listed with. */
export type RemoteSkill = SkillIdentity & {
  /** Without `allowed-tools`, which `load` gives for an approved skill. */
  frontmatter: SkillFrontmatter;
  resources: Skill["resources"];
  /** The entry's `_meta`. It is not verified, and no approval covers it. */
  _meta?: Skill["_meta"];
  /** `lapsed` means that the user approved other content, and must be asked again. */
  approval(): Promise<"approved" | "lapsed" | "none">;
  /** Shows `confirm` the whole entry, with the tools that it asks for, and records a yes. Fetches nothing. */
  approve(
    confirm: (entry: Skill & SkillIdentity) => boolean | Promise<boolean>,
  ): Promise<boolean>;
  revoke(): Promise<void>;
  /** Fetches and verifies `SKILL.md`. */
  load(options?: RequestOptions): Promise<LoadedSkill>;
  /** Fetches and verifies one file, by its URI or its path in the skill. */
  read(file: string, options?: RequestOptions): Promise<SkillContent>;
};

/** A skill's instructions. */
export type LoadedSkill = SkillIdentity & {
  /** The Markdown after the frontmatter. */
  body: string;
  /** Empty unless this skill is approved. */
  allowedTools: string[];
  /** False for a dynamic skill, which has no digests. */
  verified: boolean;
};

/** One file of a skill. */
export type SkillContent = { server: string } & Pick<
  SkillFile,
  "uri" | "bytes" | "text" | "mimeType" | "verified"
>;

/** Content was withheld, since it is not what the entry described. */
export type SkillMismatch = Error & {
  name: "SkillMismatch";
  reason: SkillVerificationError["reason"] | "missing";
  /** The skill as the server describes it now. Undefined if it no longer does. */
  current: RemoteSkill | undefined;
};

/** Whether `load` or `read` failed because a file is not what the skill's entry described. */
export function isSkillMismatch(error: unknown): error is SkillMismatch {
  return (error as Partial<Error> | undefined)?.name === "SkillMismatch";
}

/** The server that a skill came from, and what all of its skills share. */
export type Origin = {
  server: string;
  approvals: Approvals;
  verifier: SkillsClient;
  refresh(uri: string, options?: RequestOptions): Promise<RemoteSkill>;
};

const NOT_FOUND = -32602;

/**
 * Makes a `RemoteSkill` from an entry that has just arrived. If it differs from
 * the entry that was approved, the approval lapses.
 */
export async function receive(
  origin: Origin,
  entry: Skill,
): Promise<RemoteSkill> {
  const { server, approvals, verifier } = origin;
  const identity = { server, uri: entry.uri };
  const { "allowed-tools": tools, ...frontmatter } = structuredClone(
    entry.frontmatter,
  );
  /** A dynamic skill's approval cannot be saved, so it is kept here and ends with this object. */
  let approvedForNow = false;
  const sizes = new Map<string, number>();

  async function lapseIf(test: (saved: Approval) => boolean): Promise<void> {
    const saved = await approvals.get(identity);
    if (saved?.lapsed === false && test(saved))
      await approvals.save({ ...saved, lapsed: true });
  }

  async function approval(): Promise<"approved" | "lapsed" | "none"> {
    if (approvedForNow) return "approved";
    const saved = await approvals.get(identity);
    if (!saved) return "none";
    return covers(saved, entry) ? "approved" : "lapsed";
  }

  /** Throws the failure of a read, as a `SkillMismatch` if it is one. */
  async function withhold(
    cause: unknown,
    options?: RequestOptions,
  ): Promise<never> {
    const reason = findMismatchReason(cause, entry);
    if (!reason) throw cause;
    // Asking for a file that the entry does not list is no sign that the skill
    // changed, so the approval stays.
    if (reason !== "unlisted") {
      approvedForNow = false;
      await lapseIf((saved) => covers(saved, entry));
    }
    const current = await origin
      .refresh(entry.uri, options)
      .catch(() => undefined);
    const error = new Error(`${server}: ${(cause as Error).message}`, {
      cause,
    });
    throw Object.assign(error, { name: "SkillMismatch", reason, current });
  }

  async function fetch(
    uri: string,
    options?: RequestOptions,
  ): Promise<SkillFile> {
    const content = await verifier
      .read(entry, uri, options)
      .catch((cause: unknown) => withhold(cause, options));
    if (content.verified) return content;
    sizes.set(content.uri, content.bytes.length);
    const total = [...sizes.values()].reduce((sum, size) => sum + size);
    if (total <= SKILL_LIMITS.bytes) return content;
    throw new RangeError(
      `${server}: ${entry.uri} is larger than ${SKILL_LIMITS.bytes} bytes`,
    );
  }

  await lapseIf((saved) => !covers(saved, entry));
  return {
    ...identity,
    frontmatter,
    resources: structuredClone(entry.resources),
    ...(entry._meta && { _meta: structuredClone(entry._meta) }),
    approval,
    async approve(confirm) {
      if (!(await confirm({ ...structuredClone(entry), ...identity })))
        return false;
      const bound = createApproval(server, entry);
      if (bound) await approvals.save(bound);
      else approvedForNow = true;
      return true;
    },
    revoke() {
      approvedForNow = false;
      return approvals.remove(identity);
    },
    async load(options) {
      const { body = "", verified } = await fetch(entry.uri, options);
      const allowedTools =
        (await approval()) === "approved" ? parseAllowedTools(tools) : [];
      return { ...identity, body, allowedTools, verified };
    },
    async read(file, options) {
      const { uri, bytes, text, mimeType, verified } = await fetch(
        findFileUri(entry, file),
        options,
      );
      return {
        server,
        uri,
        bytes,
        verified,
        ...(text !== undefined && { text }),
        ...(mimeType && { mimeType }),
      };
    },
  };
}

function findMismatchReason(
  cause: unknown,
  { resources }: Skill,
): SkillMismatch["reason"] | undefined {
  if (cause instanceof SkillVerificationError) return cause.reason;
  const isNotFound =
    (cause as { code?: unknown } | undefined)?.code === NOT_FOUND;
  return isNotFound && resources !== "dynamic" ? "missing" : undefined;
}

/** `allowed-tools` is a list, or names between spaces or commas, where brackets may hold both: `Bash(git log:*) Read`. */
function parseAllowedTools(field: unknown): string[] {
  if (typeof field === "string")
    return field.match(/(?:\([^)]*\)|[^\s,])+/g) ?? [];
  return Array.isArray(field)
    ? field.filter((tool) => typeof tool === "string")
    : [];
}

/** A URI without its escapes, which each server spells in its own way. */
export function decodeUri(uri: string): string {
  try {
    return decodeURIComponent(uri);
  } catch {
    return uri;
  }
}

/**
 * The URI of the one listed file that has this path in the skill, or else the
 * path as it is. A path may hold `#` or `%`, and accents in either Unicode form.
 */
function findFileUri({ uri, resources }: Skill, path: string): string {
  if (resources === "dynamic") return path;
  const root = decodeUri(uri).replace(/[^/]*$/, "");
  const wanted = (root + path.replace(/^\.\//, "")).normalize();
  const [match, rival] = resources.filter(
    (file) => decodeUri(file.uri).normalize() === wanted,
  );
  return match && !rival ? match.uri : path;
}
