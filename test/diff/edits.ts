import { findReachable } from "../../generator/model/collections.js";
import { mapSubschemas } from "../../generator/model/schema.js";

// Edits of the raw documents that `createRandomCases` makes.

function rewrite(schema, edit) {
  if (typeof schema === "boolean") return schema;
  return edit(mapSubschemas(schema, (inner) => rewrite(inner, edit)));
}

function rewriteAll($defs, edit) {
  return Object.fromEntries(
    Object.entries($defs).map(([name, schema]) => [
      name,
      rewrite(schema, edit),
    ]),
  );
}

function listObjects($defs) {
  const found = [];
  rewriteAll($defs, (schema) => (found.push(schema), schema));
  return found;
}

/** Definitions that accept the same values, written another way. */
export function respell($defs, random) {
  const extracted = {};
  const also = (schema, keyword, part) => {
    const { [keyword]: moved, allOf = [], ...rest } = schema;
    return moved === undefined
      ? schema
      : { ...rest, allOf: [...allOf, part(moved)] };
  };
  const spellings = [
    (schema) => ({ allOf: [schema] }),
    (schema) => {
      const name = `Extracted${Object.keys(extracted).length}`;
      extracted[name] = schema;
      return { $ref: `#/$defs/${name}` };
    },
    (schema) => also(schema, "$ref", (uri) => $defs[uri.split("/").at(-1)]),
    (schema) => also(schema, "const", (value) => ({ enum: [value] })),
    (schema) => also(schema, "required", (required) => ({ required })),
    (schema) =>
      also(schema, "enum", (values) => ({
        anyOf: values.map((value) => ({ const: value })),
      })),
    (schema) =>
      also(schema, "type", (types) => ({
        anyOf: [types].flat().map((type) => ({ type })),
      })),
    (schema) =>
      Object.fromEntries(
        Object.entries(schema)
          .reverse()
          .map(([keyword, value]) => [
            keyword,
            Array.isArray(value) && !["prefixItems", "const"].includes(keyword)
              ? value.toReversed()
              : value,
          ]),
      ),
  ];
  const respelt = rewriteAll($defs, (schema) =>
    random.oneIn(2) ? random.pick(spellings)(schema) : schema,
  );
  return { ...respelt, ...extracted };
}

const FIELDS = ["a", "b", "c", "kind", "z"];

/** Patterns that differ by little, so that few texts tell them apart. */
// prettier-ignore
const PATTERNS = ["^a", "^[ab]", "^[a-z]+$", "^[a-z]*$", "^[a-z1-]+$", "^[a-z1]+$", "b$", "^.{0,2}$", "^(?!x)", "^(one|two)$", "\\bb"];

const NUMERIC = /^(min|max|exclusive)/;

/** Definitions with one schema changed, in a way that authors do, with material from other definitions. */
export function mutate($defs, donor, random) {
  const { pick, below, oneIn, some } = random;
  // A borrowed reference could close a loop that stays on one value.
  const material = listObjects(donor).filter(
    (schema) => !JSON.stringify(schema).includes("$ref"),
  );
  const other = pick([{ type: "string" }, ...material]);
  const dropOne = (list) => list.toSpliced(below(list.length), 1);
  const dropKey = (record) =>
    Object.fromEntries(dropOne(Object.entries(record)));
  const addOrDrop = (list, item) =>
    list.length > 1 && oneIn(2) ? dropOne(list) : [...new Set([...list, item])];

  const tweak = (keyword, value) => {
    if (NUMERIC.test(keyword))
      return Math.max(0, Math.round(value) + pick([-1, 1]));
    if (/^(all|any|one)Of$|^prefixItems$/.test(keyword))
      return addOrDrop(value, other);
    if (/^(properties|patternProperties|dependent)/.test(keyword) && oneIn(2))
      return dropKey(value);
    const tweaks = {
      multipleOf: () => pick([0.5, 1, 2, 4, 6]),
      pattern: () => pick(PATTERNS),
      type: () =>
        addOrDrop(
          [value].flat(),
          pick(["null", "integer", "number", "object"]),
        ),
      enum: () => addOrDrop(value, pick(["new", "two", 2])),
      const: () => pick(["one", "two", 1]),
      required: () => addOrDrop(value, pick(FIELDS)),
      properties: () => ({ ...value, [pick(FIELDS)]: other }),
      patternProperties: () => ({ ...value, [pick(PATTERNS)]: other }),
    };
    return tweaks[keyword]?.() ?? (typeof value === "boolean" ? !value : value);
  };
  const tweaked = (schema) => {
    const [keyword, value] = pick(Object.entries(schema)) ?? ["title", "Empty"];
    return { ...schema, [keyword]: tweak(keyword, value) };
  };
  const renamed = (schema) => {
    // prettier-ignore
    const opposites = { anyOf: "oneOf", oneOf: "anyOf", allOf: "anyOf", then: "else", else: "then", minimum: "exclusiveMinimum", items: "contains", additionalProperties: "unevaluatedProperties", unevaluatedProperties: "additionalProperties" };
    const keyword = pick(Object.keys(schema).filter((key) => opposites[key]));
    const { [keyword]: value, ...rest } = schema;
    return keyword ? { ...rest, [opposites[keyword]]: value } : tweaked(schema);
  };
  const requiredInOneMember = ({ required = some(FIELDS, 1, 1), ...rest }) => ({
    ...rest,
    [pick(["anyOf", "oneOf"])]: [{ required }, { required: [pick(FIELDS)] }],
  });
  const shortened = (schema) =>
    schema.prefixItems?.length > 1
      ? {
          ...schema,
          prefixItems: schema.prefixItems.slice(0, -1),
          minItems: schema.prefixItems.length - 1,
        }
      : tweaked(schema);
  const edit = pick([
    () => pick([other, other, true]),
    dropKey,
    (schema) => ({
      ...schema,
      ...Object.fromEntries(Object.entries(other).slice(-1)),
    }),
    (schema) => ({
      [pick(["anyOf", "oneOf"])]: [schema, oneIn(2) ? other : tweaked(schema)],
    }),
    (schema) => ({ ...schema, pattern: pick(PATTERNS) }),
    (schema) => ({
      ...schema,
      [pick(["not", "if", "then", "else", "propertyNames"])]: other,
    }),
    renamed,
    requiredInOneMember,
    shortened,
    tweaked,
    tweaked,
    tweaked,
  ]);
  let countdown = below(listObjects($defs).length);
  return rewriteAll($defs, (schema) =>
    countdown-- === 0 ? edit(schema) : schema,
  );
}

/** The definitions that one of them leads to, with that one as `Root`. */
export function reroot($defs, name) {
  const names = findReachable([name], (next) =>
    [...JSON.stringify($defs[next]).matchAll(/#\/\$defs\/(\w+)/g)].map(
      ([, target]) => target,
    ),
  );
  const kept = Object.fromEntries(
    [...names].map((next) => [next, $defs[next]]),
  );
  return name === "Root"
    ? kept
    : { ...kept, Root: { $ref: `#/$defs/${name}` } };
}

/** A schema as people write them, with required fields, tuples and conditions on a tag, which arbitrary ones seldom have. */
export function makeEverydaySchema(random, depth = 2) {
  const { pick, oneIn, some, times } = random;
  const inner = () => makeEverydaySchema(random, depth - 1);
  const required = () => ({ required: some(["a", "b", "c"], 1, 2) });
  const isKind = { properties: { kind: { enum: some(["one", "two"], 1, 2) } } };
  const leaves = [
    () => ({ type: "string", pattern: pick(PATTERNS) }),
    () => ({ type: "string", maxLength: 2 }),
    () => ({ type: "integer", minimum: 1 }),
    () => ({ type: "object", ...required() }),
  ];
  const object = (kind = { enum: ["one", "two", "three"] }) => ({
    type: "object",
    properties: { kind, [pick(["a", "b"])]: inner() },
    required: ["kind", ...some(["a", "b"], 0, 1)],
  });
  const rules = [
    () => ({
      if: isKind,
      then: required(),
      ...(oneIn(3) && { else: required() }),
    }),
    () => ({
      if: isKind,
      then: { properties: { [pick(["a", "c"])]: pick(leaves)() } },
    }),
    () => ({ [pick(["anyOf", "oneOf"])]: [required(), required()] }),
    () => ({ dependentRequired: { a: ["c"] } }),
    () => ({ dependentSchemas: { b: required() } }),
    () => ({ not: required() }),
  ];
  const tuple = () => {
    const prefixItems = times(1, 3, () => pick(leaves)());
    return {
      type: "array",
      prefixItems,
      minItems: prefixItems.length,
      items: oneIn(2),
    };
  };
  if (depth === 0 || (depth === 1 && oneIn(2))) return pick(leaves)();
  return pick([
    object,
    () => ({ ...object(), ...pick(rules)() }),
    () => ({
      ...object(),
      ...pick(rules)(),
      ...(oneIn(2) && { unevaluatedProperties: false }),
    }),
    () => ({ oneOf: [object({ const: "one" }), object({ const: "two" })] }),
    tuple,
  ])();
}
