import { describePosition } from "../../diagnostics/report.js";
import { defineCommand, nameInput, withInputFlags } from "../command.js";
import { count, print, printDiagnostics, printText } from "../terminal.js";

export default defineCommand({
  command: "lint [inputs..]",
  describe: "Check extensions against the protocol's rules",
  flags: (yargs) =>
    withInputFlags(yargs).options({
      ignore: {
        type: "string",
        array: true,
        nargs: 1,
        describe: "A rule to leave out; may be repeated",
      },
      json: { type: "boolean", describe: "Print the findings as JSON" },
    }),
  takesBuiltIns: true,
  examples: [
    ["lint ./notes", "One extension"],
    ["lint ./notes tasks", "Also what clashes between the two"],
    ["lint --ignore unused-definition", "The config file's inputs"],
  ],
  async run({ json, ...flags }) {
    const { lint } = await import("../../commands/lint.js");
    const { findings, warnings } = await lint(nameInput(flags));
    printDiagnostics(warnings);
    const errors = findings.filter(({ level }) => level === "error").length;
    if (errors > 0) process.exitCode = 1;
    if (json) {
      printText(JSON.stringify({ version: 1, findings }, null, 2));
      return;
    }
    for (const { rule, level, at, message, fix } of findings) {
      print(
        ["bold", `${describePosition(at)}: `],
        [level === "error" ? "red" : "yellow", `${level}:`],
        ` ${message} `,
        ["dim", `[${rule}]`],
      );
      print(`  ${fix}`);
    }
    const milder = findings.length - errors + warnings.length;
    print(
      errors + milder > 0
        ? `${count(errors, "error")}, ${count(milder, "warning")}.`
        : "No problems found.",
    );
  },
});
