import { mapSubschemas } from "../../generator/model/schema.js";

// Edits of the raw documents that `randomCases` makes.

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

function objectsIn($defs) {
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

/** Definitions with one schema changed, with material from other definitions. */
export function mutate($defs, donor, random) {
  const { pick, below } = random;
  const entriesOf = (schema) => Object.entries(schema);
  // A borrowed reference could close a loop that stays on one value.
  const material = objectsIn(donor).filter(
    (schema) => !JSON.stringify(schema).includes("$ref"),
  );
  const other = pick([{ type: "string" }, ...material]);
  const without = (entries) => entries.toSpliced(below(entries.length), 1);
  const tweak = (keyword, value) => {
    if (typeof value === "number")
      return Math.max(1, Math.round(value) + pick([-1, 1]));
    if (/Of$|^prefixItems$/.test(keyword)) {
      return value.length > 1 && random.oneIn(2)
        ? without(value)
        : [...value, other];
    }
    if (keyword === "properties")
      return { ...value, [pick(["a", "b", "z"])]: other };
    if (keyword === "enum" && random.oneIn(2)) return [...value, "new"];
    return keyword !== "const" && value?.length > 1 && Array.isArray(value)
      ? without(value)
      : value;
  };
  const tweaked = (schema) => {
    const [keyword, value] = pick(entriesOf(schema)) ?? ["title", "Empty"];
    return { ...schema, [keyword]: tweak(keyword, value) };
  };
  const edit = pick([
    () => other,
    (schema) => Object.fromEntries(without(entriesOf(schema))),
    (schema) => ({
      ...schema,
      ...Object.fromEntries(entriesOf(other).slice(-1)),
    }),
    tweaked,
    tweaked,
  ]);
  let countdown = below(objectsIn($defs).length);
  return rewriteAll($defs, (schema) =>
    countdown-- === 0 ? edit(schema) : schema,
  );
}
