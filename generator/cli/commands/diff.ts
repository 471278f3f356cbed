import { formatGithub } from "../../tools/diff/github.js";
import { formatMarkdown } from "../../tools/diff/markdown.js";
import { defineCommand, ZOD_FLAG } from "../command.js";
import { printDiff } from "../print-diff.js";
import { printDiagnostics, printText, showProgress } from "../terminal.js";

const FORMATS = ["text", "json", "markdown", "github"] as const;

export default defineCommand({
  command: "diff <old> <new>",
  describe: "Show what changed, and whom it breaks",
  flags: (yargs) =>
    yargs
      .positional("old", {
        type: "string",
        demandOption: true,
        describe: "An input, a core, or REVISION:PATH in git",
      })
      .positional("new", {
        type: "string",
        demandOption: true,
        describe: "A later version of it",
      })
      .options({
        format: {
          choices: FORMATS,
          default: "text" as const,
          describe: "How to print the changes",
        },
        accept: {
          type: "string",
          describe: "A file of changes not to fail for, each with a reason",
        },
        id: { type: "string", describe: "The identifier of bare schema files" },
        core: {
          type: "string",
          describe: "The core that the extensions refer to",
        },
        ...ZOD_FLAG,
      }),
  takesBuiltIns: true,
  examples: [
    ["diff main:schemas/notes schemas/notes", "What this branch changes"],
    ["diff old.json new.json --format markdown", "An upgrade checklist"],
  ],
  async run({ format, ...options }) {
    const { diff } = await import("../../commands/diff.js");
    const { failed, warnings, ...found } = await diff({
      ...options,
      onProgress: showProgress,
    });
    printDiagnostics(warnings);
    if (format === "text") printDiff(found);
    else if (format === "json") printText(JSON.stringify(found, null, 2));
    else if (format === "markdown") printText(formatMarkdown(found));
    else
      printText(
        formatGithub(found, { workspace: process.env["GITHUB_WORKSPACE"] }),
      );
    if (failed) process.exitCode = 1;
  },
});
