import {
  createReport,
  describePosition,
} from "../../generator/diagnostics/report.js";
import { load } from "../../generator/load/load.js";
import { scratch } from "../support/folders.js";

export const ID = "com.example/sample";

/** Diagnostics as a user reads them. */
export function lines(diagnostics) {
  return diagnostics.map(({ severity, at, message, fix }) =>
    [at && `${describePosition(at)}:`, `${severity}:`, message, fix]
      .filter(Boolean)
      .join(" "),
  );
}

export async function loadFrom(cwd: string, inputs, options = {}) {
  const report = createReport();
  const loaded = await load({ cwd, inputs, ...options }, report);
  const [source] = loaded.inputs;
  return {
    ...loaded,
    cwd,
    source,
    document: source?.documents[0],
    said: lines(report.diagnostics),
  };
}

/** Writes files to a new folder and loads the first, or the given inputs. */
export function loadFiles(
  files,
  inputs = [Object.keys(files)[0]],
  options = {},
) {
  return loadFrom(scratch(files), inputs, options);
}

/** Loads a manifest with these keys, written on one line, over `schema.json`. */
export function loadManifest(keys, files = {}, input = ".") {
  const manifest = JSON.stringify({ id: ID, schema: "schema.json", ...keys });
  return loadFiles(
    { "extension.json": manifest, "schema.json": {}, ...files },
    [input],
  );
}
