import type { Manifest } from "../../load/source.js";
import type { Notification } from "../../model/model.js";
import { memberName } from "../symbols.js";
import type { Scope } from "./scope.js";

/** The wire name without `notifications/` and the extension's namespace, in camel case. Empty if nothing is left. */
export function inferMember(method: string, { id, name }: Manifest): string {
  const [prefix, shortName] = id?.split("/") ?? [];
  const rest = method.replace(/(^|\/)notifications\//, "$1");
  const namespace = [id, shortName, id && name, prefix].find(
    (word) =>
      word &&
      rest.startsWith(word) &&
      /^([/.:]|$)/.test(rest.slice(word.length)),
  );
  return memberName(rest.slice(namespace?.length ?? 0));
}

/** Reports messages that would share a name in code. Exports capitalise a member, so its first letter cannot tell two apart. */
export function checkMembers(
  scope: Scope,
  messages: Notification[],
  manifestKey: string,
): void {
  const seen = new Map<string, Notification>();
  for (const message of messages) {
    const key = message.member.replace(/^./u, (first) => first.toUpperCase());
    const rival = seen.get(key);
    if (rival) {
      scope.report.error(
        message.at,
        `${JSON.stringify(message.method)} and ${JSON.stringify(rival.method)} would both be called "${message.member}" in code.`,
        `Give one of them a "name" under "${manifestKey}" in the manifest.`,
      );
    }
    seen.set(key, message);
  }
}
