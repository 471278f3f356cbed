import { refuse } from "../diagnostics/report.js";
import { didYouMean } from "../diagnostics/suggest.js";

/** The flags of the chosen command, as yargs hands them to a check. */
export type DeclaredFlags = {
  key: Record<string, boolean>;
  string: string[];
  boolean: string[];
  array: string[];
};

/** Refuses the misuses that yargs lets through. It also refuses unknown flags, since yargs would not suggest the right one. */
export function checkFlags(
  args: string[],
  values: Record<string, unknown>,
  flags: DeclaredFlags,
): true {
  const known = Object.keys(flags.key);
  const spellings = new Set([...known, "h", "_", "$0", "--"].map(toCamelCase));
  for (const [flag, value] of Object.entries(values)) {
    if (!spellings.has(toCamelCase(flag))) {
      const typed = value === false ? "--no-" : flag.length > 1 ? "--" : "-";
      throw refuse(
        `There is no flag ${typed}${flag}.`,
        didYouMean(
          typed + flag,
          known.map((name) => typed + name),
        ) ?? suggestHelp(values),
      );
    }
    if (!known.includes(flag) || flags.array.includes(flag)) continue;
    if (Array.isArray(value)) {
      throw refuse(`--${flag} is given more than once.`);
    }
    if (flags.string.includes(flag) && (value === "" || value === false)) {
      throw refuse(`--${flag} needs a value.`, suggestHelp(values));
    }
  }
  // yargs would read `--check=yes` as false.
  for (const arg of args.slice(0, [...args, "--"].indexOf("--"))) {
    const flag = /^--([\w-]+)=(?!(true|false)$)/.exec(arg)?.[1];
    if (flag && flags.boolean.includes(flag)) {
      throw refuse(`--${flag} takes no value.`);
    }
  }
  const [, surplus] = values["_"] as string[];
  if (surplus === undefined) return true;
  throw refuse(`Unexpected argument "${surplus}".`, suggestHelp(values));
}

const REWORDINGS: [RegExp, string][] = [
  [/^Not enough non-option arguments.*/, "An argument is missing"],
  [/^Missing required argument: (.*)/, "--$1 is required"],
  [/^Not enough arguments following: (.*)/, "--$1 needs a value"],
  [/^Arguments (.*) and (.*) are .*/, "--$1 and --$2 cannot be used together"],
  [
    /^Invalid values: Argument: (.*?), Given: (.*), Choices: (.*)/,
    "--$1 is one of $3, and not $2",
  ],
];

/** Rewrites a message of yargs in the style of our own. */
export function reword(message: string): string {
  const text = REWORDINGS.reduce(
    (each, [pattern, words]) => each.replace(pattern, words),
    message.replace(/\s*\n\s*/g, " "),
  );
  return `${text}.`;
}

/** yargs gives `--dry-run` as both `dry-run` and `dryRun`. */
function toCamelCase(flag: string): string {
  return flag.replace(/(?<=\w)-(\w)/g, (_, next: string) => next.toUpperCase());
}

export function suggestHelp(values: Record<string, unknown> = {}): string {
  const [command] = (values["_"] ?? []) as string[];
  return `See "mcp-extgen ${command ? `${command} ` : ""}--help".`;
}
