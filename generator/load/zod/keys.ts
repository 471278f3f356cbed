// Which keys a record takes, and which schemas reject a key for being unknown.
import { escapePattern } from "../../model/patterns.js";
import { convertCheck, convertExpression } from "./checks.js";
import type { Diagnostics } from "./diagnostics.js";
import { listChecks, type Definition, type ZodSchema } from "./schema.js";

/** Lists the keys of a record that checks each of a fixed set, such as a record over an enum. */
export function listKeys(def: Definition<"record">): string[] | undefined {
  const { values } = def.keyType._zod;
  if (!values || def.partial) return undefined;
  return [...values]
    .filter((key) => typeof key === "string" || typeof key === "number")
    .map(String);
}

/** Before 4.5, `z.partialRecord` keeps a copy of its key's schema without the values. */
function listValues({ _zod: { values, parent } }: ZodSchema): unknown[] {
  return [...(values ?? parent?._zod.values ?? [])];
}

/** Zod tries a key that looks like a number as that number too. */
export function takesNumbers(key: ZodSchema): boolean {
  const { def } = key._zod;
  if (def.type === "union") return def.options.some(takesNumbers);
  if (def.type === "number") return true;
  if ("innerType" in def) return takesNumbers(def.innerType);
  return listValues(key).some((value) => typeof value === "number");
}

/** One pattern for the keys that a schema accepts. Undefined if there is none. */
export function writeKeyPattern(
  key: ZodSchema,
  diagnostics: Diagnostics,
): string | undefined {
  const { def, pattern } = key._zod;
  const rules = listChecks(key).map((one) =>
    convertCheck(one, key, diagnostics),
  );
  if (def.coerce) return undefined;
  switch (def.type) {
    case "any":
    case "unknown":
      return "";
    case "enum":
    case "literal":
      return `^(?:${listValues(key).flatMap(spellKey).join("|")})$`;
    case "number": {
      const formats = listChecks(key).map((one) => one._zod.def.format);
      if (formats.some((format) => format !== "safeint")) return undefined;
      return `^-?\\d+(?:\\.${formats.length > 0 ? "0" : "\\d"}+)?$`;
    }
    case "union": {
      const options = def.options.map((one) =>
        writeKeyPattern(one, diagnostics),
      );
      const isPlain = def.inclusive !== false && !options.includes(undefined);
      return isPlain ? options.join("|") : undefined;
    }
    case "string":
    case "template_literal": {
      if (rules.some((rule) => "not" in rule)) return undefined;
      const own =
        def.type === "template_literal" && pattern
          ? convertExpression(pattern, key, diagnostics)
          : undefined;
      const all = [
        own,
        ...rules.flatMap(({ pattern, minLength, maxLength }) => [
          pattern,
          typeof minLength === "number" && `^[\\s\\S]{${minLength}}`,
          typeof maxLength === "number" && `^[\\s\\S]{0,${maxLength}}$`,
        ]),
      ].filter((one) => typeof one === "string");
      return all.length > 1
        ? `^${all.map((one) => `(?=[\\s\\S]*?(?:${one}))`).join("")}`
        : (all[0] ?? "");
    }
    default:
      return undefined;
  }
}

/** The pattern of the keys that stand for a value. The number 1 is also `01` and `1.0`. */
function spellKey(value: unknown): string[] {
  if (typeof value === "string") return [escapePattern(value)];
  if (typeof value !== "number") return [];
  const [whole = "", fraction] = String(Math.abs(value)).split(".");
  const sign = value === 0 ? "-?" : value < 0 ? "-" : "";
  return [`${sign}0*${whole}${fraction ? `\\.${fraction}0*` : "(?:\\.0+)?"}`];
}

/** Whether an object or a record itself rejects a key for being unknown. */
export function isClosed({ _zod: { def } }: ZodSchema): boolean {
  if (def.type === "object") return def.catchall?._zod.def.type === "never";
  if (def.type !== "record" || def.mode === "loose") return false;
  const { type } = def.keyType._zod.def;
  const takesAll = ["string", "any", "unknown"].includes(type);
  return !takesAll || listChecks(def.keyType).length > 0;
}

/**
 * Whether a schema may report an unknown key as such, through its wrappers.
 * An intersection accepts the key, unless both of its sides report the key.
 */
export function reportsUnknownKeys(
  schema: ZodSchema,
  around: ZodSchema[] = [],
): boolean {
  if (around.includes(schema)) return false;
  const reports = (inner: ZodSchema | undefined) =>
    !!inner && reportsUnknownKeys(inner, [...around, schema]);
  const { def } = schema._zod;
  if (def.type === "intersection") return [def.left, def.right].every(reports);
  if (def.type === "lazy") return reports(schema._zod.innerType);
  if (def.type === "pipe") return [def.in, def.out].some(reports);
  if (def.type === "union") {
    // An exclusive union reports only that no single option fits.
    const hides = schema._zod.traits.has("$ZodXor") && def.options.length > 1;
    return !hides && def.options.some(reports);
  }
  return "innerType" in def ? reports(def.innerType) : isClosed(schema);
}
