import { scaffold } from "../../commands/scaffold.js";
import {
  defineCommand,
  nameInput,
  NAMING_FLAGS,
  ZOD_FLAG,
} from "../command.js";
import {
  count,
  describeFolder,
  print,
  printDiagnostics,
  quotePath,
} from "../terminal.js";

export default defineCommand({
  command: "scaffold <folder>",
  describe: "Write a server project that runs",
  flags: (yargs) =>
    yargs
      .positional("folder", {
        type: "string",
        demandOption: true,
        describe: "A new or empty folder",
      })
      .options({
        with: {
          type: "string",
          array: true,
          demandOption: true,
          requiresArg: true,
          describe: "Built-in names, manifests, or folders with extension.json",
        },
        language: {
          choices: ["typescript", "python"] as const,
          describe: "The language of the project",
          defaultDescription: "typescript",
        },
        ...ZOD_FLAG,
        ...NAMING_FLAGS,
      }),
  examples: [
    ["scaffold server --with ./hello", "For your own extension"],
    ["scaffold server --with tasks:postgres ui", "With samples of built-ins"],
  ],
  async run({ with: inputs, ...flags }) {
    const { language } = flags;
    const { folder, files, handlers, warnings } = await scaffold(
      nameInput({ ...flags, inputs }),
    );
    printDiagnostics(warnings);
    for (const file of handlers) print("To fill in: ", ["cyan", file]);
    const enter = folder === "." ? "" : `cd ${quotePath(folder)} && `;
    const start =
      language === "python"
        ? "uv run python -m app"
        : "npm install && npm start";
    print("To run it: ", ["cyan", `${enter}${start}`]);
    print(`Wrote ${count(files.length, "file")} to ${describeFolder(folder)}.`);
  },
});
