import type { SkillsClient } from "#generated/skills/client.js";
import { skillsExtension, skillsMethods } from "#generated/skills/methods.js";
import type { Skill } from "#generated/skills/types.js";
import { SkillSchema } from "#generated/skills/validators.js";
import { bindMethods } from "#runtime/client/methods.js";
import { describeIssue, findIssue } from "#runtime/envelope.js";
import { isFields } from "#runtime/extension.js";
import type { Client, RequestOptions } from "@modelcontextprotocol/client";

const { complete } = skillsMethods.list.results;
const page = complete.schema["~standard"];

/**
 * Validates a page but not its entries. The generated schema would refuse the
 * whole page for one invalid entry.
 */
const withoutEntries = {
  "~standard": {
    ...page,
    validate: (value: unknown) =>
      page.validate(
        isFields(value) && Array.isArray(value["skills"])
          ? { ...value, skills: [] }
          : value,
      ),
  },
};
const list = {
  ...skillsMethods.list,
  results: { complete: { ...complete, schema: withoutEntries } },
};

/** The valid entries of every page. `skip` is told about each of the others. */
export async function* listValidSkills(
  client: Client,
  skip: (message: string) => void,
  options?: RequestOptions,
): AsyncIterable<Skill> {
  const extension = { ...skillsExtension, methods: { list } };
  const methods = bindMethods({ extension, client }) as SkillsClient;
  for await (const { skills } of methods.list.pages({}, options)) {
    for (const entry of skills) {
      const issue = findIssue(SkillSchema, entry);
      if (issue)
        skip(`${describeEntry(entry)} is left out: ${describeIssue(issue)}`);
      else yield entry;
    }
  }
}

function describeEntry(entry: unknown): string {
  return isFields(entry) && typeof entry["uri"] === "string"
    ? `the skill ${JSON.stringify(entry["uri"])}`
    : "a skill without a URI";
}
