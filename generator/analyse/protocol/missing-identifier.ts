import type { Report } from "../../diagnostics/report.js";
import type { Source } from "../../load/source.js";
import { findConstantField } from "../../model/facts.js";
import { createLookup, listWireMessages } from "../../model/lookup.js";
import type { Model } from "../../model/model.js";

/** Warns of each bare schema that has messages of its own but no identifier, since it is then only a document. */
export function warnOfMissingIdentifiers(
  sources: Source[],
  model: Model,
  report: Report,
): void {
  const lookup = createLookup(model);
  const inCore = listWireMessages(model.core).map(({ method }) => method);
  for (const { name, kind, definitions } of model.modules) {
    const source = sources.find(({ manifest }) => manifest.name === name);
    if (kind !== "document" || !source?.bare) continue;
    const message = definitions.find((definition) => {
      if (!/(?:Request|Notification)$/.test(definition.name)) return false;
      const method = findConstantField(definition.schema, "method", lookup);
      // An API's `"method": "GET"` is no message.
      return method?.match(/[a-z]/) && !inCore.includes(method);
    });
    if (!message) continue;
    report.warn(
      message.at,
      `${JSON.stringify(message.name)} looks like a message, but no server or client is written, because a schema without an identifier is a plain document.`,
      'Pass --id, as in --id com.example/notes, or name the schema in a manifest. A manifest with a "name" and no "id" keeps it a document.',
    );
  }
}
