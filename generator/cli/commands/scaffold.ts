import { DEFAULT_LANGUAGE, LANGUAGE_NAMES } from "../../languages.js";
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
          choices: LANGUAGE_NAMES,
          describe: "The language of the project",
          defaultDescription: DEFAULT_LANGUAGE,
        },
        ...ZOD_FLAG,
        ...NAMING_FLAGS,
      }),
  takesBuiltIns: true,
  examples: [
    ["scaffold server --with ./hello", "For your own extension"],
    ["scaffold server --with tasks:postgres ui", "With samples of built-ins"],
  ],
  async run({ with: inputs, ...flags }) {
    const { scaffold } = await import("../../commands/scaffold.js");
    const { folder, files, handlers, startCommand, warnings } = await scaffold(
      nameInput({ ...flags, inputs }),
    );
    printDiagnostics(warnings);
    for (const file of handlers) print("To fill in: ", ["cyan", file]);
    const enter = folder === "." ? "" : `cd ${quotePath(folder)} && `;
    print("To run it: ", ["cyan", `${enter}${startCommand}`]);
    print(`Wrote ${count(files.length, "file")} to ${describeFolder(folder)}.`);
  },
});
