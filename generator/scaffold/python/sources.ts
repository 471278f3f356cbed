import { getOwn, type JsonObject, type JsonValue } from "../../model/json.js";
import type { DefinitionId } from "../../model/schema.js";
import type { Service } from "../../plan/service.js";
import { listKeywords } from "../../targets/python/arguments.js";
import type { EmitContext } from "../../targets/python/context.js";
import { createFile, type PythonFile } from "../../targets/python/file.js";
import { nameClientMembers } from "../../targets/python/members.js";
import { toFolderName, toModuleClassName } from "../../targets/python/names.js";
import { printValue } from "../../targets/python/text.js";
import { printType } from "../../targets/python/types/annotations.js";
import type { NewFile } from "../../write/new-folder.js";
import { findSettingsSample, type Served } from "../without-kits.js";

// The two files of a project that hold sample values, and how their templates spell a value.

/** A value of a definition. Params that may be left out are one argument, and not keywords. */
type Sample = {
  definition: DefinitionId;
  value: JsonObject;
  optional?: boolean;
};

/** Where the output is, seen from `app/`. */
const ROOT = ".generated.";

export function renderServer(
  name: string,
  served: Served[],
  context: EmitContext,
): NewFile {
  const file = createFile({ name: "" }, "", context, [], ROOT);
  const extensions = served.map(({ service, settings }) => {
    const folder = toFolderName(service.name);
    const source = `${ROOT}${folder}.server`;
    return {
      source,
      Class:
        service.calls.length > 0
          ? file.from(
              `.handlers.${folder}`,
              toModuleClassName(service, "Handlers"),
            )
          : file.from(source, toModuleClassName(service, "Extension")),
      settings: findSettingsSample(service.settings.server, settings),
    };
  });
  // Each extension's `server.py` exports this class.
  const ExtendedServer = file.from(
    extensions[0]?.source ?? "",
    "ExtendedServer",
  );
  const data = { name, extensions, ExtendedServer };
  return renderSource("app/server", data, file, context);
}

export function renderClient(served: Served[], context: EmitContext): NewFile {
  const file = createFile({ name: "" }, "", context, [], ROOT);
  const importClass = (service: Service, suffix: string) =>
    file.from(
      `${ROOT}${toFolderName(service.name)}.client`,
      toModuleClassName(service, suffix),
    );
  const extensions = served.map(({ service, clientSettings }) => ({
    Class: importClass(service, "ClientExtension"),
    settings: findSettingsSample(service.settings.client, clientSettings),
  }));
  const calls = served.flatMap(({ service, calls: samples }) =>
    nameClientMembers(service).functions.calls.flatMap((call) => {
      const sample = samples.find(({ method }) => method.name === call.name);
      if (!sample) return [];
      const params = call.params && { ...call.params, value: sample.params };
      return { ...call, params, Class: importClass(service, "Client") };
    }),
  );
  return renderSource("app/client", { extensions, calls }, file, context);
}

function renderSource(
  name: string,
  data: object,
  file: PythonFile,
  context: EmitContext,
): NewFile {
  const printParsed = (type: string, value: JsonValue) =>
    `${file.from("pydantic", "TypeAdapter")}(${type}).validate_python(${printValue(value)})`;

  function printKeywords({ definition, value }: Sample): string | undefined {
    return listKeywords(definition, context)
      ?.flatMap(({ name, key, type }) => {
        const given = getOwn(value, key);
        if (given === undefined) return [];
        return holdsObject(given)
          ? `${name}=${printParsed(printType(type, file, context), given)}`
          : `${name}=${printValue(given)}`;
      })
      .join(", ");
  }

  function printModel(sample: Sample): string {
    const type = file.type(sample.definition);
    const keywords = printKeywords(sample);
    return keywords === undefined
      ? printParsed(type, sample.value)
      : `${type}(${keywords})`;
  }

  function printCallArguments(sample: Sample | undefined): string {
    if (!sample) return "";
    const keywords = sample.optional ? undefined : printKeywords(sample);
    return keywords ?? printModel(sample);
  }

  const { text } = file.render(`scaffold/${name}`, data, {
    helpers: { model: printModel, arguments: printCallArguments },
  });
  return { path: `${name}.py`, content: text };
}

function holdsObject(value: JsonValue): boolean {
  if (Array.isArray(value)) return value.some(holdsObject);
  return typeof value === "object" && value !== null;
}
