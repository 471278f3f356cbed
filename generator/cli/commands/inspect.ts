import { defineCommand, nameInput, withInputFlags } from "../command.js";
import { outlineModel } from "../outline.js";
import { print, printDiagnostics, printText } from "../terminal.js";

export default defineCommand({
  command: "inspect [inputs..]",
  describe: "Show what was read and inferred",
  flags: (yargs) =>
    withInputFlags(yargs).option("json", {
      type: "boolean",
      describe: "Print the whole model as JSON",
    }),
  takesBuiltIns: true,
  examples: [
    ["inspect ./notes", "An extension's methods and results"],
    ["inspect", "The core's"],
    ["inspect tasks --json", "The model, for your own tools"],
  ],
  async run({ json, ...flags }) {
    const { inspect } = await import("../../commands/inspect.js");
    const { model, warnings } = await inspect(nameInput(flags));
    printDiagnostics(warnings);
    if (json) {
      printText(JSON.stringify(model, null, 2));
    } else {
      for (const line of outlineModel(model)) print(...line);
    }
  },
});
