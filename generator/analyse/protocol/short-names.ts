import type { Manifest } from "../../load/source.js";
import {
  isIdentifier,
  toCamelName,
  upperFirst,
} from "../../model/identifiers.js";
import type { Notification } from "../../model/model.js";
import { MANIFEST_KEYS, type FoundMessage } from "./find-messages.js";
import { locateInManifest, type Inference } from "./inference.js";

/** A message's name in code: the manifest's, or one from its wire name, or else from the name of its definition. */
export function chooseShortName(
  inference: Inference,
  { kind, method }: FoundMessage,
  stated: string | undefined,
  definitionName: string | undefined,
): string {
  const name =
    stated ??
    (shortenMethod(method, inference.source.manifest) ||
      toCamelName(definitionName ?? method) ||
      kind);
  const at = locateInManifest(inference, [MANIFEST_KEYS[kind], method, "name"]);
  if (!isIdentifier(name) || name === "__proto__") {
    inference.report.error(
      at,
      `The name ${JSON.stringify(name)} cannot be used in code.`,
      `Use letters and digits, such as "${toCamelName(name) || "call"}".`,
    );
  }
  return name;
}

/** The wire name without `notifications/` and the extension's namespace, in camel case. Empty if nothing is left. */
function shortenMethod(method: string, { id, name }: Manifest): string {
  const [prefix, shortName] = id?.split("/") ?? [];
  const rest = method.replace(/(^|\/)notifications\//, "$1");
  const namespace = [id, shortName, id && name, prefix].find(
    (word) =>
      word &&
      rest.startsWith(word) &&
      /^([/.:]|$)/.test(rest.slice(word.length)),
  );
  return toCamelName(rest.slice(namespace?.length ?? 0));
}

/** Reports messages that would share a name in code. Exports capitalise that name, so its first letter cannot tell two apart. */
export function checkShortNames(
  inference: Inference,
  messages: Notification[],
  manifestKey: string,
): void {
  const seen = new Map<string, Notification>();
  for (const message of messages) {
    const key = upperFirst(message.name);
    const rival = seen.get(key);
    if (rival) {
      inference.report.error(
        message.at,
        `${JSON.stringify(message.method)} and ${JSON.stringify(rival.method)} would both be called "${message.name}" in code.`,
        `Give one of them a "name" under "${manifestKey}" in the manifest.`,
      );
    }
    seen.set(key, message);
  }
}
