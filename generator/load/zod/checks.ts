// Zod's checks and formats as keywords. What is not listed here gets a warning,
// so that one which a later Zod adds is never lost in silence.
import { getOwn, type JsonObject } from "../../model/json.js";
import { escapePattern } from "../../model/patterns.js";
import { IN_HANDLER, type Diagnostics } from "./diagnostics.js";
import { dependsOnUnicode, removeFlags } from "./patterns.js";
import {
  countNeededItems,
  type CheckDefinition,
  type ZodCheck,
  type ZodSchema,
} from "./schema.js";

export const NEVER = { not: {} };

/** The checks that only annotate, and one whose schema is refused anyway. */
const NO_RULES = ["describe", "meta", "bigint_format"];

const integers = (minimum: number, maximum: number) => ({
  type: "integer",
  minimum,
  maximum,
});

const NUMBER_FORMATS: Record<string, JsonObject> = {
  safeint: integers(Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER),
  int32: integers(-(2 ** 31), 2 ** 31 - 1),
  uint32: integers(0, 2 ** 32 - 1),
  float32: { minimum: -3.4028234663852886e38, maximum: 3.4028234663852886e38 },
  float64: {},
};

/** The formats that Zod checks by their pattern alone. */
const PATTERN_FORMATS = [
  "regex lowercase uppercase guid uuid email emoji nanoid cuid cuid2 ulid xid",
  "ksuid datetime date time duration ipv4 mac cidrv4 e164",
].flatMap((line) => line.split(" "));

/** JSON Schema's names for Zod's formats, where they differ. An empty name means that JSON Schema has no such format. */
const FORMAT_NAMES: Record<string, string> = {
  guid: "uuid",
  url: "uri",
  datetime: "date-time",
  time: "",
  regex: "",
  lowercase: "",
  uppercase: "",
  includes: "",
  starts_with: "",
  ends_with: "",
};

const IPV6 = writeIpv6();

/**
 * Patterns for the formats that Zod checks with code, and for which its own
 * pattern accepts something else. `since` is the minor version from which that code is this strict.
 */
const CODED_FORMATS: Record<string, { pattern: string; since: number }> = {
  ipv6: { pattern: `^${IPV6}$`, since: 5 },
  cidrv6: { pattern: `^${IPV6}/(?:12[0-8]|1[01]\\d|[1-9]?\\d)$`, since: 5 },
  base64: { pattern: writeBase64("[A-Za-z0-9+/]", "="), since: 4 },
  base64url: { pattern: writeBase64("[A-Za-z0-9_-]", ""), since: 0 },
};

/** The grammar of RFC 3986, section 3.2.2. */
function writeIpv6(): string {
  const group = "[0-9A-Fa-f]{1,4}";
  const octet = "(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
  const lastTwo = `(?:${group}:${group}|${octet}(?:\\.${octet}){3})`;
  const exactly = (count: number) => `(?:${group}:){${count}}`;
  const upTo = (count: number) =>
    count === 0 ? "" : `(?:(?:${group}:){0,${count - 1}}${group})?`;
  const heads = [0, 1, 2, 3, 4, 5].map((n) => `${upTo(n)}::${exactly(5 - n)}`);
  const long = `(?:${[exactly(6), ...heads].join("|")})${lastTwo}`;
  return `(?:${long}|${upTo(6)}::${group}|${upTo(7)}::)`;
}

/** The four characters of a base64 block are written out, because with `{4}` a text of some megabytes overflows V8's stack. */
function writeBase64(digit: string, pad: string): string {
  const last = `${digit}{2}${pad}${pad}|${digit}{3}${pad}`;
  return `^(?:${digit.repeat(4)})*(?:${last})?$`;
}

/** The keywords for one check of a schema. Reports what they leave out. */
export function convertCheck(
  check: ZodCheck,
  schema: ZodSchema,
  diagnostics: Diagnostics,
): JsonObject {
  const { def } = check._zod;
  const { type } = schema._zod.def;
  if (NO_RULES.includes(def.check ?? "")) return {};
  let keywords: JsonObject | undefined;
  if (type === "number") keywords = convertNumberCheck(check, diagnostics);
  if (type === "array" || isFullTuple(schema))
    keywords = convertLength(def, "Items");
  if (type === "string" || type === "template_literal")
    keywords = convertStringCheck(check, schema, diagnostics);
  if (keywords) return keywords;

  const message =
    def.check === "overwrite"
      ? "This change to the value is not made, and later checks see it as it was sent."
      : "This refinement is not run, so the validators accept values that it rejects.";
  diagnostics.warn(check, message, IN_HANDLER);
  return {};
}

/**
 * Whether no item of a tuple may be absent. Zod measures a tuple after filling in absent items, so
 * only then does it measure what was sent.
 */
function isFullTuple(schema: ZodSchema): boolean {
  const { def } = schema._zod;
  return (
    def.type === "tuple" && countNeededItems(schema, def) === def.items.length
  );
}

function convertNumberCheck(
  check: ZodCheck,
  diagnostics: Diagnostics,
): JsonObject | undefined {
  const { check: kind, format = "", value, inclusive } = check._zod.def;
  if (kind === "number_format") return getOwn(NUMBER_FORMATS, format);
  if (typeof value !== "number") return undefined;
  const bound = (keyword: string, none: number) => {
    if (Number.isFinite(value)) return { [keyword]: value };
    return value === none ? {} : NEVER;
  };
  if (kind === "greater_than")
    return bound(inclusive ? "minimum" : "exclusiveMinimum", -Infinity);
  if (kind === "less_than")
    return bound(inclusive ? "maximum" : "exclusiveMaximum", Infinity);
  if (kind !== "multiple_of" || !Number.isFinite(value)) return undefined;
  if (!Number.isInteger(value)) {
    diagnostics.warn(
      check,
      "The validators want an exact multiple, while Zod may forgive a rounding error, as in 0.1 + 0.2.",
      "Round what you send, or count in whole units such as cents.",
    );
  }
  return value === 0 ? NEVER : { multipleOf: Math.abs(value) };
}

function convertLength(
  { check, length, minimum = length, maximum = length }: CheckDefinition,
  unit: "Length" | "Items",
): JsonObject | undefined {
  if (!["min_length", "max_length", "length_equals"].includes(check ?? ""))
    return undefined;
  const least = Math.ceil(minimum ?? 0);
  const most = Math.floor(maximum ?? Infinity);
  if (!(least < Infinity && most >= 0)) return NEVER;
  return {
    ...(least > 0 && { [`min${unit}`]: least }),
    ...(most < Infinity && { [`max${unit}`]: most }),
  };
}

function convertStringCheck(
  check: ZodCheck,
  schema: ZodSchema,
  diagnostics: Diagnostics,
): JsonObject | undefined {
  const { def } = check._zod;
  if (def.check !== "string_format") {
    const bounds = convertLength(def, "Length");
    if (bounds && (Number(bounds["minLength"]) > 1 || bounds["maxLength"])) {
      const behaviour = "counts an emoji as two characters";
      diagnostics.warnIfBefore(5, schema, behaviour, check);
    }
    return bounds;
  }
  const { format = "", local, precision } = def;
  // JSON Schema's `date-time` has seconds and a zone.
  const name =
    local || precision === -1 ? "" : (getOwn(FORMAT_NAMES, format) ?? format);
  const pattern = findPattern(check, schema, diagnostics);
  return {
    ...(name && { format: name }),
    ...(pattern !== undefined && { pattern }),
  };
}

function findPattern(
  check: ZodCheck,
  schema: ZodSchema,
  diagnostics: Diagnostics,
): string | undefined {
  const { def, traits } = check._zod;
  const { format = "", pattern, prefix, suffix, includes, position = 0 } = def;
  const convert = (expression: RegExp) =>
    convertExpression(expression, check, diagnostics);
  const isCustom = traits.has("$ZodCustomStringFormat");
  if (pattern && (isCustom || PATTERN_FORMATS.includes(format)))
    return convert(pattern);
  if (prefix !== undefined) return `^${escapePattern(prefix)}`;
  if (suffix !== undefined) return `${escapePattern(suffix)}$`;
  if (includes !== undefined) {
    const skipped = position >= 1 ? `^[\\s\\S]{${Math.floor(position)},}` : "";
    return convert(new RegExp(skipped + escapePattern(includes)));
  }
  const coded = isCustom ? undefined : getOwn(CODED_FORMATS, format);
  if (coded) {
    const behaviour = `accepts white space in the format "${format}"`;
    diagnostics.warnIfBefore(coded.since, schema, behaviour, check);
    if (format === "cidrv6") {
      const message =
        "Zod accepts a prefix length such as /1.5, unlike the validators.";
      diagnostics.warn(check, message, "Send only whole ones.");
    }
    return coded.pattern;
  }
  diagnostics.warn(
    check,
    pattern
      ? `The validators check only the pattern of the format "${format}", and nothing else such as a checksum.`
      : `The format "${format}" has no pattern, so the validators do not check it.`,
    `${pattern ? "Check" : "Use a .regex(), or check"} it in your handler.`,
  );
  return pattern && convert(pattern);
}

/** A regular expression as the value of `pattern`. Reports where the two differ. */
export function convertExpression(
  expression: RegExp,
  made: ZodCheck,
  diagnostics: Diagnostics,
): string | undefined {
  const pattern = removeFlags(expression);
  if (pattern === undefined) {
    diagnostics.warn(
      made,
      `A pattern in JSON Schema has no flags, and this one cannot do without "${expression.flags}", so the validators do not check it.`,
      "Write the pattern so that it needs none.",
    );
  } else if (dependsOnUnicode(expression)) {
    diagnostics.warn(
      made,
      'The validators match this as if it had the flag "u", with which an emoji is one character and not two.',
      "Use a .regex() that has that flag, so that Zod agrees.",
    );
  }
  return pattern;
}
