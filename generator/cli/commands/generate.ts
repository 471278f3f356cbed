import { join } from "node:path";
import { LANGUAGE_NAMES } from "../../languages.js";
import type { GenerateResult } from "../../commands/generate.js";
import { defineCommand, nameInput, withInputFlags } from "../command.js";
import { describeInstall, findMissingPackages } from "../missing-packages.js";
import {
  count,
  describeFolder,
  print,
  printDiagnostics,
  printFailure,
  quotePath,
  showProgress,
} from "../terminal.js";

export default defineCommand({
  command: "generate [inputs..]",
  describe: "Write bindings for the core and each input",
  flags: (yargs) =>
    withInputFlags(yargs).options({
      out: { type: "string", describe: "The output folder" },
      config: {
        type: "string",
        describe:
          "The config file to read when there are no inputs and no --out",
        defaultDescription: "the nearest mcp-extgen.config.json",
      },
      language: {
        choices: LANGUAGE_NAMES,
        describe: "The language of the bindings",
        defaultDescription: "typescript",
      },
      target: {
        choices: ["sdk", "h3-mcp"] as const,
        describe: "The host that plugins are written for",
        defaultDescription: "sdk",
      },
      "import-extension": {
        choices: ["js", "ts", "none"] as const,
        describe: "How relative imports end in TypeScript",
        defaultDescription: "as tsconfig.json needs",
      },
      runtime: {
        choices: ["copy", "package"] as const,
        describe:
          "Copy the runtime, the core and the built-ins, or import them from a package",
        defaultDescription: "copy",
      },
      package: {
        type: "string",
        describe: "Make the output folder a package of this name",
      },
      format: {
        type: "boolean",
        describe: "Format the output. --no-format skips it",
        defaultDescription: "true",
      },
      cache: {
        type: "boolean",
        describe:
          "Reuse what Prettier formatted before. --no-cache formats it again",
        defaultDescription: "true",
      },
      reference: {
        type: "boolean",
        describe: "Also write a Markdown page for each extension",
      },
      "json-schema": {
        type: "boolean",
        describe: "Also write a JSON Schema for each input",
      },
      check: {
        type: "boolean",
        describe: "Write nothing, and exit 1 if the output is stale",
      },
      watch: {
        type: "boolean",
        conflicts: "check",
        describe: "Generate again whenever an input changes",
      },
    }),
  takesBuiltIns: true,
  examples: [
    ["generate ./notes tasks --out gen", "A folder and a built-in"],
    [
      "generate s.json --id com.example/x --out gen",
      "A schema with no manifest",
    ],
    ["generate ./notes --out sdk --package notes-mcp", "To publish"],
    ["generate", "As the config file says"],
    ["generate --check", "In CI"],
  ],
  async run({ watch: isWatching, check = false, ...flags }) {
    const options = { ...nameInput(flags), onProgress: showProgress };
    if (isWatching) {
      const { watch } = await import("../../commands/watch.js");
      await watch({
        ...options,
        onResult: printWritten,
        onError: printFailure,
      });
      return;
    }
    const { generate } = await import("../../commands/generate.js");
    (check ? printChecked : printWritten)(
      await generate({ ...options, check }),
    );
  },
});

function describeFolders(folders: string[]): string {
  return folders.map(describeFolder).join(", ");
}

function printChecked({
  folders,
  files,
  changes,
  stubs,
  warnings,
}: GenerateResult): void {
  printDiagnostics(warnings);
  for (const { path, state } of changes) print(["red", state.padEnd(10)], path);
  for (const { path, methods } of stubs) {
    print(["red", "no stub".padEnd(10)], `${path}: ${methods.join(", ")}`);
  }
  const stale = changes.length + stubs.length;
  if (stale === 0) {
    print(
      `Checked ${count(files.length, "file")} in ${describeFolders(folders)}: up to date.`,
    );
    return;
  }
  print(`Found ${count(stale, "stale file")}. Run generate without --check.`);
  process.exitCode = 1;
}

function printWritten(result: GenerateResult): void {
  const { folders, files, changes, stubs, packages, warnings } = result;
  printDiagnostics(warnings);
  for (const { path, methods } of stubs) {
    print("To fill in: ", ["cyan", path], ` (${methods.join(", ")})`);
  }
  // An output that is a package lists its dependencies in its own package.json.
  const bare = folders.filter(
    (each) => !files.includes(join(each, "package.json")),
  );
  const missing = bare.length > 0 ? findMissingPackages(packages, folders) : [];
  if (missing.length > 0) {
    print("The output needs: ", ["cyan", describeInstall(missing)]);
  }
  for (const folder of folders.filter((each) => !bare.includes(each))) {
    print("To pack it: ", [
      "cyan",
      `cd ${quotePath(folder)} && npm install && npm pack`,
    ]);
  }
  // What is installed is known only for npm, so the other commands are printed when the output gains a file.
  if (changes.some(({ state }) => state === "missing")) {
    for (const command of result.installCommands)
      print("The output needs: ", ["cyan", command]);
  }
  const removed = changes.filter(({ state }) => state === "left-over").length;
  const written = changes.length - removed;
  const rest = [
    ...(written < files.length ? [`${files.length - written} unchanged`] : []),
    ...(removed > 0 ? [`${removed} removed`] : []),
  ];
  const detail = rest.length > 0 ? ` (${rest.join(", ")})` : "";
  const added = stubs.flatMap(({ methods }) => methods).length;
  const andStubs = added > 0 ? `, and ${count(added, "handler stub")}` : "";
  print(
    `Wrote ${count(written, "file")} to ${describeFolders(folders)}${detail}${andStubs}.`,
  );
}
