import type { Skill } from "#generated/skills/types.js";
import { toCanonicalJson } from "#runtime/envelope.js";

/** Identifies a skill. Its name is not unique, and its URI is unique only within its server. */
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

/** A skill's server and URI as one string, for use as a key. */
export function skillKey({ server, uri }: SkillIdentity): string {
  return JSON.stringify([server, uri]);
}

export function createMemoryApprovals(): Approvals {
  const approvals = new Map<string, Approval>();
  return {
    get: (skill) => Promise.resolve(approvals.get(skillKey(skill))),
    save: (approval) =>
      Promise.resolve(void approvals.set(skillKey(approval), approval)),
    remove: (skill) => Promise.resolve(void approvals.delete(skillKey(skill))),
  };
}

/** The approval for exactly this entry. A dynamic skill has no digests, so it cannot have one. */
export function createApproval(
  server: string,
  { uri, resources, frontmatter }: Skill,
): Approval | undefined {
  if (resources === "dynamic") return undefined;
  const digests = Object.fromEntries(
    resources.map((file) => [file.uri, file.digest]),
  );
  return { server, uri, digests, frontmatter, lapsed: false };
}

/** Whether an approval has not lapsed, and is for exactly this content. */
export function covers(approval: Approval, entry: Skill): boolean {
  const serialise = (each?: Approval) =>
    toCanonicalJson([each?.digests, each?.frontmatter, each?.lapsed]);
  return (
    serialise(approval) === serialise(createApproval(approval.server, entry))
  );
}
