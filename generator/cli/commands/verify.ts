import type { VerifyResult } from "../../commands/verify.js";
import { splitPointer } from "../../model/json.js";
import { excerpt } from "../../text/display.js";
import { KINDS, type Finding } from "../../tools/verify/findings.js";
import { defineCommand, nameInput, withInputFlags } from "../command.js";
import {
  readProgram,
  runUntilInterrupted,
  withProgramFlags,
} from "../program.js";
import {
  count,
  print,
  printDiagnostics,
  printText,
  showProgress,
} from "../terminal.js";

export default defineCommand({
  command: "verify [inputs..]",
  describe: "Hold an SDK's own types to the schemas",
  flags: (yargs) =>
    withProgramFlags(withInputFlags(yargs)).options({
      accept: {
        type: "string",
        describe: "Findings not to fail for: a list, or an earlier report",
      },
      json: { type: "boolean", describe: "Print the report as JSON" },
    }),
  takesBuiltIns: true,
  examples: [
    ["verify -- ./adapter", "Where an SDK differs from the core"],
    [
      "verify tasks --accept baseline.json -- node adapter.js",
      "Fail only for what is new",
    ],
  ],
  async run({ json, ...flags }) {
    const { verify } = await import("../../commands/verify.js");
    const result = await runUntilInterrupted((signal) =>
      verify({
        ...readProgram(nameInput(flags)),
        signal,
        onProgress: showProgress,
      }),
    );
    if (!result) return;
    const { findings, warnings, failed } = result;
    printDiagnostics(warnings);
    if (json) printText(JSON.stringify({ version: 1, findings }, null, 2));
    else printFindings(result);
    if (failed) process.exitCode = 1;
  },
});

const HEADINGS = {
  "rejects-valid": ["red", "Faults: the SDK rejects valid values"],
  "changes-value": ["red", "Faults: the SDK changes valid values"],
  "accepts-invalid": ["yellow", "Leniency: the SDK accepts invalid values"],
  "not-implemented": ["yellow", "Not implemented"],
} as const;

function printFindings({ findings, cases }: VerifyResult): void {
  const open = findings.filter(({ accepted }) => accepted === undefined);
  const totals: string[] = [];
  for (const kind of KINDS) {
    const some = open.filter((finding) => finding.kind === kind);
    if (some.length === 0) continue;
    const [colour, heading] = HEADINGS[kind];
    print([colour, heading], ["dim", ` [${kind}]`]);
    if (kind === "not-implemented")
      print("  ", some.map(({ definition }) => definition).join(", "));
    else groupAlike(some).forEach(printAlike);
    print();
    totals.push(`${some.length} ${kind}`);
  }
  if (open.length < findings.length)
    totals.push(`${findings.length - open.length} accepted`);
  const found = totals.join(", ") || "no findings";
  print(["bold", `${count(cases, "case")}: ${found}.`]);
}

/** Groups the findings that report the same thing about the same field in different definitions. */
function groupAlike(findings: Finding[]): [Finding, ...Finding[]][] {
  const groups = new Map<string, [Finding, ...Finding[]]>();
  for (const finding of findings) {
    const key = `${finding.pointer || finding.definition} ${finding.detail}`;
    const group = groups.get(key);
    if (group) group.push(finding);
    else groups.set(key, [finding]);
  }
  return [...groups.values()];
}

function printAlike([first, ...others]: [Finding, ...Finding[]]): void {
  const { definition, pointer, detail, cases, seenIn, example } = first;
  const holders = seenIn.filter((name) => name !== definition);
  const where = holders.length > 0 ? `, seen in ${holders.join(", ")}` : "";
  print("  ", ["bold", describePlace(first)], `: ${excerpt(detail)} `, [
    "dim",
    `(${excerpt(count(cases, "case") + where, 60)})`,
  ]);
  print("    ", excerpt(JSON.stringify(example), 400));
  const places = [
    ...(first.alsoIn ?? []),
    ...others.flatMap((one) => [one, ...(one.alsoIn ?? [])]),
  ].map((place) =>
    place.pointer === pointer ? place.definition : describePlace(place),
  );
  if (places.length > 0) print("    The same in ", places.join(", "));
}

function describePlace({
  definition,
  pointer,
}: Pick<Finding, "definition" | "pointer">): string {
  return [definition, ...splitPointer(pointer)].join(".");
}
