import type { JsonObject, JsonValue } from "../../generator/model/json.js";

// Names and scalars come from small pools, so that schemas overlap and values often fit them.

const KEYS = ["a", "b", "c", "kind", "x-1", "constructor"];
const TAGS = ["one", "two", "three", 1, true, null];
const STRINGS = ["", "a", "ab", "abc", "b", "one", "two", "x-1", "😀", "😀😀"];
const NUMBERS = [-2, -1, 0, 0.5, 1, 1.5, 2, 3, 4, 6];
const PATTERNS = ["^a", "b$", "^x-", "^.$"];
const TYPES = [
  "null",
  "boolean",
  "integer",
  "number",
  "string",
  "array",
  "object",
];
const DEFINITIONS = ["A", "B", "C"];

type Random = ReturnType<typeof createRandom>;

/** A seeded source of choices. */
export function createRandom(seed: number) {
  let state = seed;
  const below = (limit: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const pick = <T>(items: readonly T[]) => items[below(items.length)] as T;
  const times = <T>(least: number, most: number, make: () => T) =>
    Array.from({ length: least + below(most - least + 1) }, make);
  const some = <T>(items: readonly T[], least: number, most: number) => [
    ...new Set(times(least, most, () => pick(items))),
  ];
  return {
    below,
    pick,
    times,
    some,
    oneIn: (odds: number) => below(odds) === 0,
  };
}

/**
 * Draft 2020-12 documents whose root is the definition `Root`, each with
 * values of which some are valid and some are not. `without` lists keywords to leave out.
 */
export function createRandomCases(options: {
  seed: number;
  schemas: number;
  values: number;
  without?: string[];
}) {
  const random = createRandom(options.seed);
  return Array.from({ length: options.schemas }, () => {
    const schema = createRandomDocument(random, options.without ?? []);
    const values = Array.from({ length: options.values }, () => {
      const value = sampleValue(schema, schema, random, 4);
      return random.oneIn(3) ? damage(value, random) : value;
    });
    return { schema, values };
  });
}

function createRandomDocument(random: Random, without: string[]): JsonObject {
  const { below, pick, times, some, oneIn } = random;

  /** `inPlace` holds the definitions that can be referred to without making a loop. */
  function schema(depth: number, inPlace: string[]): JsonValue {
    if (oneIn(20)) return !oneIn(3);
    const same = () => schema(depth - 1, inPlace);
    const member = () => schema(depth - 1, DEFINITIONS);
    const keyed = (keys: string[], make: () => JsonValue) =>
      Object.fromEntries(some(keys, 1, 3).map((key) => [key, make()]));
    const maybe = (keywords: Record<string, () => JsonValue>, odds = 3) =>
      Object.fromEntries(
        Object.entries(keywords)
          .filter(([keyword]) => oneIn(odds) && !without.includes(keyword))
          .map(([keyword, make]) => [keyword, make()]),
      );
    const typed = (type: string) => (oneIn(5) ? {} : { type });
    const number = () => pick(NUMBERS);
    const size = () => below(4);
    const tagged = (): JsonObject => ({
      ...typed("object"),
      properties: {
        ...keyed(KEYS, member),
        kind: { enum: some(TAGS, 1, 2) },
        ...(oneIn(2) && { c: { const: pick(TAGS) } }),
      },
      required: oneIn(5) ? [] : ["kind"],
    });

    const leaves: (() => JsonObject)[] = [
      () => ({ type: some(TYPES, 1, 3) }),
      () => ({ type: pick(TYPES) }),
      () => ({ const: createRandomValue(random, 1) }),
      () => ({ enum: some([...TAGS, "a", 0, [1], { a: 1 }], 1, 4) }),
      () => ({ required: some(KEYS, 1, 2) }),
      () => (inPlace.length > 0 ? { $ref: `#/$defs/${pick(inPlace)}` } : {}),
      () => ({
        ...typed(pick(["number", "integer"])),
        ...maybe({ minimum: number, maximum: number }),
        ...maybe({ exclusiveMinimum: number, exclusiveMaximum: number }, 6),
        ...maybe({ multipleOf: () => pick([0.5, 2, 3]) }),
      }),
      () => ({
        ...typed("string"),
        ...maybe({
          minLength: size,
          maxLength: size,
          pattern: () => pick(PATTERNS),
        }),
      }),
    ];
    const object = (): JsonObject => ({
      ...typed("object"),
      properties: keyed(KEYS, member),
      ...maybe({
        required: () => some(KEYS, 1, 2),
        additionalProperties: () => oneIn(2) && member(),
      }),
      ...maybe(
        {
          patternProperties: () => keyed(PATTERNS, member),
          propertyNames: () => ({ maxLength: 1 + below(4) }),
          dependentRequired: () => keyed(KEYS, () => some(KEYS, 1, 2)),
          dependentSchemas: () => keyed(KEYS, same),
          minProperties: size,
          maxProperties: size,
        },
        10,
      ),
    });
    const array = (): JsonObject => ({
      ...typed("array"),
      ...maybe({ prefixItems: () => times(1, 3, member), items: member }, 2),
      ...maybe({ minItems: size, maxItems: size, uniqueItems: () => true }, 5),
      ...maybe({ contains: member, minContains: size, maxContains: size }, 5),
    });
    const union = (branch: () => JsonValue) => () => ({
      [pick(["anyOf", "oneOf"])]: times(2, 4, branch),
    });
    const compounds: (() => JsonObject)[] = [
      object,
      object,
      array,
      tagged,
      union(same),
      union(() => (oneIn(5) ? same() : tagged())),
      () => ({ allOf: times(1, 3, same) }),
      () => maybe({ not: same }, 1),
      () => ({
        ...maybe({ if: same }, 1),
        ...maybe({ then: same, else: same }, 2),
      }),
    ];

    if (depth <= 0 || oneIn(6)) return pick(leaves)();
    const others = () => oneIn(2) && member();
    return {
      ...pick(compounds)(),
      ...(oneIn(3) && pick([...leaves, ...compounds])()),
      ...maybe({ unevaluatedProperties: others, unevaluatedItems: others }, 8),
    };
  }

  const definitions = DEFINITIONS.map((name, index) => [
    name,
    schema(2, DEFINITIONS.slice(index + 1)),
  ]);
  return {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    $defs: { ...Object.fromEntries(definitions), Root: schema(3, DEFINITIONS) },
  };
}

function createRandomValue(random: Random, depth: number): JsonValue {
  const { below, pick, times, some } = random;
  const member = () => createRandomValue(random, depth - 1);
  const makers = [
    () => pick([null, true, false]),
    () => pick(NUMBERS),
    () => pick(STRINGS),
    () => times(0, 3, member),
    () => Object.fromEntries(some(KEYS, 0, 3).map((key) => [key, member()])),
  ];
  return makers[below(depth > 0 ? 5 : 3)]();
}

/** A value that follows some of a schema's keywords. */
export function sampleValue(
  schema,
  document,
  random: Random,
  depth: number,
): JsonValue {
  const { pick, times, oneIn } = random;
  if (schema === document) schema = document.$defs.Root;
  if (typeof schema !== "object" || depth < 0)
    return createRandomValue(random, 1);
  if ("const" in schema) return schema.const;
  if (schema.enum) return pick(schema.enum);

  const member = (inner) => sampleValue(inner, document, random, depth - 1);
  const parts = [
    schema.$ref && document.$defs[schema.$ref.split("/").at(-1)],
    ...(schema.allOf ?? []),
    ...[schema.anyOf, schema.oneOf].map((union) => union && pick(union)),
    ...(oneIn(2) ? [schema.if, schema.then] : [schema.else]),
  ].filter(Boolean);
  const values = parts.map((part) =>
    sampleValue(part, document, random, depth),
  );

  const type = schema.type && pick([schema.type].flat());
  if (type === "object" || (!type && (schema.properties || schema.required))) {
    const declared = Object.keys(schema.properties ?? {});
    const keys = [
      ...declared.filter(() => !oneIn(3)),
      ...(schema.required ?? []),
    ];
    const entries = keys.map((key) => [
      key,
      member(declared.includes(key) ? schema.properties[key] : true),
    ]);
    values.unshift(Object.fromEntries(entries));
  } else if (
    type === "array" ||
    (!type && (schema.items || schema.prefixItems))
  ) {
    const rest = times(0, 2, () => schema.items ?? schema.contains);
    values.push([...(schema.prefixItems ?? []), ...rest].map(member));
  } else if (type && values.length === 0) {
    const pools = { null: [null], boolean: [true, false], string: STRINGS };
    values.push(pick(pools[type] ?? NUMBERS));
  }

  if (values.length === 0) return createRandomValue(random, 2);
  return values.every(isObject) ? Object.assign({}, ...values) : pick(values);
}

/** A copy of a value with one field or item, at any depth, replaced, removed or added. */
export function damage(value: JsonValue, random: Random): JsonValue {
  const { below, pick, oneIn } = random;
  if (typeof value !== "object" || value === null)
    return createRandomValue(random, 1);
  const entries = Object.entries(value);
  const index = below(entries.length + 1);
  const entry = entries[index];
  if (!entry) entries.push([pick(KEYS), createRandomValue(random, 1)]);
  else if (oneIn(3)) entries.splice(index, 1);
  else entry[1] = damage(entry[1], random);
  return Array.isArray(value)
    ? entries.map(([, member]) => member)
    : Object.fromEntries(entries);
}

function isObject(value: JsonValue) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
