export type IdentifierError = { message: string; fix: string };

const LABEL = /^[a-z](?:[a-z\d-]*[a-z\d])?$/i;
const KEY_NAME = /^[a-z\d](?:[\w.-]*[a-z\d])?$/i;

/** How a text breaks the specification's rules for a `_meta` key, if it does. */
export function checkMetaKey(key: string): string | undefined {
  const slash = key.indexOf("/");
  const labels = slash < 0 ? [] : key.slice(0, slash).split(".");
  const label = labels.find((label) => !LABEL.test(label));
  if (label !== undefined) {
    return `the label ${JSON.stringify(label)} of its prefix must start with a letter, end with a letter or digit, and have only letters, digits and hyphens`;
  }
  const name = key.slice(slash + 1);
  return name && !KEY_NAME.test(name)
    ? `its name ${JSON.stringify(name)} must start and end with a letter or digit, and have only letters, digits, hyphens, underscores and dots`
    : undefined;
}

/**
 * An identifier is a `_meta` key that has both a prefix and a name. The keys of
 * `capabilities.experimental` follow no grammar, so one that is negotiated there may have more slashes.
 */
export function checkIdentifier(
  id: string,
  legacy?: boolean | "experimental",
): IdentifierError | undefined {
  const [prefix = "", ...names] = id.split("/");
  const isNested =
    names.length > 1 &&
    names.every((name) => !checkIdentifier(`${prefix}/${name}`));
  if (isNested && legacy === "experimental") return undefined;
  if (isNested) {
    return {
      message: `${JSON.stringify(id)} is not an extension identifier: it has more than one slash.`,
      fix: 'Write dots for the later slashes. If the key is already in use under capabilities.experimental, set "legacy": "experimental".',
    };
  }
  const cause = !id.includes("/")
    ? "it has no prefix"
    : id.endsWith("/")
      ? "it has no name after the slash"
      : checkMetaKey(id);
  if (!cause) return undefined;
  return {
    message: `${JSON.stringify(id)} is not an extension identifier: ${cause}.`,
    fix: 'Write a reversed domain that you own, a slash and a name, as in "com.example/notes".',
  };
}
