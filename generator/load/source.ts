import type { LanguageName } from "../languages.js";
import type { JsonValue } from "../model/json.js";
import type { FieldPlace, MetaPlace, Module } from "../model/model.js";
import type { Position } from "../model/position.js";
import type { Scenario } from "../model/scenarios.js";

/** One parsed input file, with its patches applied. */
export type Document = {
  /** The file's URL, which relative references resolve against. */
  uri: string;
  value: JsonValue;
  /**
   * Where the value at a JSON Pointer stands: at its key, if it has one. For a
   * value that is not in the file, this is where its nearest ancestor stands.
   */
  locate(pointer: string): Position;
  /**
   * The exact JSON text of the number at a pointer, if `value` has it rounded. A document without
   * such a number may lack this.
   */
  numberText?: (pointer: string) => string | undefined;
};

/** One input, read and checked against the manifest's own schema: all that `analyse` is given. */
export type Source = {
  /** A bare schema gets a manifest made from the flags. The core's is named `core`. */
  manifest: Manifest;
  /** Where a key of the manifest stands. For a bare schema, the start of that file. */
  locate(pointer: string): Position;
  /** The files that `schema` names, in order. */
  documents: Document[];
  /**
   * Reads a `file:` URL that a reference leads to, once. Undefined if there is no such file;
   * `"broken"` if it has errors, which were reported.
   */
  open(uri: string): Document | "broken" | undefined;
  /** The other schema files beside the first document that parse, for references by `$id`. Reports nothing. */
  neighbours(): Document[];
  kit?: Kit;
  /** What the manifest names in `scenarios`, with the absolute path of that file, and the list as the file has it. */
  scenarios?: { path: string; list: Scenario[]; written: JsonValue[] };
  /** Set on the core that this package ships, which refers to no other file. */
  builtInCore?: true;
  /** Set if the user named a schema that has no manifest. */
  bare?: true;
  /** Set if the user did not name the input, and it is here because another requires it. */
  onlyRequired?: true;
};

/** A kit with the extras that the user chose. */
export type Kit = {
  /** Paths are relative to `<out>/<name>/kit/`. */
  files: { path: string; text: string }[];
  /** What the output in another language than TypeScript gets in place of `files`. */
  languages: Partial<Record<LanguageName, Kit["files"]>>;
  /** The names of the extras that the user chose. */
  extras: string[];
  /** Version ranges by package name. */
  dependencies: Record<string, string>;
  /** Whether the manifest says that `files` hold the handlers and make the plugin. */
  suppliesHandlers: boolean;
};

/** The manifest's keys that `analyse` reads. `load` deals with `schema`, `patches`, `kit` and `scenarios`. */
export type Manifest = {
  id?: string;
  /** Filled in from `id` or the file name when the manifest has none. Safe as a path segment. */
  name: string;
  revision?: string;
  /** The inputs that it builds on, each under the name by which it refers to their definitions. */
  requires?: { name: string; source: Source }[];
  settings?: { server?: string; client?: string };
  methods?: Record<string, MethodEntry>;
  notifications?: Record<string, NotificationEntry>;
  inputRequests?: Record<string, { params?: string; result?: string }>;
  errors?: Record<
    string,
    { code: number; data?: string; description?: string }
  >;
  clientMustDeclare?: boolean;
  legacy?: Module["legacy"];
  capabilities?: string[];
  extends?: Record<
    string,
    { results?: string[]; params?: string; filter?: string }
  >;
  fields?: Partial<Record<FieldPlace, string>>;
  meta?: Partial<Record<MetaPlace, Record<string, string>>>;
};

export type NotificationEntry = {
  params?: string;
  name?: string;
  from?: string[];
};

export type MethodEntry = NotificationEntry & {
  results?: string[];
  cacheable?: boolean;
  clientMustDeclare?: boolean;
  when?: string;
  streams?: string[];
  nameHeader?: string;
};
