import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe } from "vitest";
import { repository } from "./folders.js";

/** A path under the `shared` folder beside the repository, which holds the published schemas. */
export function shared(...path: string[]) {
  return join(repository, "..", "shared", ...path);
}

/** A suite that needs something a clone may lack. It skips with the reason, but fails in CI. */
export function describeWith(
  need: string,
  available: boolean,
  name: string,
  suite: () => void,
) {
  if (available) return describe(name, suite);
  if (process.env.CI) throw new Error(`"${name}" needs ${need}`);
  console.warn(`Skipped "${name}": it needs ${need}.`);
  return describe.skip(`${name} (needs ${need})`, (test) => test("skipped"));
}

export function describeShared(name: string, suite: () => void) {
  return describeWith(
    "../shared",
    existsSync(shared("published")),
    name,
    suite,
  );
}
