import type { Report } from "../diagnostics/report.js";
import type { Formatter, FormatterName } from "../format/formatter.js";
import type { LanguageName } from "../languages.js";
import type { JsonObject, JsonValue } from "../model/json.js";
import type { Lookup } from "../model/lookup.js";
import type { Model } from "../model/model.js";
import type { Position } from "../model/position.js";
import type { Model as ModelView } from "../model/view.js";
import type { OutputOptions } from "../options.js";
import type { OutputFile } from "../output-file.js";
import type { Service } from "../plan/service.js";
import type { Host } from "./shared/host.js";

/** A language or a kind of page that the model is written out in. It writes no file itself. */
export type Target = {
  /** Reports what the model holds and the target cannot carry. After an error, nothing is emitted. */
  check?(input: TargetInput): void;
  /** The files that are made from the model. */
  emit(input: TargetInput): OutputFile[] | Promise<OutputFile[]>;
  /** What the emitted files need beside them in order to run, and with the option `package`, to be one. */
  support?(emitted: OutputFile[], input: TargetInput): Support;
  /** The files in which the user writes handlers. The folders are absolute. */
  handlerFiles?(
    folders: { handlers: string; out: string },
    input: TargetInput,
  ): HandlerFile[];
  /** Without one, the files are written as they are emitted. */
  formatter?: FormatterName;
};

/** What `targets/NAME/target.ts` exports as `language`, for each name in `languages.ts`. */
export type Language = Target & {
  /** What its servers run on, with the default first. */
  hosts: Host[];
  /** Markdown that says how to install a package, and how to import the extensions and documents that it is for. */
  introducePackage(
    name: string,
    services: Service[],
    input: TargetInput,
  ): string;
};

/** What every emitter may read, in any target. */
export type ModelContext = { model: Model; lookup: Lookup };

export type TargetInput = ModelContext & {
  /** The plan of each module, with the core's first. */
  services: Service[];
  /** The model as `inspect` gives it. */
  view: () => ModelView;
  options: OutputOptions;
  /** The names of the modules that ship with the generator, unchanged and under their own names. The core may be one. */
  builtIns: string[];
  kits: ModuleKit[];
  /** What each input's author wrote beside its schema, for a package to carry. */
  manifests: ModuleManifest[];
  templates: LoadedTemplate[];
  /** The nearest file of a name in or above the output folder, such as a project's manifest. */
  findAbove: (name: string) => FileAbove | undefined;
  report: Report;
};

/** `file` is how messages name it, and `toOutput` is the way from its folder to the output's, with slashes. */
export type FileAbove = { file: string; text: string; toOutput: string };

/** A module's hand-written part. Its paths are relative to the module's `kit` folder. */
export type ModuleKit = {
  module: string;
  at: Position;
  files: OutputFile[];
  /** What the output in another language than TypeScript gets in place of `files`. */
  languages: Partial<Record<LanguageName, OutputFile[]>>;
  /** The extras that the user chose. Their files are among `files`. */
  extras: string[];
  dependencies: Record<string, string>;
  /** Whether the manifest says that `files` hold the handlers and make the plugin. */
  suppliesHandlers: boolean;
};

export type ModuleManifest = {
  module: string;
  /** Its keys, but for those that name other files. */
  keys: JsonObject;
  /** The modules that it requires, each with the name by which `keys` refer to it. */
  requires: { module: string; name: string }[];
  /** Its scenarios, as they are written. */
  scenarios?: JsonValue[];
  /** Whether it is in the output only because another input requires it. */
  onlyRequired: boolean;
};

/** A template of the user's own. `file` is how messages name it, and `path` is where its result goes. */
export type LoadedTemplate = { file: string; text: string; path: string };

export type Support = {
  /** Hand-written files that are copied into the output, and a package's own. */
  files: OutputFile[];
  /** The npm packages to install, with their version ranges. */
  packages: Record<string, string>;
  /** The command that installs what a language needs from another registry. */
  install?: string;
};

export type HandlerFile = {
  /** Its absolute path. */
  file: string;
  /** The text with a stub for each method that has no handler, and those methods' wire names. Undefined if none is added. */
  addStubs(
    present: PresentHandlers,
  ): Promise<{ text: string; methods: string[] } | undefined>;
};

/** A handler file as it is on disk. */
export type PresentHandlers = {
  /** Undefined if there is no such file yet. */
  text: string | undefined;
  /** The file as the user would type it. */
  label: string;
  format: Formatter;
};
