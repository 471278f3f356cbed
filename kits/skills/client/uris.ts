import type { Skill } from "#generated/skills/types.js";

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
export function findFileUri({ uri, resources }: Skill, path: string): string {
  if (resources === "dynamic") return path;
  const root = decodeUri(uri).replace(/[^/]*$/, "");
  const wanted = (root + path.replace(/^\.\//, "")).normalize();
  const [match, rival] = resources.filter(
    (file) => decodeUri(file.uri).normalize() === wanted,
  );
  return match && !rival ? match.uri : path;
}
