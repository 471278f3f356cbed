import type { OutputOptions, PackageOptions } from "../options.js";
import type { Service } from "../plan/service.js";
import type { TargetInput } from "./target.js";

// What `package`, `jsonSchema` and `runtime` mean, for a target in any language.

/** The package that the output folder is to be, if any. */
export function getPackage(options: OutputOptions): PackageOptions | undefined {
  const { package: given } = options;
  return typeof given === "string" ? { name: given } : given;
}

/** Where the runtime comes from. A package has its own copy, since its users can install ours from no registry. */
export function chooseRuntime(options: OutputOptions): "copy" | "package" {
  return getPackage(options) ? "copy" : (options.runtime ?? "copy");
}

/** Whether the output has a JSON Schema for each input. A package cannot be an input without one. */
export function hasJsonSchema(options: OutputOptions): boolean {
  return options.jsonSchema === true || options.package !== undefined;
}

/** The modules that a package is for: the author's own, or failing those, the built-ins that were named. */
export function listPackageSubjects({
  services,
  manifests,
  builtIns,
}: TargetInput): Service[] {
  const named = services.filter(({ name }) =>
    manifests.some((each) => each.module === name && !each.onlyRequired),
  );
  const own = named.filter(({ name }) => !builtIns.includes(name));
  return own.length > 0 ? own : named;
}
