import { refuse } from "../../diagnostics/report.js";
import { parseObject } from "../../model/json.js";
import { excerpt } from "../../text/display.js";
import type { Call } from "../../tools/probe/calls.js";
import type { Check } from "../../tools/probe/check.js";
import { defineCommand, nameInput, withInputFlags } from "../command.js";
import {
  readProgram,
  runUntilInterrupted,
  withProgramFlags,
} from "../program.js";
import { print, printDiagnostics, printText } from "../terminal.js";

const COLOURS = { passed: "green", failed: "red", skipped: "yellow" } as const;

export default defineCommand({
  command: "probe <inputs..>",
  describe: "Hold a running server to the schemas",
  flags: (yargs) =>
    withProgramFlags(withInputFlags(yargs)).options({
      url: {
        type: "string",
        describe:
          "The server's HTTP endpoint. For stdio, give a command after --",
      },
      header: {
        type: "string",
        array: true,
        nargs: 1,
        describe: 'A header to send, as "Name: value"',
      },
      call: {
        type: "string",
        array: true,
        nargs: 1,
        describe:
          "A method to call in earnest, as METHOD or METHOD=JSON_PARAMS",
      },
      scenarios: {
        type: "boolean",
        describe: "Also play the scenarios that the manifests name",
      },
      scenario: {
        type: "string",
        array: true,
        nargs: 1,
        describe: "Also play the scenario of this name",
      },
      legacy: {
        type: "boolean",
        describe: "Open with initialize, as most clients still do",
      },
      json: { type: "boolean", describe: "Print the report as JSON" },
    }),
  takesBuiltIns: true,
  examples: [
    ["probe ./notes --url http://localhost:3000/mcp", "Over HTTP"],
    ["probe ./notes --scenarios -- node main.js", "With its scenarios"],
    ["probe skills -- node server.js", "Over stdio"],
    [
      String.raw`probe tasks --call "tools/call={\"name\":\"build\"}" --call tasks/get -- node main.js`,
      "Start a task, then read it",
    ],
  ],
  async run({ json, header = [], call = [], scenario, ...flags }) {
    const { probe } = await import("../../commands/probe.js");
    const result = await runUntilInterrupted((signal) =>
      probe({
        ...readProgram(nameInput(flags)),
        headers: Object.fromEntries(header.map(parseHeader)),
        calls: call.map(parseCall),
        ...(scenario && { scenarios: scenario }),
        signal,
      }),
    );
    if (!result) return;
    const { checks, warnings } = result;
    printDiagnostics(warnings);
    if (json) printText(JSON.stringify({ version: 1, checks }, null, 2));
    else printChecks(checks);
    // A scenario that was asked for by its name has to run.
    const isBad = ({ name, outcome }: Check) =>
      outcome === "failed" ||
      (scenario !== undefined && name === "scenario" && outcome === "skipped");
    if (checks.some(isBad)) process.exitCode = 1;
  },
});

function parseHeader(text: string): [string, string] {
  const [, name, value = ""] = /^([\w-]+):(.*)$/s.exec(text) ?? [];
  if (name) return [name, value.trim()];
  throw refuse("A --header must be written as 'Name: value'.");
}

function parseCall(text: string): Call {
  const [method = "", json] = text.split(/=(.*)/s);
  if (json === undefined) return { method };
  const params = parseObject(json);
  if (params) return { method, params };
  throw refuse(
    `The params given for ${method} are not a JSON object.`,
    `Quote them for the shell, as in --call '${method}={"name":"value"}'.`,
  );
}

function printChecks(checks: Check[]): void {
  let heading: string | undefined;
  for (const { name, subject, outcome, detail, step } of checks) {
    if (subject !== heading) print(["bold", (heading = subject)]);
    print("  ", [COLOURS[outcome], outcome.padEnd(8)], name.padEnd(15), detail);
    if (!step) continue;
    for (const key of ["expected", "received"] as const) {
      const value = step[key] ? JSON.stringify(step[key]) : "nothing";
      print(" ".repeat(10), ["dim", key.padEnd(15)], excerpt(value, 2000));
    }
  }
  const totals = Object.keys(COLOURS).map(
    (word) =>
      `${checks.filter(({ outcome }) => outcome === word).length} ${word}`,
  );
  print();
  print(`${totals.join(", ")}.`);
}
