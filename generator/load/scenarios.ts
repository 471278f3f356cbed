import { dirname, resolve } from "node:path";
import {
  extendPointer,
  listChildren,
  type JsonObject,
  type JsonValue,
} from "../model/json.js";
import type { Scenario, Step } from "../model/scenarios.js";
import type { ManifestFile } from "./manifest.js";
import { readOwnFormat } from "./own-formats.js";
import type { Reader } from "./reader.js";
import type { Document, Source } from "./source.js";

type WrittenScenario = Omit<Scenario, "steps" | "at"> & { steps: JsonObject[] };

/** Reads the file that a manifest names in `scenarios`. Undefined if it names none, or an error was reported. */
export async function readScenarios(
  reader: Reader,
  manifest: ManifestFile,
): Promise<Source["scenarios"]> {
  const { scenarios: file } = manifest.value;
  if (file === undefined) return undefined;
  const path = resolve(dirname(manifest.path), file);
  const at = manifest.locate("/scenarios");
  const document = await readOwnFormat(reader, path, "scenarios", at);
  if (!document) return undefined;
  if (document.numberText) refuseRounded(reader, document, document.value, "");

  const { scenarios } = document.value as { scenarios: WrittenScenario[] };
  const list = scenarios.map(
    ({ name, description, connection, steps }, index): Scenario => {
      const pointer = `/scenarios/${index}`;
      return {
        name,
        ...(description !== undefined && { description }),
        ...(connection && { connection }),
        steps: steps.map((step, place) =>
          locateStep(document, step, extendPointer(pointer, "steps", place)),
        ),
        at: document.locate(extendPointer(pointer, "name")),
      };
    },
  );
  return { path, list, written: scenarios };
}

function locateStep(document: Document, step: JsonObject, pointer: string) {
  const keysAt = Object.fromEntries(
    Object.keys(step).map((key) => [
      key,
      document.locate(extendPointer(pointer, key)),
    ]),
  );
  return { ...step, at: document.locate(pointer), keysAt } as Step;
}

/** Refuses a number that JavaScript rounds, since a probe would send or expect another number than the author wrote. */
function refuseRounded(
  reader: Reader,
  document: Document,
  value: JsonValue,
  pointer: string,
): void {
  const text = typeof value === "number" && document.numberText?.(pointer);
  if (text) {
    reader.report.error(
      document.locate(pointer),
      `A scenario cannot hold the number ${text}, since JavaScript rounds it to ${value}.`,
      "Use an integer below 2^53, or a fraction with fewer digits.",
    );
  }
  for (const [key, inner] of listChildren(value))
    refuseRounded(reader, document, inner, extendPointer(pointer, key));
}
