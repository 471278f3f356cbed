import type { Skill } from "#generated/skills/types.js";

/** Which skill: a name is only a label, and a URI is unique only within its server. */
export type SkillIdentity = { server: string; uri: string };

/** A user's consent to one skill with exactly this content. */
export type Approval = SkillIdentity & {
  /** Each file's digest, by its URI. */
  digests: Record<string, string>;
  /** What the user was shown. An entry could otherwise hide `allowed-tools` until it was approved. */
  frontmatter: Record<string, unknown>;
  /** Set once other content was seen, so that changing back does not restore the approval. */
  lapsed: boolean;
};

/** Where approvals are kept. One store can serve many servers. */
export type Approvals = {
  get(skill: SkillIdentity): Promise<Approval | undefined>;
  save(approval: Approval): Promise<void>;
  remove(skill: SkillIdentity): Promise<void>;
};

/** One string for both halves of an identity, for use as a key. */
export function skillKey({ server, uri }: SkillIdentity): string {
  return JSON.stringify([server, uri]);
}

export function approvalsInMemory(): Approvals {
  const approvals = new Map<string, Approval>();
  return {
    get: (skill) => Promise.resolve(approvals.get(skillKey(skill))),
    save: (approval) =>
      Promise.resolve(void approvals.set(skillKey(approval), approval)),
    remove: (skill) => Promise.resolve(void approvals.delete(skillKey(skill))),
  };
}

/** The approval of an entry. A dynamic skill has no content to bind one to. */
export function approvalOf(
  server: string,
  { uri, resources, frontmatter }: Skill,
): Approval | undefined {
  if (resources === "dynamic") return undefined;
  const digests = Object.fromEntries(
    resources.map((file) => [file.uri, file.digest]),
  );
  return { server, uri, digests, frontmatter, lapsed: false };
}

export function covers(approval: Approval, entry: Skill): boolean {
  const content = (each?: Approval) =>
    JSON.stringify(
      [each?.digests, each?.frontmatter, each?.lapsed],
      inKeyOrder,
    );
  return content(approval) === content(approvalOf(approval.server, entry));
}

function inKeyOrder(_: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value))
    return value;
  return Object.fromEntries(
    Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)),
  );
}
