import { realpathSync } from "node:fs";
import { dirname } from "node:path";
import { findInput, type FoundInput } from "./inputs.js";
import type { ManifestFile } from "./manifest.js";
import type { Reader } from "./reader.js";
import type { Source } from "./source.js";

/** An input that has been read, with the manifest whose `requires` is still to be followed. */
export type LoadedInput = { source: Source; file: ManifestFile };

type Loader = {
  /** The identifier and name in an input's own manifest, even if the user has renamed it. */
  identify(
    found: FoundInput,
  ): Promise<{ id?: string; name: string } | undefined>;
  /** Reads an input and adds it to the inputs. Undefined if an error was reported. */
  add(found: FoundInput): Promise<LoadedInput | undefined>;
};

/**
 * Gives each input the sources that it requires, and reads those that are missing.
 * An input that the user named stands in for a required one with the same identifier.
 */
export async function followRequires(
  reader: Reader,
  inputs: LoadedInput[],
  loader: Loader,
): Promise<void> {
  const named = [...inputs];

  async function find({ file }: LoadedInput, entry: string, index: number) {
    const at = file.locate(`/requires/${index}`);
    const found = findInput(reader, entry, at, dirname(file.path));
    if (found?.extras.length) {
      reader.report.error(
        at,
        `"${entry}" chooses an extra of a kit, which is for the user to choose.`,
        "Leave out the colon and what follows it.",
      );
    }
    const identity = found && (await loader.identify(found));
    if (!identity) return undefined;
    const path = realpathSync(found.path);
    const input =
      inputs.find((other) => realpathSync(other.file.path) === path) ??
      named.find(
        ({ source }) => identity.id && source.manifest.id === identity.id,
      ) ??
      (await loader.add(found));
    return input && { name: identity.name, input, at };
  }

  /** `chain` leads from an input that the user named to this one. */
  async function follow(
    input: LoadedInput,
    chain: LoadedInput[],
  ): Promise<void> {
    const { manifest } = input.source;
    const entries = input.file.value.requires;
    if (!entries || manifest.requires) return;
    manifest.requires = [];
    for (const [index, entry] of entries.entries()) {
      const required = await find(input, entry, index);
      if (!required) continue;
      const { source } = required.input;
      const longer = [...chain, required.input];
      if (chain.includes(required.input)) {
        const names = longer.map((each) => each.source.manifest.name);
        reader.report.error(
          required.at,
          `These inputs require each other: ${names.join(" -> ")}.`,
          "Move what they share into an input of its own.",
        );
      } else if (manifest.requires.some((other) => other.source === source)) {
        reader.report.error(
          required.at,
          `"requires" lists ${required.name} twice.`,
        );
      } else {
        manifest.requires.push({ name: required.name, source });
        await follow(required.input, longer);
      }
    }
  }

  for (const input of named) await follow(input, [input]);
}
