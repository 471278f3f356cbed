import { readdirSync, readFileSync } from "node:fs";
import { join, parse } from "node:path";
import { expect, test } from "vitest";
import { listBuiltIns } from "../../generator/load/inputs.js";
import { readDoc } from "../support/docs.js";
import { readFiles, repository } from "../support/folders.js";
import { runCli } from "../support/processes.js";

const cli = join(repository, "generator/cli");
const commands = readdirSync(join(cli, "commands")).map(
  (file) => parse(file).name,
);
const page = readDoc("commands.md");
const found = (text, pattern) =>
  [...new Set([...text.matchAll(pattern)].map(([, each]) => each))].sort();
const findFlags = (text) => found(text, /`--(?:no-)?([a-z-]+)/g);

test("the reference has a section for each command", () => {
  expect(found(page, /^## `(\w+)/gm)).toEqual(commands.toSorted());
});

test("--help lists every command, in the order of use", async () => {
  const { stdout } = await runCli(["--help"]);
  const listed = [...stdout.matchAll(/^ {2}mcp-extgen (\w+)/gm)].map(
    ([, name]) => name,
  );
  expect(listed.slice(0, 3)).toEqual(["new", "scaffold", "generate"]);
  expect(listed.toSorted()).toEqual(commands.toSorted());
});

test.each(commands)(
  "%s --help has examples, and the arguments and flags of the reference",
  async (command) => {
    const { status, stdout, stderr } = await runCli([command, "--help"]);
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    const [help, examples] = stdout.split(/Examples:\n|\nBuilt-in extensions:/);
    expect(examples).toMatch(
      new RegExp(`^( {2}# .+\n {2}mcp-extgen ${command}\\b.*\n)+$`),
    );

    const usage = /^mcp-extgen \w+ (.*)/
      .exec(help)[1]
      .toUpperCase()
      .replace("INPUTS", "INPUT")
      .replace(/[<>]/g, "");
    const section = page
      .split(/^## /m)
      .find((each) => each.startsWith(`\`${command} ${usage}`));
    const flags = found(help, /^ {6}--(?!version)([a-z-]+)/gm);
    // The flags that most commands take are described once.
    const shared = findFlags(readDoc("commands.md", "Inputs"));
    expect(findFlags(section)).toEqual(
      flags.filter((flag) => !shared.includes(flag)),
    );
  },
);

test.each([[[]], [["generate"]], [["scaffold"]]])(
  "%j --help lists each built-in, with its extras",
  async (command) => {
    const { stdout } = await runCli([...command, "--help"]);
    const expected = listBuiltIns().flatMap((name) => {
      const path = join(repository, "schemas", name, "extension.json");
      const { kit } = JSON.parse(readFileSync(path, "utf8"));
      const extras = Object.keys(kit?.extras ?? {});
      return [name, ...extras.map((extra) => `${name}:${extra}`)];
    });
    const list = stdout.split("Built-in extensions:\n")[1];
    expect(found(list, /^ {2}(\S+) +\S/gm)).toEqual(expected.sort());
  },
);

test("no command's module loads the generator before it runs", () => {
  const eager = Object.entries(readFiles(cli)).filter(([, text]) =>
    /^import (?!type)[^;]*"(\.\.\/)+(commands\/|index)/m.test(text),
  );
  expect(eager.map(([path]) => path)).toEqual([]);
});

test("the reference has each environment variable that the command line reads", () => {
  const source = ["cli", "commands", "format"]
    .flatMap((folder) => Object.values(readFiles(join(cli, "..", folder))))
    .join("");
  const read = found(source, /(process\.env\["\w+|\{[^{}]*\} = process\.env)/g);
  expect(found(readDoc("commands.md", "Environment"), /^\| `(\w+)`/gm)).toEqual(
    found(read.join(), /([A-Z_]+)/g),
  );
});
