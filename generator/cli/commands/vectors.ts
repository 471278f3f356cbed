import { defineCommand, nameInput, withInputFlags } from "../command.js";
import {
  count,
  describeFolder,
  print,
  printDiagnostics,
  showProgress,
} from "../terminal.js";

export default defineCommand({
  command: "vectors [inputs..]",
  describe: "Write valid and invalid samples for SDKs in any language",
  flags: (yargs) =>
    withInputFlags(yargs).options({
      out: {
        type: "string",
        demandOption: true,
        describe: "The output folder",
      },
      seed: {
        type: "number",
        default: 0,
        describe: "Picks the values that the schema leaves open",
      },
    }),
  takesBuiltIns: true,
  examples: [
    ["vectors tasks ./notes --out vectors", "A file for each"],
    ["vectors --out vectors", "The core's"],
  ],
  async run(flags) {
    const { vectors } = await import("../../commands/vectors.js");
    const { folder, files, warnings } = await vectors({
      ...nameInput(flags),
      onProgress: showProgress,
    });
    printDiagnostics(warnings);
    for (const file of files) {
      const cases = file.vectors.suites.flatMap((suite) => suite.cases);
      const invalid = cases.filter(({ valid }) => !valid).length;
      print(
        `${file.path}: ${count(cases.length, "case")}, ${invalid} of them invalid`,
      );
    }
    print(`Wrote ${count(files.length, "file")} to ${describeFolder(folder)}.`);
  },
});
