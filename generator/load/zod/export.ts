import { findReachable } from "../../model/collections.js";
import { findCall } from "./calls.js";
import { Converter, ConversionEnded } from "./convert.js";
import { Diagnostics, UPGRADE } from "./diagnostics.js";
import { send, type Job } from "./messages.js";
import { dropSuffix, Part, writeDefinitions } from "./parts.js";
import { isZod3Schema, isZodSchema, type ZodSchema } from "./schema.js";

/** Imports a module as the author's own files would. */
type Import = (specifier: string) => Promise<unknown>;

/** Where the official SDK exports the core's schemas, in versions 2 and 1. */
const SDK_MODULES = [
  "@modelcontextprotocol/core",
  "@modelcontextprotocol/sdk/types.js",
];

/** Runs a module, and sends its schemas as one JSON Schema. */
export async function exportSchemas(job: Job, load: Import): Promise<void> {
  const module = (await load(job.specifier)) as object;
  const exported = listSchemas(module);
  const old = Object.entries(module).find(([, value]) => isZod3Schema(value));
  if (old) {
    const message = `${old[0]} is a schema of Zod 3, which cannot be read.`;
    send({ diagnostic: { severity: "error", message, fix: UPGRADE } });
    return;
  }
  const core = await findCoreSchemas(job, load);
  const names = new Map<ZodSchema, string>();
  for (const [name, schema] of exported) {
    if (!core.has(schema) && !names.has(schema)) names.set(schema, name);
  }

  const diagnostics = new Diagnostics();
  const converter = new Converter(diagnostics, names, core);
  const { declared, enums } = converter;
  try {
    for (const [name, schema] of exported) {
      const part = converter.convert(schema);
      if (name === (core.get(schema) ?? names.get(schema))) continue;
      declared.set(name, Object.assign(new Part(), { base: part }));
    }
    converter.finish();
  } catch (error) {
    if (!(error instanceof ConversionEnded)) throw error;
  }
  const isDefined = (schema: ZodSchema) =>
    core.has(schema) || converter.isDeclared(schema);
  for (const [name, value] of Object.entries(module))
    warnIfLost(name, value, isDefined, diagnostics);
  if (exported.size === 0) {
    diagnostics.all.push({
      severity: "error",
      message: "The module exports no Zod schema.",
      fix: 'To read its types, leave --zod out, or name it in a manifest as "schema": PATH.',
    });
  }
  diagnostics.all.sort((a, b) => (a.at?.line ?? 0) - (b.at?.line ?? 0));
  for (const diagnostic of diagnostics.all) send({ diagnostic });
  if (diagnostics.all.some(({ severity }) => severity === "error")) return;

  const { $defs, places } = writeDefinitions(declared);
  const usedEnums = Object.entries(module)
    .filter(([, value]) => enums.has(value))
    .map(([name]) => name);
  send({
    result: {
      schema: {
        $schema: "https://json-schema.org/draft/2020-12/schema",
        $defs,
      },
      places,
      described: [...declared.keys(), ...exported.keys(), ...usedEnums].map(
        dropSuffix,
      ),
    },
  });
}

/** A module's schemas, by name. The ending `Schema` is dropped if the shorter name is free. */
function listSchemas(module: object): Map<string, ZodSchema> {
  const all = new Map(
    Object.entries(module).filter((entry): entry is [string, ZodSchema] =>
      isZodSchema(entry[1]),
    ),
  );
  return new Map(
    [...all].map(([name, schema]) => {
      const short = dropSuffix(name);
      return [all.has(short) ? name : short, schema];
    }),
  );
}

/** The SDK's schemas of the core's types, each with its name there. */
async function findCoreSchemas(
  { core }: Job,
  load: Import,
): Promise<Map<ZodSchema, string>> {
  const names = new Map<ZodSchema, string>();
  for (const specifier of SDK_MODULES) {
    // The author need not have the SDK installed.
    const sdk = await load(specifier).catch(() => ({}));
    for (const [name, schema] of listSchemas(sdk as object)) {
      if (core.includes(name) && !names.has(schema)) names.set(schema, name);
    }
  }
  return names;
}

/** Warns of an export that is no Zod schema, but is another library's schema or holds one that is not read. */
function warnIfLost(
  name: string,
  value: unknown,
  isDefined: (schema: ZodSchema) => boolean,
  diagnostics: Diagnostics,
): void {
  if (isZodSchema(value)) return;
  const lost = [...findReachable([value], listMembers)].find((member) =>
    isZodSchema(member) ? !isDefined(member) : isAnySchema(member),
  );
  if (lost === undefined) return;
  const at = isZodSchema(lost) ? findCall(lost)?.start : undefined;
  diagnostics.all.push({
    severity: "warning",
    ...(at && { at }),
    ...(isZodSchema(lost)
      ? {
          message: `The export ${name} holds schemas but is none itself, so it is not a definition.`,
          fix: "Export each of them, or wrap a shape in z.object(). If it is only a building block, export it from another file.",
        }
      : {
          message: `The export ${name} ${lost === value ? "is" : "holds"} a schema that is not Zod 4's, so it is left out.`,
          fix: 'Save it as JSON Schema, and add that file to "schema" in a manifest.',
        }),
  });
}

/** Most libraries implement Standard Schema. TypeBox marks its schemas in its own way. */
function isAnySchema(value: unknown): boolean {
  const marks = ["~standard", Symbol.for("TypeBox.Kind")];
  return marks.some((mark) => mark in Object(value));
}

/** What an object or a collection holds. No getter is run. */
function listMembers(value: unknown): unknown[] {
  if (typeof value !== "object" || value === null) return [];
  if (isAnySchema(value) || ArrayBuffer.isView(value)) return [];
  if (value instanceof Map || value instanceof Set)
    return [...(value.values() as Iterable<unknown>)];
  return Object.values(Object.getOwnPropertyDescriptors(value)).map(
    (descriptor): unknown => descriptor.value,
  );
}
