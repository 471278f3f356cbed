import type { OutputOptions, PackageOptions } from "../options.js";

// What `package` and `runtime` mean, for a target in any language.

/** The package that the output folder is to be, if any. */
export function getPackage(options: OutputOptions): PackageOptions | undefined {
  const { package: given } = options;
  return typeof given === "string" ? { name: given } : given;
}

/** Where the runtime comes from. A package has its own copy, since its users can install ours from no registry. */
export function chooseRuntime(options: OutputOptions): "copy" | "package" {
  return getPackage(options) ? "copy" : (options.runtime ?? "copy");
}
