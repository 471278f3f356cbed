import {
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  statSync,
} from "node:fs";
import { dirname } from "node:path";
import { refuse } from "../diagnostics/report.js";
import { replaceFile } from "../replace-file.js";
import { attempt } from "./failure.js";

/** New text for a file that belongs to the user. `before` is undefined if the file is new. */
export type Edit = {
  file: string;
  label: string;
  before: string | undefined;
  after: string;
};

/** Replaces the file whole or not at all, and keeps its mode and any link to it. */
export function applyEdit({ file, label, before, after }: Edit): void {
  attempt(`write ${label}`, () => {
    const exists = existsSync(file);
    const real = exists ? realpathSync(file) : file;
    mkdirSync(dirname(real), { recursive: true });
    replaceFile(real, after, (staged) => {
      if (exists) chmodSync(staged, statSync(real).mode);
      const present = exists ? readFileSync(real, "utf8") : undefined;
      // Another run may just have made the same edit.
      if (present !== before && present !== after) {
        throw refuse(`${label} changed during the run.`, "Generate again.");
      }
    });
  });
}
