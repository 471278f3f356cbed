import { SCHEMA_FILES, type SourceForm } from "../../load/forms.js";
import { defineCommand } from "../command.js";
import { count, describeFolder, print, quotePath } from "../terminal.js";

export default defineCommand({
  command: "new <id> [folder]",
  describe: "Write a starter extension to edit",
  flags: (yargs) =>
    yargs
      .positional("id", {
        type: "string",
        demandOption: true,
        describe: "A reversed domain that you own, a slash and a name",
      })
      .positional("folder", {
        type: "string",
        describe: "A new or empty folder",
        defaultDescription: "the name",
      })
      .option("source", {
        choices: Object.keys(SCHEMA_FILES) as SourceForm[],
        default: "json" as const,
        describe: "The form that the schema is written in",
      }),
  examples: [
    ["new com.example/hello", "In ./hello"],
    ["new com.example/hello specs/hello", "In a folder of your choice"],
    ["new com.example/hello --source typescript", "As TypeScript types"],
  ],
  async run(options) {
    const { newExtension } = await import("../../commands/new.js");
    const { source } = options;
    const { folder, files } = await newExtension(options);
    const isZod = source === "zod";
    if (isZod) print("The schema needs: ", ["cyan", "npm install zod"]);
    print(`Edit its ${SCHEMA_FILES[source]}, then: `, [
      "cyan",
      `npx mcp-extgen scaffold server --with ${quotePath(folder)}${isZod ? " --zod" : ""}`,
    ]);
    print(`Wrote ${count(files.length, "file")} to ${describeFolder(folder)}.`);
  },
});
