import type { DefinedCommand } from "./command.js";

/** The modules in `commands/`, in the order in which a user meets them. The help lists them so. */
export const COMMAND_NAMES = [
  "new",
  "scaffold",
  "generate",
  "lint",
  "inspect",
  "mock",
  "probe",
  "verify",
  "diff",
  "update",
  "vectors",
  "completion",
];

export async function importCommand(name: string): Promise<DefinedCommand> {
  // The bundler includes every file that this pattern can match.
  const loaded: unknown = await import(`./commands/${name}.js`);
  return (loaded as { default: DefinedCommand }).default;
}
