import type { Argv } from "yargs";
import yargs from "yargs/yargs";
import { BUILT_INS } from "./built-ins.js";
import { COMMAND_NAMES, importCommand } from "./command-list.js";
import type { DeclaredFlags } from "./usage.js";

// On each Tab, a script runs `mcp-extgen completion SHELL -- WORDS`, so it never goes stale. The
// completion that yargs has is not used: it guesses the shell from $SHELL, and cannot offer
// built-ins and files together.

/** The line that tells a script to offer files too. */
const FILES = "<files>";

export const SCRIPTS = {
  bash: `_mcp_extgen() {
  # COMP_WORDS would split tasks:postgres and --out=gen, so the line is split here.
  local line=\${COMP_LINE:0:COMP_POINT} words word
  read -ra words <<<"$line"
  [[ $line == *' ' ]] && words+=("")
  local last=\${words[\${#words[@]}-1]}
  COMPREPLY=()
  while IFS= read -r word; do
    if [[ $word == '${FILES}' ]]; then
      # After a colon, $2 is the name of an extra and not the start of a path.
      [[ $last == "$2" || $last == --* ]] || continue
      while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen -f -- "$2")
    elif [[ $word == "$last"* ]]; then
      # Bash replaces only $2, the part after the last colon or equals sign.
      COMPREPLY+=("\${word:\${#last}-\${#2}}")
    fi
  done < <("$1" completion bash -- "\${words[@]:1}" 2>/dev/null)
}
complete -o filenames -F _mcp_extgen mcp-extgen`,

  zsh: `_mcp_extgen() {
  local -a found
  found=(\${(f)"$(\${~words[1]} completion zsh -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -- \${found:#'${FILES}'}
  if (( \${found[(Ie)${FILES}]} )); then
    compset -P '--*='
    _files
  fi
  (( compstate[nmatches] ))
}
compdef _mcp_extgen mcp-extgen`,

  fish: `function __mcp_extgen
  set -l words (commandline -opc)
  set -l last (commandline -ct)
  for word in ($words[1] completion fish -- $words[2..-1] "$last" 2>/dev/null)
    if test "$word" = '${FILES}'
      __fish_complete_path "$last"
    else
      printf '%s\\n' $word
    end
  end
end
complete -c mcp-extgen -f -a '(__mcp_extgen)'`,
};

/** yargs does not declare the method that gives a command's flags. */
type Declared = Argv & {
  getOptions(): DeclaredFlags & {
    number: string[];
    choices: Record<string, string[]>;
    defaultDescription: Record<string, string>;
  };
};

/** Lists what may stand in place of the last of the words that follow `mcp-extgen`. The shell keeps those that match. */
export async function listCompletions(words: string[]): Promise<string[]> {
  const [name = "", ...rest] = words;
  const last = rest.pop();
  if (last === undefined) return [...COMMAND_NAMES, "--help", "--version"];
  if (!COMMAND_NAMES.includes(name)) return [];
  if (rest.includes("--")) return [FILES];

  const { command, builder, takesBuiltIns } = await importCommand(name);
  const flags = (builder(yargs([])) as Declared).getOptions();
  const positionals = String(command).match(/\w+/g)?.slice(1) ?? [];
  const listValues = (key: string, prefix = "") =>
    flags.choices[key]?.map((choice) => prefix + choice) ??
    (flags.number.includes(key) ? [] : [FILES]);

  const [joined, joinedKey] = /^--([\w-]+)=/.exec(last) ?? [];
  if (joinedKey) return listValues(joinedKey, joined);
  if (last.startsWith("-")) {
    return Object.keys(flags.key)
      .filter((key) => key !== "version" && !positionals.includes(key))
      .map((key) =>
        flags.defaultDescription[key] === "true" ? `--no-${key}` : `--${key}`,
      );
  }
  const key = /^--(?:no-)?([\w-]+)$/.exec(rest.at(-1) ?? "")?.[1];
  // The values of --with are inputs, like the arguments of other commands.
  if (key && key !== "with" && !flags.boolean.includes(key)) {
    return listValues(key);
  }
  return takesBuiltIns
    ? [...Object.keys(BUILT_INS), FILES]
    : listValues(positionals[0] ?? "");
}
