import { toErrorTypeName } from "../../model/identifiers.js";
import type {
  DeclaredError,
  MetaKey,
  MetaPlace,
  Module,
} from "../../model/model.js";
import { collectFieldNames, hasField } from "../../model/parts.js";
import { expectObject } from "./envelope.js";
import {
  expectAmong,
  locateInManifest,
  readNamedDefinition,
  type Inference,
} from "./inference.js";

/** The parts of a module that only its manifest can state. */
export function readDeclarations(
  inference: Inference,
): Pick<
  Module,
  "errors" | "settings" | "settingsDeclareRevision" | "capabilities" | "meta"
> {
  const { lookup } = inference.definitions;
  const settings = readSettings(inference);
  return {
    errors: readErrors(inference),
    settings,
    settingsDeclareRevision: Object.values(settings).some((id) =>
      hasField(lookup(id).schema, "revision", lookup),
    ),
    capabilities: readCapabilities(inference),
    meta: readMeta(inference),
  };
}

function readSettings(inference: Inference): Module["settings"] {
  const settings: Module["settings"] = {};
  for (const side of ["server", "client"] as const) {
    const definition = readNamedDefinition(
      inference,
      inference.source.manifest.settings?.[side],
      ["settings", side],
    );
    if (!definition) continue;
    expectObject(inference, definition, "Settings");
    settings[side] = definition.id;
  }
  return settings;
}

/** The codes of earlier revisions, which 2026-07-28 forbids a server to send. Real extensions use them all the same. */
const RETIRED_CODES = new Map([
  [-32002, "resource not found"],
  [-32042, "URL elicitation required"],
]);

function readErrors(inference: Inference): DeclaredError[] {
  const names = new Map<string, string>();
  const entries = Object.entries(inference.source.manifest.errors ?? {});
  return entries.map(([name, { code, data, description: written }]) => {
    const at = locateInManifest(inference, ["errors", name]);
    const symbol = toErrorTypeName(name);
    const rival = names.get(symbol);
    if (rival !== undefined) {
      inference.report.error(
        at,
        `${JSON.stringify(name)} and ${JSON.stringify(rival)} would both be called "${symbol}" in code.`,
        "Rename one of them.",
      );
    }
    names.set(symbol, name);
    const meaning = RETIRED_CODES.get(code);
    if (meaning) {
      inference.report.warn(
        locateInManifest(inference, ["errors", name, "code"]),
        `The code ${code} of ${JSON.stringify(name)} meant "${meaning}" in earlier revisions, and 2026-07-28 forbids a server to send it.`,
        "It is sent as declared. Unless other implementations depend on it, choose a code outside -32768 to -32000.",
      );
    }
    const definition = readNamedDefinition(inference, data, [
      "errors",
      name,
      "data",
    ]);
    // A definition that is not this error's alone describes the data, and not the error.
    const isOwnData =
      definition?.module === inference.definitions.module &&
      entries.filter(([, other]) => other.data === data).length === 1;
    const schema = isOwnData && definition.schema;
    const description =
      written ?? (typeof schema === "object" ? schema.description : undefined);
    return {
      name,
      code,
      ...(definition && { data: definition.id }),
      ...(description && { description }),
      at,
    };
  });
}

function readCapabilities(inference: Inference): string[] {
  const { core, lookup } = inference.definitions;
  const known = [
    ...collectFieldNames(
      core.get("ServerCapabilities")?.schema ?? true,
      lookup,
    ),
  ];
  return (inference.source.manifest.capabilities ?? []).filter((name, index) =>
    expectAmong(inference, name, known, "a server capability of the core", [
      "capabilities",
      index,
    ]),
  );
}

function readMeta(inference: Inference): MetaKey[] {
  return Object.entries(inference.source.manifest.meta ?? {}).flatMap(
    ([place, keys]) =>
      Object.entries(keys).flatMap(([key, name]) => {
        const path = ["meta", place, key];
        const definition = readNamedDefinition(inference, name, path);
        if (!definition) return [];
        return {
          place: place as MetaPlace,
          key,
          definition: definition.id,
          at: locateInManifest(inference, path),
        };
      }),
  );
}
