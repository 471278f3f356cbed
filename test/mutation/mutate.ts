import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { seedRandom } from "../../generator/values/random.js";

const root = join(import.meta.dirname, "../..");
const goldens = join(root, "test/golden/cases");
const ORIGINALS = [
  ...["notes", "notes", "tasks", "server-card"].map((name) =>
    join(root, "schemas", name),
  ),
  ...readdirSync(goldens).map((name) => join(goldens, name)),
];

const NAMES = [
  ...[
    "",
    " ",
    "a-b",
    "a/b~",
    "2fa",
    "Foo<Bar>",
    "é名",
    "\uD83D",
    "*/ `${a}` \\",
    "a\n\u2028b",
    "../x",
  ],
  ...[
    "__proto__",
    "constructor",
    "toString",
    "then",
    "class",
    "default",
    "undefined",
    "string",
  ],
  ...[
    "Array",
    "Record",
    "Error",
    "Promise",
    "Result",
    "Tool",
    "core",
    "types",
    "Validator",
  ],
  ...[
    "method",
    "params",
    "resultType",
    "_meta",
    "id",
    "jsonrpc",
    "ttlMs",
    "complete",
    "input_required",
  ],
];
const TYPES = [
  "null",
  "boolean",
  "integer",
  "number",
  "string",
  "array",
  "object",
];
const NUMBERS = [0, 1, -1, 0.5, 3, 1e21, 1e-7, 2 ** 53, -32000];
const CORE = [
  "Result",
  "PaginatedRequestParams",
  "InputRequiredResult",
  "CacheableResult",
  "ContentBlock",
  "CallToolRequest",
];

/** One to three changes to an extension, the same for the same number. */
export function mutate(number: number) {
  const random = seedRandom(`mutation ${number}`);
  const pick = (items) => items[random(0, items.length - 1)];
  const some = (make) => Array.from({ length: random(0, 3) }, make);

  const folder = pick(ORIGINALS);
  const read = (name) => JSON.parse(readFileSync(join(folder, name), "utf8"));
  const { kit, ...manifest } = read("extension.json");
  const schemaNames = [manifest.schema].flat();
  const files = Object.fromEntries([
    ["extension.json", manifest],
    ...schemaNames.map((name) => [name, read(name)]),
  ]);
  const defs = files[pick(schemaNames)].$defs;

  const definition = () => pick(Object.keys(defs)) ?? "Gone";
  const word = () =>
    pick([...NAMES, ...membersOf(files).map(({ key }) => key)]);
  const value = () =>
    pick([
      null,
      true,
      false,
      [],
      {},
      [[]],
      pick(NUMBERS),
      word(),
      word(),
      definition(),
      [definition()],
      pick(TYPES),
    ]);
  const reference = () =>
    pick([
      `#/$defs/${definition()}`,
      `#/$defs/${definition()}`,
      `mcp:core#/$defs/${pick(CORE)}`,
      "#",
      `#${pick(membersOf(defs, "/$defs"))?.pointer}`,
    ]);
  const schema = () =>
    pick([
      () => true,
      () => false,
      () => ({}),
      () => ({ $ref: reference() }),
      keyword,
      keyword,
      () => structuredClone(defs[definition()]),
    ])();
  const table = (make) => Object.fromEntries(some(() => [word(), make()]));
  const oneOf = (...choices) => {
    const [keys, make] = pick(choices);
    return { [pick(keys.split(" "))]: make() };
  };

  const keyword = () =>
    oneOf(
      [
        "type",
        () => pick([pick(TYPES), [...new Set(some(() => pick(TYPES)))]]),
      ],
      ["$ref", reference],
      ["const default", value],
      ["enum examples", () => some(value)],
      ["allOf anyOf oneOf prefixItems", () => [schema(), ...some(schema)]],
      [
        "not if then else items contains additionalProperties propertyNames unevaluatedProperties unevaluatedItems",
        schema,
      ],
      [
        "properties patternProperties dependentSchemas $defs",
        () => table(schema),
      ],
      ["required", () => [...new Set(some(word))]],
      ["dependentRequired", () => table(() => some(word))],
      [
        "minimum exclusiveMaximum multipleOf minLength minItems maxItems maxContains maxProperties",
        () => pick(NUMBERS),
      ],
      ["title description pattern format $id $anchor", word],
      ["deprecated uniqueItems nullable", () => true],
    );
  const message = () => ({
    ...oneOf(
      ["params", definition],
      ["name", word],
      ["from", () => [pick(["client", "server", word()])]],
    ),
  });
  const method = () => ({
    ...message(),
    ...oneOf(
      ["results", () => [definition(), pick(CORE)].slice(random(0, 1))],
      ["results", () => [definition()]],
      ["cacheable clientMustDeclare", () => pick([true, false])],
      ["when nameHeader", word],
    ),
  });
  const manifestKey = () =>
    oneOf(
      ["id", () => `com.example/${word()}`],
      ["name", word],
      ["methods", () => table(method)],
      ["notifications", () => table(message)],
      ["settings", () => oneOf(["server client", definition])],
      [
        "errors",
        () => table(() => ({ code: pick(NUMBERS), data: definition() })),
      ],
      [
        "meta",
        () => oneOf(["tool resource request result", () => table(definition)]),
      ],
      [
        "extends",
        () =>
          pick([
            { "tools/call": { results: [definition()] } },
            { "subscriptions/listen": { filter: definition() } },
          ]),
      ],
      [
        "patches",
        () =>
          some(() => ({
            op: pick(["add", "remove", "replace", "move", "copy"]),
            path: pick(membersOf(defs, "/$defs"))?.pointer,
            from: `/$defs/${definition()}`,
            value: schema(),
          })),
      ],
    );

  const anyMember = () =>
    pick(membersOf(files[pick(Object.keys(files))])) ?? {
      parent: {},
      key: "a",
    };
  const anySchema = () =>
    pick(
      membersOf(defs).filter(({ parent, key }) => isSchema(parent[key])),
    ) ?? { parent: { a: {} }, key: "a" };
  const addKeyword = () => {
    const { parent, key } = anySchema();
    Object.assign(parent[key], keyword());
  };
  const changes = [
    addKeyword,
    addKeyword,
    () => Object.assign(manifest, manifestKey()),
    () => set(anySchema(), schema()),
    () => set(anyMember(), value()),
    () => {
      const { parent, key } = anySchema();
      set(
        { parent, key },
        { [pick(["allOf", "anyOf", "oneOf"])]: [parent[key], schema()] },
      );
    },
    () => {
      const { parent, key } = anyMember();
      if (Array.isArray(parent)) parent.splice(key, 1);
      else Reflect.deleteProperty(parent, key);
    },
    () => rename(files, pick([definition(), anySchema().key]), pick(NAMES)),
  ];
  for (let left = random(1, 3); left > 0; left--) pick(changes)();

  const texts = Object.fromEntries(
    Object.entries(files).map(([name, content]) => [
      name,
      JSON.stringify(content, null, 2),
    ]),
  );
  if (random(0, 5) === 0) {
    texts["extension.yaml"] = stringify(JSON.parse(texts["extension.json"]));
    delete texts["extension.json"];
  }
  if (random(0, 9) === 0) {
    const name = pick(Object.keys(texts));
    const at = random(0, texts[name].length);
    const rest = texts[name].slice(at + pick([0, 1, 10, Infinity]));
    texts[name] =
      texts[name].slice(0, at) + pick([...'{}[]",:*&#\\\t\n\0a1', ""]) + rest;
  }
  return texts;
}

function membersOf(parent, pointer = "") {
  if (typeof parent !== "object" || parent === null) return [];
  return Object.keys(parent).flatMap((key) => [
    { parent, key, pointer: `${pointer}/${key}` },
    ...membersOf(parent[key], `${pointer}/${key}`),
  ]);
}

function isSchema(value) {
  return [
    "type",
    "$ref",
    "const",
    "enum",
    "properties",
    "allOf",
    "anyOf",
    "oneOf",
  ].some((key) => value?.[key] !== undefined);
}

function set({ parent, key }, value) {
  Object.defineProperty(parent, key, {
    value,
    enumerable: true,
    writable: true,
    configurable: true,
  });
}

/** Renames a definition or a property wherever it is mentioned, so that the result is often still sound. */
function rename(files, from, to) {
  const escaped = to.replaceAll("~", "~0").replaceAll("/", "~1");
  for (const { parent, key } of Object.values(files).flatMap((file) =>
    membersOf(file),
  )) {
    const value = parent[key];
    if (value === from) set({ parent, key }, to);
    else if (key === "$ref" && String(value).endsWith(`/${from}`)) {
      parent.$ref = value.slice(0, value.lastIndexOf("/") + 1) + escaped;
    }
    if (key === from && !Array.isArray(parent)) {
      const moved = parent[key];
      Reflect.deleteProperty(parent, key);
      set({ parent, key: to }, moved);
    }
  }
}
