#!/usr/bin/env node
import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { parse } from "node:path";
import type { default as Yargs, CommandModule } from "yargs";
import { LANGUAGES } from "../languages.js";
import { refuse } from "../diagnostics/report.js";
import { didYouMean } from "../diagnostics/suggest.js";
import { ownPackage } from "../own-package.js";
import { printFailure } from "./terminal.js";
import {
  checkFlags,
  suggestHelp,
  reword,
  type DeclaredFlags,
} from "./usage.js";

// The CommonJS build of yargs loads faster, and wraps help between words.
const yargs = createRequire(import.meta.url)("yargs/yargs") as typeof Yargs;

/** The help lists the commands in the order in which a user meets them. A command that is not named here comes last. */
const ORDER = [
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
];
const findPlace = (name: string) => [...ORDER, name].indexOf(name);

const folder = new URL("commands/", import.meta.url);
const names = readdirSync(folder)
  .filter((file) => /^[\w-]+\.[jt]s$/.test(file))
  .map((file) => parse(file).name)
  .sort((a, b) => findPlace(a) - findPlace(b));

async function importCommand(name: string): Promise<CommandModule> {
  // The bundler includes every file that this pattern can match.
  const loaded: unknown = await import(`./commands/${name}.js`);
  return (loaded as { default: CommandModule }).default;
}

async function main(args: string[]): Promise<void> {
  const [first = "--help", ...rest] = args;
  const isCommand = names.includes(first);
  if (!isCommand && !["--help", "-h", "help", "--version"].includes(first)) {
    throw refuse(
      `There is no command "${first}".`,
      didYouMean(first, [...names, "--help", "--version"]) ?? suggestHelp(),
    );
  }
  // Only the chosen command is loaded, since each has libraries of its own.
  const commands = (isCommand ? [first] : names).map(importCommand);
  await yargs(first === "help" ? [...rest, "--help"] : [first, ...rest])
    .scriptName("mcp-extgen")
    .usage(
      `$0 <command>\n\nBindings for MCP and its extensions, in ${Object.values(LANGUAGES).join(", ")}.`,
    )
    .command(await Promise.all(commands))
    .parserConfiguration({ "dot-notation": false })
    .check((values, flags) =>
      checkFlags(args, values, flags as unknown as DeclaredFlags),
    )
    .version(ownPackage().version)
    .alias("help", "h")
    .locale("en")
    .wrap(Math.min(process.stdout.columns || 100, 100))
    .exitProcess(false)
    .fail((message: string | null, error: Error | undefined) => {
      if (error && error.name !== "YError") throw error;
      throw refuse(reword(String(message)), suggestHelp({ _: [first] }));
    })
    .parseAsync();
}

// A program such as `head` may close the pipe before the output ends, which is no error.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") fail(error);
  process.exit();
});

function fail(error: unknown): void {
  printFailure(error);
  process.exitCode = 2;
}

await main(process.argv.slice(2)).catch(fail);
