import type { LanguageName } from "./languages.js";

/** Something to read: a built-in name, a manifest, a folder holding `extension.json`, or a bare schema. */
export type Input =
  | string
  | {
      input: string;
      /** Makes a bare schema an extension with this identifier. */
      id?: string;
      /** The output folder and export prefix. */
      name?: string;
    };

/** What every command that reads schemas takes. */
export type ReadOptions = {
  inputs?: Input[];
  /** A schema, manifest or folder that replaces the built-in core. */
  core?: string;
  /** Allows Zod modules to run, which is how they are read. A bare module is then taken for one. Default: false. */
  zod?: boolean;
  /** The folder that relative paths start from. Default: the process's. */
  cwd?: string;
};

/** One output folder. The config file holds the same keys. */
export type OutputOptions = ReadOptions & {
  out: string;
  /** The language of the bindings. Default: `typescript`. */
  language?: LanguageName;
  /** The host that plugins are written for. Default: `sdk`. */
  target?: "sdk" | "h3-mcp";
  /** How relative imports end. By default it follows the project's tsconfig.json, and is `js` if there is none. */
  importExtension?: "js" | "ts" | "none";
  /** Whether the output is formatted, as its language's usual formatter does it. Default: true. */
  format?: boolean;
  /** Whether the runtime, the core and the built-ins are copied into the output, or imported from a package. Default: `copy`. */
  runtime?: "copy" | "package";
  /** Makes the output folder a package of this name, with its own copy of the runtime. */
  package?: string | PackageOptions;
  /** Import the runtime from this prefix, and copy neither it nor the kits. */
  runtimeImport?: string;
  /** A folder for handler files that the user owns, one for each extension. */
  handlers?: string;
  /** Whether to write a Markdown reference page for each extension. Default: false. */
  reference?: boolean;
  /**
   * Whether to write a JSON Schema for each input, and to have TypeScript's validators
   * implement Standard JSON Schema. Default: false. A package always has both.
   */
  jsonSchema?: boolean;
  /** The user's own Handlebars templates over the model. */
  templates?: UserTemplate[];
};

/** What the manifest of a package says of it, in any language. */
export type PackageOptions = {
  name: string;
  /** Default: `0.1.0`. */
  version?: string;
  description?: string;
  /** An SPDX expression, such as `MIT`, or `UNLICENSED`. */
  license?: string;
  /** The URL of the repository that holds its source, alone or with the folder in it. */
  repository?: string | { url: string; type?: string; directory?: string };
};

export type UserTemplate = {
  template: string;
  /** Where the result goes, inside `out`. With `{name}` in it, the template is rendered once for each input. */
  path: string;
};

/** The file in which a package lists the inputs that it carries. */
export const PACKAGE_INDEX = "mcp-extensions.json";
