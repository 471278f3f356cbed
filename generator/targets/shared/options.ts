import type { TargetInput } from "../target.js";

/** Refuses what was asked for and exists only for TypeScript. `language` is how messages name the one that was chosen. */
export function reportTypeScriptOptions(
  language: string,
  { options, kits, report }: TargetInput,
): void {
  if (options.target === "h3-mcp") {
    report.error(
      undefined,
      `h3-mcp is a host for TypeScript, and the language is ${language}.`,
      `Leave out the target: ${language} bindings are for the official SDK.`,
    );
  }
  for (const { module, extras } of kits) {
    for (const extra of extras) {
      report.error(
        undefined,
        `The extra "${extra}" of ${module} is TypeScript, and the language is ${language}.`,
        `Leave out ":${extra}" to get the bindings of ${module} without it.`,
      );
    }
  }
  if (options.runtime === "package" || options.runtimeImport !== undefined) {
    report.warn(
      undefined,
      `${language} bindings always have their own copy of the runtime.`,
    );
  }
}

/** For a language in which a missing handler is a compile error, and so needs no stub. */
export function warnOfUnusedHandlers(
  language: string,
  { options, report }: TargetInput,
): void {
  if (options.handlers === undefined) return;
  report.warn(
    undefined,
    `"handlers" has no effect on ${language} bindings.`,
    "The compiler names each method that your Handlers lack.",
  );
}
