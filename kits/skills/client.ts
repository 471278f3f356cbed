import { skillsClient } from "#generated/skills/client.js";
import type { Client, RequestOptions } from "@modelcontextprotocol/client";
import { SkillsClient } from "@modelcontextprotocol/client/ext/skills";
import { createMemoryApprovals, type Approvals } from "./client/approvals.js";
import { listValidSkills } from "./client/listing.js";
import {
  decodeUri,
  receive,
  type Origin,
  type RemoteSkill,
} from "./client/skill.js";
export {
  skillKey,
  type Approval,
  type Approvals,
  type SkillIdentity,
} from "./client/approvals.js";
export {
  isSkillMismatch,
  type LoadedSkill,
  type RemoteSkill,
  type SkillContent,
  type SkillMismatch,
} from "./client/skill.js";

/** Which server the skills are from, and where their approvals are kept. */
export type SkillsOptions = {
  /** Your own lasting label for the server. Do not use the name that it gives itself, which another server could claim. */
  server: string;
  /** Default: in memory, so that they end with this object. */
  approvals?: Approvals;
  /** Told about each invalid entry that `list` leaves out. Default: `console.error`. */
  onerror?: (error: Error) => void;
};

/** One server's skills. No file is fetched until a skill's `load` or `read`. */
export type Skills = {
  /** The valid entries of every page. A server may serve more skills than it lists. */
  list(options?: RequestOptions): Promise<RemoteSkill[]>;
  /** One skill as it is now, by the URI of its `SKILL.md`. */
  get(uri: string, options?: RequestOptions): Promise<RemoteSkill>;
};

/** Lists, approves and verifies the skills of a connected client's server. */
export function withSkills(
  client: Client,
  {
    server,
    approvals = createMemoryApprovals(),
    onerror = console.error,
  }: SkillsOptions,
): Skills {
  if (!server)
    throw new TypeError(
      "withSkills needs a label for the server, since it is half of each skill's identity",
    );
  const methods = skillsClient(client);
  const origin: Origin = {
    server,
    approvals,
    verifier: new SkillsClient(client),
    refresh: get,
  };

  async function get(
    uri: string,
    options?: RequestOptions,
  ): Promise<RemoteSkill> {
    const { skill } = await methods.get({ uri }, options);
    if (decodeUri(skill.uri) !== decodeUri(uri))
      throw new Error(`${server} answered for ${uri} with ${skill.uri}`);
    return receive(origin, skill);
  }

  return {
    get,
    async list(options) {
      const skills = [];
      const skip = (message: string) =>
        onerror(new Error(`${server}: ${message}`));
      for await (const entry of listValidSkills(client, skip, options))
        skills.push(await receive(origin, entry));
      return skills;
    },
  };
}
