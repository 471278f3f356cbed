import { isFields } from "#runtime/extension.js";
import { openRecordFiles } from "#runtime/record-files.js";
import { skillKey, type Approval, type Approvals } from "./client/approvals.js";

/** Saves approvals in a folder, which only the host should be able to write to. */
export function approvalFiles(folder: string): Approvals {
  const files = openRecordFiles<Approval>(folder, {
    name: "approval",
    version: 1,
    read({ server, uri, digests, frontmatter, lapsed }) {
      if (
        typeof server !== "string" ||
        typeof uri !== "string" ||
        typeof lapsed !== "boolean" ||
        !isFields(digests) ||
        !isFields(frontmatter)
      )
        return undefined;
      return {
        server,
        uri,
        digests: digests as Approval["digests"],
        frontmatter,
        lapsed,
      };
    },
  });
  return {
    get: (skill) => files.get(skillKey(skill)),
    save: (approval) => files.save(skillKey(approval), approval),
    remove: (skill) => files.remove(skillKey(skill)),
  };
}
