import type { IdentifierError } from "../model/meta-keys.js";

const MODULE_NAME = /^[\p{L}\p{Nd}](?:[\p{L}\p{Nd}._-]{0,98}[\p{L}\p{Nd}])?$/u;
const OUTPUT_NAMES = ["core", "runtime", "protocol.ts", "node_modules"].map(
  toNameKey,
);
const WINDOWS_DEVICES = /^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)/i;

/** Why a name cannot be an output folder and an export prefix, if it cannot. */
export function checkName(name: string): IdentifierError | undefined {
  const cause = !MODULE_NAME.test(name)
    ? "it must start and end with a letter or digit, have only letters, digits, hyphens, underscores and dots, and be at most 100 characters long"
    : OUTPUT_NAMES.includes(toNameKey(name))
      ? "the output uses that name itself"
      : WINDOWS_DEVICES.test(name)
        ? "Windows reserves that name"
        : undefined;
  if (!cause) return undefined;
  return {
    message: `${JSON.stringify(name)} cannot name an output folder: ${cause}.`,
    fix: 'Choose another, with "name" in the manifest or with --name.',
  };
}

/** The name for an input that gives none, from the end of its identifier or from its file's name. */
export function makeDefaultName(text: string): string {
  const name = text
    .normalize()
    .replace(/[^\p{L}\p{Nd}._-]+/gu, "-")
    .slice(0, 100)
    .replace(/^[._-]+|[._-]+$/g, "");
  return name || "schema";
}

/** Two names with the same key would have the same export prefix, or on some systems the same folder. */
export function toNameKey(name: string): string {
  return name.toLowerCase().replace(/[._-]/g, "");
}
