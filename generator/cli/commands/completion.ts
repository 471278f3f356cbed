import { defineCommand } from "../command.js";
import { listCompletions, SCRIPTS } from "../completion.js";
import { keepWordsAfterDashes } from "../program.js";
import { printText } from "../terminal.js";

export default defineCommand({
  command: "completion <shell>",
  describe: "Print a script that completes commands in your shell",
  flags: (yargs) =>
    keepWordsAfterDashes(yargs).positional("shell", {
      choices: Object.keys(SCRIPTS) as (keyof typeof SCRIPTS)[],
      demandOption: true,
      describe: "The shell that will load the script",
    }),
  examples: [
    ["completion zsh", "Load it with: source <(mcp-extgen completion zsh)"],
    ["completion fish | source", "In config.fish"],
  ],
  async run({ shell, "--": words = [] }) {
    printText(
      words.length > 0
        ? (await listCompletions(words.map(String))).join("\n")
        : SCRIPTS[shell],
    );
  },
});
