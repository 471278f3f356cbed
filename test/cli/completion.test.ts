import { spawnSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { describeWith } from "../support/availability.js";
import { scratch } from "../support/folders.js";
import { cliArgs, run } from "../support/processes.js";

const cwd = scratch({
  "bin/mcp-extgen": `#!/bin/sh\nexec "${process.execPath}" "${cliArgs.join('" "')}" "$@"\n`,
  "my schema.json": {},
  "notes/extension.json": {},
  "package.json": {},
});
chmodSync(join(cwd, "bin/mcp-extgen"), 0o755);
const env = {
  PATH: join(cwd, "bin") + delimiter + process.env.PATH,
  HOME: cwd,
};

/** What is typed before Tab, and the line after it. */
const CASES = [
  ["gen", "generate"],
  ["generate --imp", "generate --import-extension"],
  ["generate --no-f", "generate --no-format"],
  ["generate --language py", "generate --language python"],
  ["generate --language=py", "generate --language=python"],
  ["generate --check sk", "generate --check skills"],
  ["generate tasks:p", "generate tasks:postgres"],
  ["generate my", "generate my schema.json"],
  ["generate --out no", "generate --out notes"],
  ["generate --out sk", "generate --out sk"],
  ["scaffold a --with ui ev", "scaffold a --with ui events"],
  ["completion z", "completion zsh"],
];
const has = (shell) => spawnSync(shell, ["--version"]).status === 0;

/** Types each case into an interactive shell, on a terminal that zsh provides, and gives the words that the shell then runs. */
async function typeCases(shell, load) {
  // Ctrl+A goes to the start of the line, where `show` is put before the command.
  const script = `zmodload zsh/zpty
    zpty shell "$1"
    zpty -w shell "$2"'; show() { shift; echo "GOT"":$*:END"; }; echo RE""ADY'
    zpty -r shell out '*READY*'
    for typed in "\${@:3}"; do
      zpty -w shell "mcp-extgen $typed"$'\\t\\C-a''show '
      zpty -r shell out '*:END*'
      print -r -- $out
    done
    zpty -d shell`;
  const typed = CASES.map(([each]) => each);
  const { stdout } = await run(
    "zsh",
    ["-fc", script, "-", shell, load, ...typed],
    {
      cwd,
      env: { ...env, TERM: "xterm" },
    },
  );
  return [...stdout.matchAll(/GOT:(.*?)\/?:END/g)].map(([, line]) => line);
}

describeWith("bash and zsh", has("bash") && has("zsh"), "Tab", () => {
  test.each([
    ["bash --norc -i", "source <(mcp-extgen completion bash)"],
    [
      "zsh -fi",
      "bindkey -e; autoload compinit; compinit -uD; source <(mcp-extgen completion zsh)",
    ],
  ])("completes in %s", async (shell, load) => {
    expect(await typeCases(shell, load)).toEqual(CASES.map(([, line]) => line));
  });
});

describeWith("fish", has("fish"), "fish", () => {
  test("offers commands, flags, built-ins and files", async () => {
    const script = `mcp-extgen completion fish | source
      for typed in $argv; complete -C "mcp-extgen $typed"; end`;
    const typed = [
      "gen",
      "lint --js",
      "lint tasks:p",
      "lint my",
      "new --source y",
    ];
    const { stdout } = await run(
      "fish",
      ["--no-config", "-c", script, ...typed],
      { cwd, env },
    );
    expect(stdout.match(/^[^\t\n]+/gm)).toEqual([
      "generate",
      "--json",
      "tasks:postgres",
      "my schema.json",
      "yaml",
    ]);
  });
});
