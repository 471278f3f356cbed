import { readFileSync } from "node:fs";
import valid from "semver/functions/valid.js";
import type { Report } from "../../diagnostics/report.js";
import type { PackageOptions } from "../../options.js";
import type { OutputFile } from "../../output-file.js";
import { packageRoot } from "../../own-package.js";
import { render } from "../../text/template.js";
import type { TargetInput } from "../target.js";
import { toSnakeName } from "./names.js";

// The crate that the output is, or that it is a module of.

/** `requirement` is what follows the name and `=` in `Cargo.toml`. Only servers and clients need one that is `forSdk`. */
export type Dependency = { name: string; requirement: string; forSdk: boolean };

const CRATE_NAME = /^[a-z][\w-]{0,63}$/i;

/** The crates that the support code is tested with. */
export function listDependencies(): Dependency[] {
  const file = new URL("runtimes/rust/Cargo.toml", packageRoot);
  const [, table = ""] =
    /^\[dependencies\]([^]*?)^\[/m.exec(readFileSync(file, "utf8")) ?? [];
  return [...table.matchAll(/^([\w-]+) = (.*)$/gm)].map(
    ([, name = "", written = ""]) => ({
      name,
      requirement: written
        .replace(", optional = true", "")
        .replace(/^\{ version = ("[^"]*") \}$/, "$1"),
      forSdk: written.includes("optional = true"),
    }),
  );
}

/** `notes-mcp` is `notes_mcp` in a path. */
export function toCrateName(name: string): string {
  return name.replaceAll("-", "_");
}

export function checkPackage(
  { name, version }: PackageOptions,
  report: Report,
): void {
  const isKeyword = !name.includes("-") && /^r#|_$/.test(toSnakeName(name));
  const isTaken = [
    ...listDependencies().map((each) => each.name),
    "core",
    "std",
  ]
    .map(toCrateName)
    .includes(toCrateName(name));
  if (!CRATE_NAME.test(name) || isKeyword || isTaken) {
    report.error(
      undefined,
      `${JSON.stringify(name)} cannot be the name of this crate.`,
      'Start with a letter, use letters, digits, "-" and "_", and avoid keywords and the crates that it needs, as "notes-mcp" does.',
    );
  }
  if (version !== undefined && !(valid(version) && /^\d/.test(version))) {
    report.error(
      undefined,
      `${JSON.stringify(version)} is not a version for a crate.`,
      'Write it as in "1.0.0" or "1.0.0-rc.1".',
    );
  }
}

/** The files that make the output folder a crate. */
export function emitPackageFiles({
  version = "0.1.0",
  repository,
  ...others
}: PackageOptions): OutputFile[] {
  const dependencies = listDependencies();
  const manifest = {
    ...others,
    version,
    repository: typeof repository === "object" ? repository.url : repository,
    required: dependencies.filter(({ forSdk }) => !forSdk),
    optional: dependencies
      .filter(({ forSdk }) => forSdk)
      .map(({ name, requirement }) => ({
        name,
        keys:
          /^\{ (.*) \}$/.exec(requirement)?.[1] ?? `version = ${requirement}`,
      })),
  };
  // TOML writes a string as JSON does.
  const helpers = { string: (text: string) => JSON.stringify(text) };
  return [
    {
      path: "Cargo.toml",
      text: render("rust/Cargo.toml", manifest, { helpers }),
    },
    { path: ".gitignore", text: "/target/\n" },
  ];
}

/** The commands that add the crates which the output needs and the nearest `Cargo.toml` lacks. */
export function describeInstall(
  needsSdk: boolean,
  { findAbove }: TargetInput,
): string | undefined {
  const manifest = findAbove("Cargo.toml")?.text ?? "";
  const missing = listDependencies().flatMap(
    ({ name, requirement, forSdk }) => {
      const [version, ...features] = [...requirement.matchAll(/"(.*?)"/g)].map(
        ([, text = ""]) => text,
      );
      const entry = new RegExp(
        `^\\s*${name}\\s*[=.]|dependencies\\.${name}\\]`,
        "m",
      );
      const isPresent =
        entry.test(manifest) &&
        (features.every((each) => manifest.includes(`"${each}"`)) ||
          new RegExp(`^\\s*${name}\\b.*workspace`, "m").test(manifest));
      if (isPresent || (forSdk && !needsSdk)) return [];
      return {
        crate: `${name}@${version ?? ""}`,
        features: features.map((each) => `${name}/${each}`),
        isBare: requirement.includes("default-features = false"),
      };
    },
  );
  const commands = [false, true].flatMap((isBare) => {
    const some = missing.filter((each) => each.isBare === isBare);
    const features = some.flatMap((each) => each.features).join();
    const words = [
      ...some.map(({ crate }) => crate),
      ...(isBare ? ["--no-default-features"] : []),
      ...(features ? ["--features", features] : []),
    ];
    return some.length > 0 ? `cargo add ${words.join(" ")}` : [];
  });
  return commands.join(" && ") || undefined;
}
