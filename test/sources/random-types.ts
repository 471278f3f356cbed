// Random TypeScript types, each with values of which some fit it and some do not.
import { createRandom, damage } from "../support/random-schemas.js";

// The compiler knows no doc tags. So `«written¦meant»` gives a tagged type as an
// author writes it, and as a type without tags that has the same values.
export const asWritten = (text) => text.replace(/«(.*?)¦.*?»/g, "$1");
export const asMeant = (text) => text.replace(/«.*?¦(.*?)»/g, "$1");

/** What the random types build on. It has one line. */
export const PRELUDE = [
  "«/** @pattern ^a */ type Word = string¦type Word = `a${string}`»",
  "«/** @pattern b$ */ type Ending = string¦type Ending = `${string}b`»",
  "«/** @integer @minimum 1 @maximum 2 */ type Small = number¦type Small = 1 | 2»",
  "«/** @minItems 1 */ type Some<T> = T[]¦type Some<T> = [T, ...T[]]»",
  "enum Level { Low = 1, High = 3 }",
  "type Maybe<T> = T | null",
  "interface Box<T> { a: T }",
  "interface Tree<T> { a: T; b?: Tree<T>[] }",
  'type Either<A, B> = { kind: "one"; a: A } | { kind: "two"; b: B }',
  "type Both<A, B> = A & B",
  "type Flat<T> = { [K in keyof T]: T[K] }",
  "type Nullable<T> = { [K in keyof T]: T[K] | null }",
  "type Errors<T> = { [K in keyof T]?: string }",
  "type Loose<T> = { [K in keyof T]?: T[K] extends object ? Loose<T[K]> : T[K] }",
  'type Without<T> = { [K in keyof T as K extends "b" ? never : K]: T[K] }',
  'type Renamed<T> = { [K in keyof T as K extends "a" ? "x-1" : K]: T[K] }',
  "type Item<T> = T extends readonly (infer U)[] ? U : T",
  "type Listed<T> = T extends string ? T[] : T",
].join("; ");

/** The keys of the types. Values have `x-1` too. */
export const KEYS = ["a", "b", "c", "kind"];
// prettier-ignore
const STRINGS = ["", "a", "b", "ab", "a-b", "AB", "Ab", "é", "ß", "1", "-1.5", "1e3", "0x1f", " 1", "a1", "x-1"];
const NUMBERS = [-1, 0, 0.5, 1, 2, 3];

/** Each case is one line of declarations, of which the export `name` is the type to test. */
export function randomTypes(seed, count, valuesEach) {
  const random = createRandom(seed);
  const { pick, times, some, oneIn } = random;
  let declarations = [];
  let names = 0;

  const type = (text, sample, keys) => ({ text, sample, keys });
  const among = (text, values) => type(text, () => pick(values));
  const literal = (value) => among(JSON.stringify(value), [value]);
  const either = (...types) => pick(types).sample();
  const list = (item) => times(0, 2, item.sample);
  const declare = (write) => {
    const name = `N${names++}`;
    declarations.push(write(name));
    return name;
  };
  /** Chooses a maker, and sometimes gives its type a name. */
  const choose = (makers) => {
    const made = pick(makers)();
    if (!oneIn(5)) return made;
    const text = declare((name) => `type ${name} = ${made.text}`);
    return { ...made, text };
  };
  const wrap = (generic, inner, sample = inner.sample) =>
    type(`${generic}<${inner.text}>`, sample, inner.keys);
  const mapValues = (object, change) =>
    Object.fromEntries(
      Object.entries(object).map(([key, value]) => [key, change(value)]),
    );

  // prettier-ignore
  const TEXTS = [
    "string", "Word", "Ending", "`a${string}`", "`${string}b`", "`${string}-${string}`", "`${number}`", "`a${bigint}`",
    "Uppercase<string>", "Lowercase<string>", "Capitalize<string>", "Uncapitalize<string>", "Capitalize<Lowercase<string>>",
    "Uppercase<`a${string}`>",
  ];
  const text = () =>
    oneIn(4) ? literal(pick(STRINGS)) : among(pick(TEXTS), STRINGS);
  const scalar = () =>
    choose([
      text,
      () => among(pick(["Word", "string"]), STRINGS),
      () => among(pick(["number", "Small", "Level", "Level.Low"]), NUMBERS),
      () => literal(pick([...NUMBERS, true, false, null])),
      () => among("boolean", [true, false]),
      () => among(`(${pick(TEXTS)} & ${pick(TEXTS)})`, STRINGS),
      () => among(`Both<${pick(TEXTS)}, ${pick(TEXTS)}>`, STRINGS),
    ]);

  function field(key, depth) {
    const mark = oneIn(3) ? "?" : "";
    const tagged = `«/** @pattern ^a */ ${key}${mark}: string¦${key}${mark}: \`a\${string}\`»`;
    const value = oneIn(6) ? undefined : any(depth - 1);
    return {
      key,
      text: value ? `${key}${mark}: ${value.text}` : tagged,
      entries: () =>
        mark && oneIn(2) ? [] : [[key, value ? value.sample() : pick(STRINGS)]],
    };
  }

  function fields(depth, keys = some(KEYS, 1, 3)) {
    const all = keys.map((key) => field(key, depth));
    const sample = () => Object.fromEntries(all.flatMap((f) => f.entries()));
    return type(`{ ${all.map((f) => f.text).join("; ")} }`, sample, keys);
  }

  /** An object with other keys. Where they clash, the compiler lets a scalar pass for an object whose keys are optional. */
  function beside({ keys }) {
    const free = KEYS.filter((key) => !keys.includes(key));
    return fields(1, free.length > 0 ? some(free, 1, 2) : [`e${names++}`]);
  }

  /** An object type that is no union. `keys` are some of its keys. */
  function object(depth) {
    if (depth <= 0) return fields(0);
    const inner = () => object(depth - 1);
    const member = () => any(depth - 1);
    const joined = (text, a, b) =>
      type(text, () => ({ ...a.sample(), ...b.sample() }), [
        ...new Set([...a.keys, ...b.keys]),
      ]);
    const keyed = (text, value, keys) =>
      type(
        text,
        () => Object.fromEntries(keys.map((key) => [key, value.sample()])),
        keys,
      );
    return choose([
      () => fields(depth),
      () => fields(depth),
      (own = fields(depth), kind = pick(["interface", "class"])) => ({
        ...own,
        text: declare((name) => `${kind} ${name} ${own.text}`),
      }),
      (own = fields(depth)) => ({
        ...own,
        text: `${declare((name) => `namespace ${name} { export interface Inner ${own.text} }`)}.Inner`,
      }),
      (base = inner()) => {
        const own = fields(depth, [pick(KEYS)]);
        const parent = declare((name) => `type ${name} = ${base.text}`);
        const write = (name) =>
          `interface ${name} extends ${oneIn(2) ? parent : `Omit<${parent}, "${own.keys[0]}">`} ${own.text}`;
        return joined(declare(write), base, own);
      },
      (a = inner(), b = beside(a)) => joined(`(${a.text} & ${b.text})`, a, b),
      (a = among(pick(TEXTS), STRINGS)) =>
        keyed(`({ a: ${a.text} } & { a: ${pick(TEXTS)} })`, a, ["a"]),
      (a = member()) => keyed(`Box<${a.text}>`, a, ["a"]),
      (a = member()) => {
        const write = (name) =>
          `export interface ${name}<T = ${a.text}> { c: T }`;
        const [name, b] = [declare(write), member()];
        return oneIn(2)
          ? keyed(name, a, ["c"])
          : keyed(`${name}<${b.text}>`, b, ["c"]);
      },
      (a = member()) =>
        type(
          `Tree<${a.text}>`,
          () => ({ a: a.sample(), b: times(0, 1, () => ({ a: a.sample() })) }),
          ["a", "b"],
        ),
      (a = member()) => keyed(`Record<"a" | "c", ${a.text}>`, a, ["a", "c"]),
      () =>
        wrap(
          pick(["Partial", "Required", "Readonly", "Flat", "Nullable"]),
          inner(),
        ),
      () => wrap("Loose", inner()),
      (a = inner()) =>
        wrap("Errors", a, () => mapValues(a.sample(), () => pick(STRINGS))),
      (a = inner(), key = pick(a.keys)) =>
        type(`Pick<${a.text}, "${key}">`, a.sample, [key]),
      (a = fields(depth, ["b", "c"])) =>
        type(pick([`Omit<${a.text}, "b">`, `Without<${a.text}>`]), a.sample, [
          "c",
        ]),
    ]);
  }

  function array(depth) {
    const [a, b] = [any(depth - 1), any(depth - 1)];
    const of = (text) => type(text, () => list(a));
    const pair = (text) =>
      type(text, () => [a.sample(), ...list(b)].slice(oneIn(8) ? 1 : 0));
    return choose([
      () => of(`(${a.text})[]`),
      () => of(`${pick(["Array", "ReadonlyArray", "Some"])}<${a.text}>`),
      () => of(`Readonly<(${a.text})[]>`),
      () =>
        of(declare((name) => `interface ${name} extends Array<${a.text}> {}`)),
      (c = scalar()) =>
        type(`((${c.text})[] & (${scalar().text})[])`, () => list(c)),
      () => of(`((${a.text})[] & { ${pick([`0: ${a.text}`, "length: 2"])} })`),
      () => pair(`[${a.text}, ${b.text}]`),
      () => pair(`[first: ${a.text}, second?: ${b.text}]`),
      () => pair(`(readonly [${a.text}, ...(${b.text})[]])`),
      () => pair(`[${a.text}, ...[${b.text}, ${b.text}]]`),
    ]);
  }

  function any(depth) {
    if (depth <= 0) return scalar();
    const member = () => any(depth - 1);
    const union = (a = member(), b = member()) =>
      type(`(${a.text} | ${b.text})`, () => either(a, b));
    const map = (text, key, value) =>
      type(text, () => (oneIn(4) ? {} : { [key]: value.sample() }));
    const item = (value) => (Array.isArray(value) ? (value[0] ?? 1) : value);
    return choose([
      scalar,
      () => among(pick(["unknown", "{}", "object"]), [null, 1, "a", [], {}]),
      () => object(depth),
      () => object(depth),
      () => array(depth),
      union,
      union,
      () => wrap(pick(["Maybe", "NonNullable"]), union()),
      (a = union(), kind = pick(["string", "number", "null", "object"])) =>
        type(`${pick(["Exclude", "Extract"])}<${a.text}, ${kind}>`, a.sample),
      (a = member(), b = member()) =>
        type(`Either<${a.text}, ${b.text}>`, () =>
          oneIn(2)
            ? { kind: "one", a: a.sample() }
            : { kind: "two", b: b.sample() },
        ),
      (a = object(depth - 1), b = beside(a), c = beside(a)) =>
        type(
          pick([
            `(${a.text} & (${b.text} | ${c.text}))`,
            `Both<${a.text}, ${b.text} | ${c.text}>`,
          ]),
          () => ({
            ...a.sample(),
            ...either(b, c),
          }),
        ),
      (a = member()) => map(`Record<string, ${a.text}>`, "a", a),
      (a = member()) => map(`{ [key: \`x-\${string}\`]: ${a.text} }`, "x-1", a),
      (a = object(depth), key = pick(a.keys)) =>
        type(`Required<${a.text}>["${key}"]`, () => a.sample()[key] ?? "a"),
      (a = array(depth)) =>
        type(`Exclude<${a.text}[number], undefined>`, () => item(a.sample())),
      (a = member()) => type(`Item<(${a.text})[]>`, a.sample),
      // The compiler sees `Word | "b"` as one string, and its stand-in as two.
      (a = union(among(pick(TEXTS), STRINGS), object(depth - 1))) =>
        wrap("Listed", a, () => (oneIn(2) ? list(a) : a.sample())),
      (a = fields(depth, ["a", "b"])) =>
        wrap("Renamed", a, ({ a: value = 1, ...rest } = a.sample()) => ({
          ...rest,
          "x-1": value,
        })),
      () => among(`(keyof ${fields(1).text})`, KEYS),
    ]);
  }

  return Array.from({ length: count }, (_, index) => {
    declarations = [];
    const root = any(1 + (index % 3));
    const name = `T${index}`;
    const values = Array.from({ length: valuesEach }, () =>
      oneIn(3) ? damage(root.sample(), random) : root.sample(),
    );
    const line = [...declarations, `export type ${name} = ${root.text};`];
    return { name, line: line.join("; "), values };
  });
}
