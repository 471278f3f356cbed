// Unlike "yargs", this is the CommonJS build, which wraps help between words.
import yargs from "yargs/yargs";
import { LANGUAGES } from "../languages.js";
import { refuse } from "../diagnostics/report.js";
import { didYouMean } from "../diagnostics/suggest.js";
import { allowTuningV8 } from "../format/webassembly.js";
import { ownPackage } from "../own-package.js";
import { describeBuiltIns } from "./built-ins.js";
import { COMMAND_NAMES, importCommand } from "./command-list.js";
import { printFailure } from "./terminal.js";
import {
  checkFlags,
  suggestHelp,
  reword,
  type DeclaredFlags,
} from "./usage.js";

async function dispatch(args: string[]): Promise<void> {
  const [first = "--help", ...rest] = args;
  const isCommand = COMMAND_NAMES.includes(first);
  if (!isCommand && !["--help", "-h", "help"].includes(first)) {
    throw refuse(
      `There is no command "${first}".`,
      didYouMean(first, [...COMMAND_NAMES, "--help", "--version"]) ??
        suggestHelp(),
    );
  }
  const showsHelp =
    !isCommand || rest.some((arg) => /^(--help|-h|help)$/.test(arg));
  // Only the chosen command is loaded, since each has libraries of its own.
  const commands = (isCommand ? [first] : COMMAND_NAMES).map(importCommand);
  await yargs(first === "help" ? [...rest, "--help"] : [first, ...rest])
    .scriptName("mcp-extgen")
    .usage(
      `$0 <command>\n\nBindings for MCP and its extensions, in ${Object.values(LANGUAGES).join(", ")}.`,
    )
    .command(await Promise.all(commands))
    .epilogue(isCommand ? "" : describeBuiltIns())
    .parserConfiguration({ "dot-notation": false })
    .check((values, flags) =>
      checkFlags(args, values, flags as unknown as DeclaredFlags),
    )
    .version(ownPackage().version)
    .alias("help", "h")
    .locale("en")
    // yargs lays the help out in every run, which takes long if it has to wrap it.
    .wrap(showsHelp ? Math.min(process.stdout.columns || 100, 100) : null)
    .exitProcess(false)
    .fail((message: string | null, error: Error | undefined) => {
      if (error && error.name !== "YError") throw error;
      throw refuse(reword(String(message)), suggestHelp({ _: [first] }));
    })
    .parseAsync();
}

/** Runs the command line. A failure is printed, and sets the exit code. */
export async function run(args: string[]): Promise<void> {
  allowTuningV8();
  // A program such as `head` may close the pipe before the output ends, which is no error.
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") fail(error);
    process.exit();
  });
  await dispatch(args).catch(fail);
}

function fail(error: unknown): void {
  printFailure(error);
  process.exitCode = 2;
}
