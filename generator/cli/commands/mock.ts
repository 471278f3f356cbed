import { excerpt } from "../../text/display.js";
import { defineCommand, nameInput, withInputFlags } from "../command.js";
import { log, print, printDiagnostics, printFailure } from "../terminal.js";

export default defineCommand({
  command: "mock <inputs..>",
  describe: "Serve answers from the schemas alone",
  flags: (yargs) =>
    withInputFlags(yargs).options({
      port: {
        type: "number",
        describe: "The port on 127.0.0.1. Default: a free one",
      },
      stdio: {
        type: "boolean",
        describe: "Serve on stdin and stdout",
        conflicts: "port",
      },
      seed: {
        type: "number",
        default: 0,
        describe: "Picks the values that the schema leaves open",
      },
      answers: {
        type: "string",
        describe: "A file that fixes the answers to some calls",
      },
    }),
  takesBuiltIns: true,
  examples: [
    ["mock ./notes --port 3000", "A server to write a client against"],
    ["mock tasks --stdio --answers answers.json", "With answers of your own"],
  ],
  async run(flags) {
    const { mock } = await import("../../commands/mock.js");
    const { url, warnings, closed } = await mock({
      ...nameInput(flags),
      onCall({ method, params, outcome }) {
        log(
          ["bold", method],
          ` ${excerpt(JSON.stringify(params))} -> ${excerpt(outcome)}`,
        );
      },
      onReload(found) {
        printDiagnostics(found);
        log(["green", "Reloaded."]);
      },
      onWarning: (message) =>
        printDiagnostics([{ severity: "warning", message }]),
      onError: printFailure,
    });
    if (url) print(url);
    printDiagnostics(warnings);
    await closed;
  },
});
