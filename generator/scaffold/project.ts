import { basename } from "node:path";
import type { Report } from "../diagnostics/report.js";
import type { Model } from "../model/model.js";
import type { OutputOptions } from "../options.js";
import type { NewFile } from "../write/new-folder.js";
import type { ProjectInput } from "./inputs.js";

export type Project = {
  folder: string;
  model: Model;
  inputs: ProjectInput[];
  /** Whether the user has allowed Zod modules to run. */
  zod: boolean;
  /** The names of the modules that have a handler file. */
  handled: string[];
  /** What the generated code needs. */
  packages: Record<string, string>;
  /** The tarballs in the project, by package name. */
  vendored: Record<string, NewFile>;
};

/** What sets a project in one language apart. It is what `scaffold/NAME/project.ts` exports as `project`. Paths are relative to the project. */
export type ProjectLanguage = {
  output: Omit<OutputOptions, "inputs">;
  /** Whether the project installs the runtime as a package. */
  withRuntime: boolean;
  /** Where the project keeps its copies of our packages. Default: `vendor`. */
  vendorFolder?: string;
  /** The project's files that its output depends on, such as a `go.mod`. */
  listFilesAbove?(folder: string): NewFile[];
  /** Whether one of `files` has stubs to fill in. Those that `generate` writes are known already. */
  isHandlerFile?(path: string): boolean;
  /** What the user runs in the project's folder to start the server. */
  startCommand: string;
  /** Whether there is anything to serve. `packages` is what the output needs. */
  serves(model: Model, packages: Record<string, string>): boolean;
  files(project: Project, report: Report): Promise<NewFile[]>;
};

/** The folder's name, in the letters that both npm and a Server Card allow. */
export function toPackageName(folder: string): string {
  const words = basename(folder)
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z\d]+/g);
  return words?.join("-").slice(0, 100) ?? "mcp-server";
}
