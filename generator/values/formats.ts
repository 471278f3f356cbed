import { fullFormats, type FormatName } from "ajv-formats/dist/formats.js";
import { getOwn } from "../model/json.js";

// `format` rejects nothing, but many SDKs parse these, so valid values respect it.

type Format = {
  /** The usual sample first. The others are short, or can be stretched to any length. */
  samples: string[];
  /** A pattern for further samples, where each must differ. */
  others: string;
  /** The name under which ajv-formats tests it, or a pattern if that lacks it. */
  test: FormatName | RegExp;
};

const NAME = "[a-z]{3,8}";
const DATE = "20[1-3]\\d-(0[1-9]|1[0-2])-(0[1-9]|1\\d|2[0-8])";
const TIME = "([01]\\d|2[0-3]):[0-5]\\d:[0-5]\\dZ";

const URI = ["https://example.com/item", "http://a.co", "a:b"];
const OTHER_URIS = `https://example\\.com/${NAME}`;

// prettier-ignore
const ROWS: [names: [FormatName, ...string[]], samples: string[], others: string][] = [
  [["byte"], ["ZXhhbXBsZQ==", "YWJj"], "[A-Za-z0-9]{8}"],
  [["date"], ["2026-07-28"], DATE],
  [["date-time"], ["2026-07-28T12:00:00Z", "2026-07-28T12:00:00.000Z", "2026-07-28T12:00:00.0Z"], `${DATE}T${TIME}`],
  [["duration"], ["PT1M", "P1D"], "PT[1-9]\\d{0,3}[HMS]"],
  [["email", "idn-email"], ["user@example.com", "a@b.co"], `${NAME}@example\\.com`],
  [["hostname", "idn-hostname"], ["example.com", "a"], `${NAME}\\.example\\.com`],
  [["ipv4"], ["192.0.2.1", "10.0.0.1", "192.168.100.100"], "10(\\.1?[1-9]\\d){3}"],
  [["ipv6"], ["2001:db8::1", "::1"], "2001:db8::[1-9a-f]{4}"],
  [["json-pointer"], ["/example"], `/${NAME}`],
  [["regex"], ["^example$", "a"], NAME],
  [["relative-json-pointer"], ["0/example", "0"], `\\d/${NAME}`],
  [["time"], ["12:00:00Z", "12:00:00.0Z"], TIME],
  [["uri", "url", "iri"], URI, OTHER_URIS],
  [["uri-reference", "iri-reference"], [...URI, "a"], OTHER_URIS],
  [["uri-template"], ["https://example.com/{item}", "{a}"], `${OTHER_URIS}/\\{item\\}`],
  [["uuid"], ["00000000-0000-4000-8000-000000000000"], "[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"],
];

/** The start of an unverifiable token, whose header names HS256 and whose payload is `{}`. */
const JWT = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.e30.";

const FORMATS: Record<string, Format> = {
  ...Object.fromEntries(
    ROWS.flatMap(([names, samples, others]) =>
      names.map((name) => [name, { samples, others, test: names[0] }]),
    ),
  ),
  // Zod has these too.
  emoji: {
    samples: ["🙂"],
    others: "[☀☁☂☃✂✈✉❄]{1,4}",
    test: /^[\p{Extended_Pictographic}\p{Emoji_Component}]+$/u,
  },
  jwt: {
    samples: [`${JWT}ZXhhbXBsZQ`],
    others: `${JWT.replaceAll(".", "\\.")}[A-Za-z0-9]{12}`,
    test: /^eyJ[\w-]+\.[\w-]+\.[\w-]*$/,
  },
};

export function findFormat(name: string): Format | undefined {
  return getOwn(FORMATS, name);
}

/** Whether a text has a format. Any text has one that is not known here. */
export function hasFormat(name: string, text: string): boolean {
  const format = findFormat(name);
  if (!format) return true;
  if (format.test instanceof RegExp) return format.test.test(text);
  // ajv-formats gives a test as a pattern or a function, either bare or under `validate`.
  type Test = RegExp | ((text: string) => boolean);
  const given = fullFormats[format.test] as Test | { validate: Test };
  const test = "validate" in given ? given.validate : given;
  return test instanceof RegExp ? test.test(text) : test(text);
}
