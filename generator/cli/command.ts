import type { Argv, CommandModule } from "yargs";
import { refuse } from "../diagnostics/report.js";
import type { Input } from "../options.js";
import { describeBuiltIns } from "./built-ins.js";

// A flag has the name of its option in the library, so a command hands its
// flags on as they are. A new flag needs only its declaration.

/** Flags as the library takes them: in camel case, and absent where they were not given. */
type Options<Flags> = {
  [
    Key in keyof Flags as undefined extends Flags[Key] ? never : CamelCase<Key>
  ]: Flags[Key];
} & {
  [
    Key in keyof Flags as undefined extends Flags[Key] ? CamelCase<Key> : never
  ]?: Exclude<Flags[Key], undefined>;
};

type CamelCase<Key> = Key extends "--"
  ? Key
  : Key extends `${infer First}-${infer Rest}`
    ? `${First}${Capitalize<CamelCase<Rest> & string>}`
    : Key;

type Command<Flags> = {
  /** The name and the positional arguments, in the syntax of yargs. */
  command: string;
  describe: string;
  flags: (yargs: Argv) => Argv<Flags>;
  examples: [command: string, comment: string][];
  /** Whether an argument may name a built-in. The help then lists them, and the shell completes them. */
  takesBuiltIns?: boolean;
  /** It imports the library's function itself, so that help and completion do not load the generator. */
  run: (options: Options<Flags>) => Promise<void>;
};

export type DefinedCommand<Flags = object> = CommandModule<object, Flags> & {
  builder: (yargs: Argv) => Argv<Flags>;
  takesBuiltIns: boolean;
};

export function defineCommand<Flags>({
  flags,
  examples,
  takesBuiltIns = false,
  run,
  ...names
}: Command<Flags>): DefinedCommand<Flags> {
  // Each comment goes above its example. Side by side, yargs would wrap a command so that it cannot be copied.
  const lines = examples.flatMap(([command, comment]): [string][] => [
    [`# ${comment}`],
    [`$0 ${command}`],
  ]);
  return {
    ...names,
    takesBuiltIns,
    builder: (yargs: Argv) =>
      flags(yargs)
        .example(lines)
        .epilogue(takesBuiltIns ? describeBuiltIns() : ""),
    handler(parsed) {
      // yargs adds `_` and `$0`, and gives `--dry-run` as both `dry-run` and `dryRun`.
      const given = Object.entries(parsed).filter(
        ([key, value]) => value !== undefined && !/^[_$]|\w-/.test(key),
      );
      return run(Object.fromEntries(given) as Options<Flags>);
    },
  };
}

export const ZOD_FLAG = {
  zod: {
    type: "boolean",
    describe: "Run Zod modules, which is how they are read",
  },
} as const;

export const NAMING_FLAGS = {
  id: {
    type: "string",
    describe: "Makes a schema file an extension with this identifier",
  },
  name: {
    type: "string",
    describe: "The input's output folder and export prefix",
  },
} as const;

/** Adds the positional `inputs` and the flags of every command that reads schemas. */
export function withInputFlags(yargs: Argv) {
  return yargs
    .positional("inputs", {
      type: "string",
      array: true,
      describe:
        "Built-in names, manifests, folders with extension.json, or schema files",
    })
    .options({
      core: {
        type: "string",
        describe: "A core schema to use in place of the built-in one",
      },
      ...ZOD_FLAG,
      ...NAMING_FLAGS,
    });
}

type InputFlags = { inputs?: string[]; id?: string; name?: string };

/** Moves `--id` and `--name` into the one input that they describe, where the library takes them. */
export function nameInput<Given extends InputFlags>({
  inputs = [],
  id,
  name,
  ...others
}: Given): Omit<Given, keyof InputFlags> & { inputs: Input[] } {
  if ((id ?? name) !== undefined && inputs.length !== 1) {
    throw refuse(
      `--${id ? "id" : "name"} applies to one input, and there are ${inputs.length}.`,
      "For several, give each a manifest, or list them in the config file.",
    );
  }
  const naming = { ...(id && { id }), ...(name && { name }) };
  return { ...others, inputs: inputs.map((input) => ({ input, ...naming })) };
}
