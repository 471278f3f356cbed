import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readModel } from "../../generator/commands/read-model.js";
import { lines, loadFiles } from "../load/loading.js";
import { scratch } from "../support/folders.js";
import { createEvaluator } from "../support/model.js";
import { accepted, readSource, ref } from "./reading.js";

const SHARED = `
/** @minLength 2 */
type Id = string;
interface Note { id: Id; /** @minimum 0 */ size: number; title?: string }
interface Page<T> { items: T[]; next?: T | null }
const KIND = "note";
const KINDS = ["a", "b"] as const;
`;
const note = { id: "ab", size: 1 };

// prettier-ignore
const CONSTRUCTS = [
  ["Record", "type T = Record<string, string>", [{}, { a: "x" }], [{ a: 1 }, []]],
  ["Record over keys", 'type T = Record<"a" | "b", Id>', [{ a: "xx", b: "yy" }], [{ a: "xx" }, { a: "x", b: "yy" }]],
  ["Record with tagged keys and values", "type T = Record<Id, Id>", [{ ab: "cd" }], [{ a: "cd" }, { ab: "c" }]],
  ["Record of never", "type T = Record<string, never>", [{}], [{ a: 1 }]],
  ["Record over numbers", "type T = Record<number, boolean>", [{ 1: true }], [{ 1: "x" }]],
  ["an index signature", "interface T { a: 1; [key: string]: number }", [{ a: 1, b: 2 }], [{ a: 1, b: "" }, { b: 2 }]],
  ["an index signature with a pattern", "interface T { [key: `x-${string}`]: number }", [{ "x-a": 1, y: "" }], [{ "x-a": "" }]],
  ["extends", "interface T extends Note { title: string }", [{ ...note, title: "", more: 1 }], [note, { id: "a", size: 1, title: "" }]],
  ["extends a generic", "interface T extends Page<Id> { n: 1 }", [{ items: ["ab"], n: 1 }], [{ items: ["a"], n: 1 }, { items: [] }]],
  ["extends Omit", 'interface T extends Omit<Note, "id"> { id: 5 }', [{ id: 5, size: 0 }], [note, { id: 5, size: -1 }]],
  ["a closed interface with a base", "{}; /** @additionalProperties false */ export interface T extends Note { n?: 1 }", [note], [{ ...note, more: 1 }]],
  ["merged declarations", "interface T { a: 1 }\nexport interface T { b: 2 }", [{ a: 1, b: 2 }], [{ a: 1 }, { b: 2 }]],
  ["a generic", "type T = Page<Id>", [{ items: ["ab"], next: null }], [{ items: ["a"] }, { items: [], next: "a" }]],
  ["a generic in a generic", "type T = Partial<Page<Page<Id>>>", [{}, { items: [{ items: ["ab"] }] }], [{ items: [{ items: ["a"] }] }]],
  ["a generic alias with a default", "type T = Maybe; type Maybe<V = Id> = V | null", ["ab", null], ["a"]],
  ["a recursive generic", "type T = { top: Tree<Id> }; interface Tree<V> { v: V; kids?: Tree<V>[] }", [{ top: { v: "ab", kids: [{ v: "cd" }] } }], [{ top: { v: "ab", kids: [{ v: "c" }] } }]],
  ["a recursive alias", "type T = number | T[] | { [key: string]: T }", [[{ a: [1] }]], [[{ a: [""] }]]],
  ["a property that names itself", 'interface T { a?: { again?: T["a"]; n: 1 } }', [{ a: { n: 1, again: { n: 1 } } }], [{ a: { n: 1, again: {} } }]],
  ["Pick", 'type T = Pick<Note, "id">', [{ id: "ab" }], [{ id: "a" }, {}]],
  ["Partial", "type T = Partial<Note>", [{}, note], [{ size: -1 }, { id: "a" }]],
  ["Required and Readonly", "type T = Readonly<Required<Note>>", [{ ...note, title: "" }], [note]],
  ["Exclude, Extract and NonNullable", 'type T = Exclude<"a" | "b", "b"> | Extract<1 | "c", number> | NonNullable<true | null>', ["a", 1, true], ["b", "c", null, false]],
  ["keyof", "type T = keyof Note", ["id", "title"], ["other"]],
  ["a property's type", 'type T = Note["size"]', [0], [-1]],
  ["mapped and conditional types", 'type T = { [K in "a" | "b" as `${K}Set`]: K extends "a" ? 1 : 2 }', [{ aSet: 1, bSet: 2 }], [{ aSet: 2, bSet: 2 }, { a: 1 }]],
  ["a tuple", "type T = [Id, number?]", [["ab"], ["ab", 1]], [[], ["a"], ["ab", 1, 2]]],
  ["a named tuple with a rest", "type T = readonly [n: number, ...ids: Id[]]", [[1], [1, "ab"]], [[1, "a"], ["ab"]]],
  ["the empty tuple", "type T = []", [[]], [[1]]],
  ["arrays in each spelling", "type T = ReadonlyArray<Array<readonly (Id | null)[]>>", [[[["ab", null]]]], [[[["a"]]]]],
  ["a template literal", "type T = `v${number}.(${string})`", ["v1.5.()", "v-2.(a\nb)"], ["v.()", "v1x()", "xv1.()"]],
  ["a template literal over constants", 'type T = `${typeof KIND}/${Uppercase<"a" | "b">}`', ["note/A"], ["note/a"]],
  ["typeof a constant", "type T = typeof KIND | (typeof KINDS)[number]", ["note", "b"], ["c"]],
  ["typeof an object", "type T = typeof C; const C = { a: [1] } as const", [{ a: [1] }], [{ a: [2] }]],
  ["an enum and a member of it", 'interface T { all: E; one: E.A }\nenum E { A = "a", B = 2 }', [{ all: 2, one: "a" }], [{ all: "b", one: "a" }, { all: 2, one: 2 }]],
  ["an intersection with a union", "type T = Note & ({ k: 1 } | { k: 2; n: Id })", [{ ...note, k: 1 }], [{ ...note, k: 2, n: "a" }, { k: 1 }]],
  ["a brand", 'type T = Id & { readonly brand: "x" }', ["ab"], ["a", {}]],
  ["an open union", 'type T = "a" | (string & {})', ["a", "b"], [1]],
  ["undefined, unknown and never", "interface T { a: string | undefined; b: unknown; c?: never }", [{ b: null }], [{}, { b: 1, c: 1 }, { a: null, b: 1 }]],
  ["booleans", "type T = { a: boolean; b: true | null }", [{ a: false, b: true }], [{ a: 1, b: true }, { a: true, b: false }]],
  ["a type in a namespace", "type T = N.Id; namespace N { export type Id = 1 }", [1], ["ab"]],
  ["an integer", "type T = { /** @TJS-type integer */ a: number | null; /** @format int */ b?: number[] }", [{ a: null, b: [1] }], [{ a: 0.5 }, { a: 1, b: [0.5] }]],
  ["an integer through an alias", "type T = { /** @integer */ a: Key }; type Key = string | number", [{ a: "" }, { a: 1 }], [{ a: 0.5 }]],
  ["a type that a tag replaces", "type T = { /** @TJS-type string */ a: Date | null; /** @asType array */ b?: Set<1> }", [{ a: "" }, { a: null, b: [] }], [{ a: {} }]],
  ["@nullable and @ignore", "type T = { /** @nullable */ a: 1; /** @ignore */ b: () => void }", [{ a: null }], [{}]],
  ["tags for the items behind a name", "type T = { /** @items.minLength 1 */ a: L }; type L = string[]", [{ a: ["a"] }], [{ a: [""] }]],
  ["integers in nested arrays, also behind a name", "type T = { /** @integer */ a?: number[][]; /** @integer */ b?: L }; type L = number[]", [{ a: [[1]], b: [1] }], [{ a: 1 }, { a: [[0.5]] }, { b: [0.5] }]],
  ["a plain @type", 'type T = { /** @type {integer} */ a?: number; /** @type string */ b?: "b"; /** @type {Note} */ c?: Note; /** @type string */ d?: Date }', [{ a: 1, b: "b", c: note, d: "" }], [{ a: 0.5 }, { b: "c" }, { c: {} }]],
  ["a pattern in quotes or slashes", 'type T = { /** @pattern "^\\\\d$" */ a?: string; /** @pattern \'^\\d$\' */ b?: string; /** @pattern /^\\d$/u */ c?: string }', [{ a: "1", b: "1", c: "1" }], [{ a: "x" }, { b: "x" }, { c: "x" }]],
  ["a tag beside what the type says under that keyword", 'type T = { /** @pattern b$ */ a?: `a${string}`; /** @minimum -5 */ b?: Note["size"] }', [{ a: "ab", b: 0 }], [{ a: "b" }, { a: "a" }, { b: -1 }]],
  ["a closed reference and a closed intersection", "type T = { /** @additionalProperties false */ a?: Note; /** @additionalProperties false */ b?: Note & { n: 1 } }", [{ a: note, b: { ...note, n: 1 } }], [{ a: { ...note, n: 1 } }, { b: { ...note, n: 1, m: 1 } }]],
  ["a constant beside a tagged type", 'type T = { a?: "x" | Id; b?: ("x" | "xy") & Id }', [{ a: "x", b: "xy" }], [{ a: "y" }, { b: "x" }, { b: "xz" }]],
  ["{} and object", "type T = { a?: {}; b?: object }", [{ a: "", b: [] }, { a: 0, b: {} }, { a: [] }], [{ a: null }, { b: "" }, { b: null }]],
  ["an empty interface", "interface T {}", [{}, note], ["", []]],
  ["undefined in an array", "type T = (1 | undefined)[]", [[1]], [[null]]],
  ["an interface that extends a tuple", "interface T extends Pair {}; type Pair = [Id, number?]", [["ab"], ["ab", 1]], [[], ["a"], ["ab", 1, 1], { 0: "ab" }]],
  ["a sized integer", "type T = { /** @format int64 */ a?: number; /** @format uint32 */ b?: number; /** @format int64 */ c?: string }", [{ a: -1, b: 0, c: "1" }], [{ a: 0.5 }, { b: -1 }, { c: 1 }]],
  ["a tag that a child restates", "interface T extends L { /** @maximum 1000 */ n: number }; interface L { /** @integer @minimum 0 @maximum 100 */ n: number; id: Id }", [{ n: 500, id: "ab" }], [{ n: 1001, id: "ab" }, { n: -1, id: "ab" }, { n: 0.5, id: "ab" }, { n: 1 }]],
  ["an array without some of its methods", 'type T = { [K in keyof [1, 2] as K extends "push" | number ? never : K]: [1, 2][K] }', [[1, 2]], [[1], [1, 1], [1, 2, 2]]],
  ["ArrayLike", "type T = ArrayLike<Id>", [["ab"]], [["a"], { length: 0 }]],
  ["keys that are symbols", "type T = { [KEY]: 1; a: Record<PropertyKey, 1> }; declare const KEY: unique symbol", [{ a: { b: 1 } }], [{ a: { b: 2 } }]],
  ["the library's plain types", "type T = { a?: String; b?: Object; c?: Intl.CollatorOptions }", [{ a: "", b: 1, c: { numeric: true } }], [{ a: {} }, { b: null }, { c: { numeric: 1 } }]],
  ["a class", "{}; class Base { id: Id } export class T extends Base { static s = 1; private p = new Date(); #q = 1; get g() { return 1 } n = 1; constructor(/** @minimum 1 */ public size: number, other: Gone) { super(gone) } }", [{ id: "ab", n: 2, size: 1 }], [{ id: "ab", size: 1 }, { id: "a", n: 2, size: 1 }, { id: "ab", n: 2, size: 0 }]],
  ["a recursive generic whose spelling grows", "type T = L<Id | null>; interface L<V> { v: V; next?: L<V | null> }", [{ v: "ab", next: { v: null, next: { v: "cd", next: { v: "ef" } } } }], [{ v: "ab", next: { v: null, next: { v: "cd", next: { v: "e" } } } }]],
  ["a type that counts by recursion", 'type T = Times<2>; type Times<N, A extends 1[] = []> = A["length"] extends N ? A : Times<N, [...A, 1]>', [[1, 1]], [[1]]],
  ["tags for items", "type T = { /** @maxItems 1 @items.pattern ^\\S+@\\S+$ */ a: string[] }", [{ a: ["a@b"] }], [{ a: ["ab"] }, { a: ["a@b", "a@b"] }]],
];

test.each(CONSTRUCTS)("reads %s", async (_name, text, good, bad) => {
  const exported = text.startsWith("{};") ? text : `export ${text}`;
  const { document, said } = await readSource(SHARED + exported);
  expect(said).toEqual([]);
  expect(accepted(document, "T", [...good, ...bad])).toEqual(good);
});

test("constants beside a plain string are that string", async () => {
  const { defs } = await readSource('export type T = "a" | "b" | string');
  expect(defs.T).toEqual({ type: "string" });
});

test("a doc comment gives the description and keywords", async () => {
  const { document, said } = await readSource(`/** About it all. @module */
    /**
     * Two lines,
     * with {@link Other} and \`@minimum\`.
     * @description And more.
     * @category Passed over
     * @format uri
     * @default "a:b"
     * @example "c:d"
     * @example Prose
     * @deprecated Use another.
     */
    export type T = string;`);
  expect(said).toEqual([]);
  expect(document.value.description).toBe("About it all.");
  expect(document.value.$defs).toEqual({
    T: {
      type: "string",
      description:
        "Two lines,\nwith {@link Other} and `@minimum`.\n\nAnd more.\n\nDeprecated: Use another.",
      format: "uri",
      default: "a:b",
      examples: ["c:d"],
      deprecated: true,
    },
  });
});

// prettier-ignore
test.each([
  ["Skips the @hidden ones.", "string", { description: "Skips the @hidden ones." }],
  ["Skips files with an\n * @ignore comment.", "string", { description: "Skips files with an\n@ignore comment." }],
  ["Ping @alice, at a.com/@bob.", "string", { description: "Ping @alice, at a.com/@bob." }],
  ["Uses the @default value of a field.", "string", { description: "Uses the @default value of a field." }],
  ["The size @minimum 0 @internal", "number", { description: "The size", minimum: 0 }],
  ["One.\n * @remarks Two @alice.", "string", { description: "One.\n\nTwo @alice." }],
  ["@pattern @example$", "string", { pattern: "@example$" }],
  ["@pattern ^hi @bob$ @minLength 1", "string", { pattern: "^hi @bob$", minLength: 1 }],
  ["@default false (nothing is deleted)", "boolean", { default: false }],
  ["@default 10 seconds", "number", { default: 10 }],
  ["@default 10 seconds", "string", { default: "10 seconds" }],
  ["@defaultValue `5`", "number", { default: 5 }],
  ["@format email - where to write", "string", { format: "email" }],
])("tells tags from prose in %j", async (comment, type, keywords) => {
  const { defs, said } = await readSource(`export interface T { /** ${comment} */ a: ${type} }`);
  expect([said, defs.T.properties.a]).toEqual([[], { type, ...keywords }]);
});

test("a description is the type's own, and not its helper's or its base's", async () => {
  const { defs } = await readSource(`
    /** Makes a list. @example [1] @minItems 1 */
    type List<V> = V[];
    export type Names = List<string>;
    export interface Base { /** Old. */ a: string }
    export interface Sub extends Base { /** New. */ a: string }`);
  expect(defs.Names).toEqual({
    type: "array",
    items: { type: "string" },
    minItems: 1,
  });
  expect(defs.Sub).toEqual({
    type: "object",
    properties: { a: { type: "string", description: "New." } },
    required: ["a"],
  });
});

describe("the definitions", () => {
  test("are the exported types, and those that they reach in any file", async () => {
    const { defs, files, cwd } = await readSource(
      `import type { Id as Theirs } from "./a.js";
       import type * as b from "@lib/b";
       export { Moved as Renamed } from "./a";
       export const VALUE = 1;
       /** @ignore */
       export interface Page<T> { items: T[] }
       /** @ignore */
       export type Handler = () => void;
       type Unused = 1;
       export type Id = [Theirs, b.Flag, import("./a.ts").Moved];`,
      {
        "a.ts": "export type Id = 1; export type Moved = 2; export type No = 3",
        "lib/b.d.ts": "export type Flag = boolean",
        "tsconfig.json": {
          compilerOptions: { paths: { "@lib/*": ["./lib/*"] } },
        },
      },
    );
    expect(Object.keys(defs).sort()).toEqual(["Flag", "Id", "Id2", "Renamed"]);
    expect(defs.Id.prefixItems).toEqual(["Id2", "Flag", "Renamed"].map(ref));
    for (const file of ["a.ts", "lib/b.d.ts", "tsconfig.json"]) {
      expect(files).toContain(join(cwd, file));
    }
  });

  test("are shared by the files of one manifest", async () => {
    const cwd = scratch({
      "extension.json": { name: "two", schema: ["a.ts", "b.ts", "c.json"] },
      "a.ts": 'import { B } from "./b.js"; export type A = B[]',
      "b.ts": "export type B = 1; export type Both = [B]",
      "c.json": { $defs: { C: { $ref: "./a.ts#/$defs/A" } } },
    });
    const { model } = await readModel({ cwd, inputs: ["."] });
    const names = model.modules[0].definitions.map(({ name }) => name);
    expect(names.sort()).toEqual(["A", "B", "Both", "C"]);
  });

  test("start with their namespace's name where several share one", async () => {
    const { defs, said } = await readSource(`
      export type Id = 0;
      export namespace Admin { export type Id = 1; export type Role = 2 }
      export declare namespace Shop.Cart { type Id = 3 }
      /** @ignore */
      export namespace Inner { export type When = Date }`);
    expect([said, Object.keys(defs)]).toEqual([
      [],
      ["Id", "AdminId", "Role", "ShopCartId"],
    ]);
  });

  test.each([
    "interface A {} declare namespace N { type B = 1 }",
    'declare module "m" { interface A {} type B = 1 }',
    "declare namespace N { interface A {} type B = 1 } export = N",
  ])("of the declaration file `%s` are all found", async (text) => {
    const { document } = await loadFiles({ "schema.d.ts": text });
    expect(Object.keys(document.value.$defs)).toEqual(["A", "B"]);
  });

  test("are refused if two `export *` give one name", async () => {
    const { said } = await readSource(
      'export * from "./a.js"; export * from "./b.js"',
      { "a.ts": "export type T = 1", "b.ts": "export type T = 2" },
    );
    expect(said).toEqual([expect.stringMatching(/error: .* named 'T'/)]);
  });

  test("include a generic type with defaults, to which its uses with those refer", async () => {
    const { defs } = await readSource(`
      /** @minLength 1 */
      type Id = string;
      export interface Box<V = string> { v: V }
      export type All<V = string> = [Box, Box<string>, Box<V>, Box<Id>];`);
    expect(defs.All.prefixItems).toEqual([
      ...["Box", "Box", "Box"].map(ref),
      { type: "object", properties: { v: ref("Id") }, required: ["v"] },
    ]);
  });
});

const levels = (write) =>
  Array.from({ length: 30 }, (_, level) => write(level + 1, level)).join("\n");

// prettier-ignore
test.each([
  ["generics", `type L0<V> = V; ${levels((n, m) => `interface L${n}<V> { left?: L${m}<V>; right?: L${m}<V> }`)} export type T = L30<Id>`],
  ["nested arguments", `type P<V> = { left?: V; right?: V }; export type T = ${"P<".repeat(30)}Id${">".repeat(30)}`],
  ["a recursive mapped type", `type L0 = Id; ${levels((n, m) => `interface L${n} { left: L${m}; right: L${m} }`)}
    type Deep<V> = V extends object ? { [K in keyof V]?: Deep<V[K]> } : V; export type T = Deep<L30>`],
])("a type that is used twice at each level of %s is written once", async (_name, text) => {
  const { document, said } = await readSource(SHARED + text);
  const nest = (leaf) => Array.from({ length: 30 }).reduce((inner, _, level) => ({ [level % 2 ? "left" : "right"]: inner }), leaf);
  expect(said).toEqual([]);
  expect(JSON.stringify(document.value).length).toBeLessThan(20_000);
  expect(accepted(document, "T", [nest("ab"), nest("a")])).toEqual([nest("ab")]);
});

test("a number reaches the model as it is written", async () => {
  const cwd = scratch({
    "schema.ts": `
      export type Shard = -9_007_199_254_740_993;
      export type Pair = 9007199254740992 | 9007199254740993;
      export enum Epoch { First = 9007199254740995 }
      const LAST = 9007199254740997;
      export type Last = typeof LAST;
      /** @maximum 9223372036854775807 */
      export type Size = number;`,
  });
  const { model } = await readModel({ cwd, inputs: ["schema.ts"] });
  expect(
    model.modules[0].definitions.map(({ schema }) => schema.exact),
  ).toEqual([
    { enum: ["-9007199254740993"] },
    { enum: ["9007199254740992", "9007199254740993"] },
    { enum: ["9007199254740995"] },
    { enum: ["9007199254740997"] },
    { maximum: "9223372036854775807" },
  ]);
});

test("`{}` and `object` are objects where the protocol sends only those", async () => {
  const cwd = scratch({
    "extension.json": {
      id: "com.example/a",
      schema: "schema.ts",
      settings: { server: "Settings" },
    },
    "schema.ts": `
      export type Settings = {};
      export interface PingRequest { method: "com.example/a.ping"; params: {} }
      export type PingResult = object;`,
  });
  const { model, warnings } = await readModel({ cwd, inputs: ["."] });
  expect(warnings).toEqual([]);
  for (const name of ["Settings", "PingParams", "PingResult"]) {
    const values = [{ resultType: "complete" }, "", []];
    expect(values.filter(createEvaluator(model, `a#${name}`))).toEqual([
      values[0],
    ]);
  }
});

// prettier-ignore
test.each([
  ["a: Date", "2:1: error: JSON cannot carry the type Date."],
  ["a: Map<string, 1>", "2:4: error: JSON cannot carry the type Map."],
  ["a: Uint8Array", "2:1: error: JSON cannot carry the type Uint8Array"],
  ["a: bigint | null", "2:1: error: JSON cannot carry the type bigint."],
  ["a: { b(): void }", "2:1: error: JSON cannot carry the type () => void."],
  ["a: Row }\ninterface Row extends Array<1> { size: 1", "3:34: error: JSON cannot carry a property of an array."],
  [`a: ${"{ b: ".repeat(64)}1${"}".repeat(64)}`, "2:316: error: This type is nested more than 64 levels deep"],
  ["a: [...1[], 2]", "2:1: error: JSON Schema cannot describe items that follow"],
  ["a: Missing | null", "2:4: error: The type of Missing is not known."],
  ["a: typeof MISSING", "2:11: error: The type of MISSING is not known."],
  ['a: Gone }\nimport { Gone } from "./gone.js"; {', '2:4: error: Gone comes from "./gone.js", which cannot be found.'],
  ['a: import("./gone.js").Gone', "2:24: error: The type of Gone is not known."],
  ['a: Pick<{ b: 1 }, "c">', "2:19: error: TypeScript says: Type '\"c\"' does not satisfy"],
  ['a: 1 }\nexport * from "./gone.js"; {', '3:15: error: "./gone.js" cannot be found.'],
  ["a: Loop }\ntype Loop = Loop | 1; {", "3:6: error: TypeScript says: Type alias 'Loop' circularly"],
  ["a: Grows<1> }\ninterface Grows<V> { v: Grows<[V]>", "3:22: error: This type keeps growing"],
  ["a: = 1", "2:4: error: TypeScript says: Type expected."],
  ["/** @minimum one */ a: number", "2:5: error: The value of @minimum is not JSON."],
  ["/** @minlength 1 */ a: string", "2:5: warning: @minlength has no effect. Did you mean @minLength?"],
  ["/** @minLength 1 */ a: string[]", "2:5: warning: @minLength has no effect, since"],
  ["// @minimum 1\na: number", "2:4: warning: @minimum has no effect here."],
  ["a: number; /** @minimum 1 */\nb: number", "2:16: warning: @minimum has no effect here."],
  ["a: `x${Id}` }\n/** @minLength 1 */ type Id = string; {", "2:4: warning: The doc tags of Id, such as @minLength, may be lost"],
  ["a: Partial<Box> }\n/** @minProperties 1 */ interface Box { b: 1", "2:4: warning: The doc tags of Box, such as @minProperties, may be lost"],
  ["/** @pattern /api/ */ a: string", "2:5: warning: The slashes around this pattern are read as a part of it."],
  ["/** @pattern /^a$/i */ a: string", '2:5: error: A pattern cannot have flags, and this one has "i".'],
  ["/** @pattern ^a$ only that */ a: string", '2:5: error: Text follows the "$" of this pattern'],
  ["/** @default the last one */ a: number", "2:5: warning: @default has no effect, since it gives no value"],
  ["/** @type int */ a: number", "2:5: warning: @type has no effect, since it names no JSON type."],
  ["/** @TJS-required */ a: number", "2:5: warning: @TJS-required has no effect."],
  ["a: C }\nclass C { @Min(1) b: number", "3:11: warning: Decorators are not read"],
  ["}\nexport interface Page<V> { v: V", "3:18: warning: Page is not a definition, since it is generic"],
  ["}\nexport class Store { get() {}", "3:14: warning: Store is not a definition, since it describes code"],
  ['}\nimport { Gone } from "./gone.js"; export { Gone }; {', "3:44: warning: Gone is not a definition, since it cannot be found."],
])("says at its place what is wrong with %j", async (member, message) => {
  const { said, document } = await readSource(`export interface T {\n${member}\n}`);
  expect(said).toEqual([expect.stringContaining(`schema.ts:${message}`)]);
  expect(document === undefined).toBe(message.includes("error:"));
});

test("a type in a package that cannot be worked out is not taken for any", async () => {
  const { said } = await readSource('export type T = import("theirs").Theirs', {
    "node_modules/theirs/index.d.ts": "export interface Theirs { a: Gone }",
  });
  expect(said).toEqual([
    expect.stringMatching(/index.d.ts:1:27: error: This rests on a type/),
  ]);
});

test("a generic alias that leads back to itself is reported", async () => {
  const { said } = await readSource(
    "export type T = Loop<1>; type Loop<V> = Loop<V> | 1",
  );
  expect(said).toContainEqual(
    expect.stringContaining("circularly references itself"),
  );
});

test("later stages point into the file that holds the error", async () => {
  const cwd = scratch({
    "schema.ts": 'export type { T } from "./t.js"',
    "t.ts": "export interface T {\n  /** @minLength -1 */\n  a: string;\n}",
  });
  const error = await readModel({ cwd, inputs: ["schema.ts"] }).catch((e) => e);
  expect(lines(error.diagnostics)).toEqual([
    expect.stringMatching(/^t\.ts:3:3: error: .*minLength/),
  ]);
});

test("the file is never run, and errors outside its types are ignored", async () => {
  const { defs, said, cwd } = await readSource(`
    import { writeFileSync } from "node:fs";
    writeFileSync(new URL("ran", import.meta.url), "");
    export type T = 1;`);
  expect([said, Object.keys(defs)]).toEqual([[], ["T"]]);
  expect(existsSync(join(cwd, "ran"))).toBe(false);
});

test.each([
  [
    "with a byte-order mark and CRLF",
    (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`,
  ],
  ["with CR", (text) => text.replaceAll("\n", "\r")],
])("a file saved %s reads the same", async (_name, save) => {
  const text =
    "/**\n * One\n * two\n * @pattern ^a$\n */\nexport type T = string";
  expect((await readSource(save(text))).defs).toEqual(
    (await readSource(text)).defs,
  );
});

test("a file's ending may be in capitals", async () => {
  const { document } = await loadFiles({ "SCHEMA.TS": "export type T = 1" });
  expect(Object.keys(document.value.$defs)).toEqual(["T"]);
});

test("a file with no exported type, and a reference to code, are refused", async () => {
  expect((await readSource("interface T {}")).said).toEqual([
    expect.stringContaining("schema.ts:1:1: error: The file exports no type."),
  ]);
  const { source, cwd } = await loadFiles({ "a.json": {}, "b.ts": "" });
  expect(source.open(new URL(`file://${cwd}/b.ts`).href)).toBe("broken");
});
