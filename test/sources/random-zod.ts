// Random Zod schemas as source text, each with a maker of values that often fit it.
import { createRandom, damage } from "../support/random-schemas.js";

const KEYS = ["a", "b", "kind", "x-1", "1", "01", "1.5"];
const STRINGS = [
  ...["", "a", "A", "ab", "abc", "aB", "b", "x-1", "1", "a.b", " a"],
  ...["a\nb", "b\na", "😀", "😀😀", "a😀", "K", "ſ", "é", "É"],
];
const NUMBERS = [-2, -1, 0, 0.5, 1, 1.5, 2, 3, 4, 6, 2 ** 31, 2 ** 32];
const LITERALS = ["a", "b", "x-1", 1, 1.5, true, null];
const SCALARS = [...STRINGS, ...NUMBERS, true, false, null];

const LENGTHS = ["min(1)", "min(2)", "max(2)", "max(3)", "length(2)"];
const STRING_CHECKS = [
  ...LENGTHS,
  ...['startsWith("a")', 'endsWith(".b")', 'includes("b")', "lowercase()"],
  ...['includes("b", { position: 1 })', "uppercase()"],
];
const NUMBER_CHECKS = [
  ...["int()", "min(0)", "min(2)", "gt(1)", "max(3)", "lt(3)", "max(Infinity)"],
  ...["multipleOf(2)", "multipleOf(-3)", "positive()", "nonpositive()"],
];
const ATOMS = ["a", "b", "k", "É", ".", "[a-c]", "[^a]", "\\w", "\\W", "\\S"];
const FLAGS = ["", "", "u", "i", "iu", "s", "m", "y", "g", "imsu"];

/** What the validators cannot run. Each must give a warning. */
const LOSSY = [
  "refine((value) => JSON.stringify(value)?.length % 2 === 0)",
  "transform(String).pipe(z.string().max(3))",
  "catch(1)",
];

export function randomZodCases(seed: number, count: number) {
  const random = createRandom(seed);
  const { below, pick, times, some, oneIn } = random;
  const json = JSON.stringify;
  const scalar = (code, pool) => ({ code, sample: () => pick(pool) });
  const calls = (checks) => checks.map((check) => `.${check}`).join("");
  const codes = (schemas) => schemas.map(({ code }) => code).join(", ");
  /** The statements that the schema at hand needs before it, and the variables that they make. */
  let statements;
  let variables;
  let serial = 0;

  function expression() {
    const terms = times(
      1,
      3,
      () => pick(ATOMS) + pick(["", "", "*", "+", "?"]),
    );
    return `/${pick(["", "^"])}${terms.join("")}${pick(["", "$"])}/${pick(FLAGS)}`;
  }

  function string() {
    const checks = times(0, 2, () =>
      oneIn(3) ? `regex(${expression()})` : pick(STRING_CHECKS),
    );
    return scalar(`z.string()${calls(checks)}`, STRINGS);
  }

  function number() {
    const start = pick(["number", "number", "int", "int32", "uint32"]);
    return scalar(`z.${start}()${calls(some(NUMBER_CHECKS, 0, 2))}`, NUMBERS);
  }

  function listed(maker, pool) {
    const values = some(pool, 1, 3);
    return scalar(`z.${maker}(${json(values)})`, values);
  }

  const leaves = [
    string,
    string,
    number,
    () => listed("literal", LITERALS),
    () => listed("enum", KEYS),
    () => scalar(`z.${pick(["boolean", "null"])}()`, [true, null]),
    () => scalar(`z.${pick(["any", "unknown", "never", "json"])}()`, SCALARS),
    () => scalar('z.templateLiteral([z.enum(["a", "x-"]), z.int()])', STRINGS),
    () => scalar(`${string().code}.pipe(${string().code})`, STRINGS),
  ];

  function object(depth, tag?) {
    const fields = some(KEYS.slice(0, 4), 0, 3)
      .filter((key) => !tag || key !== "kind")
      .map((key) => [key, schema(depth - 1)]);
    if (tag) fields.push(["kind", tag]);
    const shape = fields.map(([key, { code }]) => `${json(key)}: ${code}`);
    const maker = pick(["object", "object", "strictObject", "looseObject"]);
    const others = oneIn(8) ? `.catchall(${schema(0).code})` : "";
    const change = !tag && oneIn(8) ? pick([".partial()", ".required()"]) : "";
    return {
      code: `z.${maker}({ ${shape.join(", ")} })${others}${change}`,
      sample: () =>
        Object.fromEntries(
          fields
            .filter(() => !oneIn(6))
            .map(([key, field]) => [key, field.sample()]),
        ),
    };
  }

  function record(depth) {
    const keys = some(KEYS, 1, 2);
    const key = pick([
      () => scalar(`z.enum(${json(keys)})`, keys),
      () => scalar(`z.enum(${json(keys)})`, keys),
      () => scalar('z.literal(["a", 1])', ["a", "1"]),
      () => scalar(string().code, [...KEYS, ...STRINGS]),
      () => scalar(pick(["z.number()", "z.int()", "z.string()"]), KEYS),
      () => scalar('z.union([z.literal("a"), z.int()])', KEYS),
    ])();
    const value = schema(depth - 1);
    const maker = pick(["record", "record", "partialRecord", "looseRecord"]);
    return {
      code: `z.${maker}(${key.code}, ${value.code})`,
      sample: () =>
        Object.fromEntries(times(0, 4, () => [key.sample(), value.sample()])),
    };
  }

  function tagged(depth) {
    const options = some(LITERALS, 1, 3).map((value) => {
      const absence = oneIn(4) ? pick([".optional()", ".default('a')"]) : "";
      return object(
        depth,
        scalar(`z.literal(${json(value)})${absence}`, [value]),
      );
    });
    const more = oneIn(6) ? ", { unionFallback: true }" : "";
    return {
      code: `z.discriminatedUnion("kind", [${codes(options)}]${more})`,
      sample: () => pick(options).sample(),
    };
  }

  function union(depth) {
    const options = times(1, 3, () => schema(depth - 1));
    const absent = oneIn(8) ? ", z.undefined()" : "";
    return {
      code: `z.${pick(["union", "union", "xor"])}([${codes(options)}${absent}])`,
      sample: () => pick(options).sample(),
    };
  }

  function intersection(depth) {
    const makers = [object, object, record, tagged, intersection, schema];
    const [left, right] = times(2, 2, () =>
      decorate(depth > 0 ? pick(makers)(depth - 1) : object(0)),
    );
    return {
      code: `z.intersection(${left.code}, ${right.code})`,
      sample() {
        const both = [left.sample(), right.sample()];
        const isObject = (one) => one?.constructor === Object;
        return both.every(isObject) ? Object.assign({}, ...both) : pick(both);
      },
    };
  }

  function array(depth) {
    const item = schema(depth - 1);
    return {
      code: `z.array(${item.code})${calls(some(LENGTHS, 0, 1))}`,
      sample: () => times(0, 3, item.sample),
    };
  }

  function tuple(depth) {
    const items = times(0, 3, () => schema(depth - 1));
    const rest = oneIn(3) ? [schema(0)] : [];
    const bound = oneIn(6) ? `.check(z.${pick(["min", "max"])}Length(2))` : "";
    return {
      code: `z.tuple([${codes(items)}], ${codes(rest)})${bound}`,
      sample: () =>
        [...items, ...rest]
          .slice(0, oneIn(2) ? below(4) : undefined)
          .map((item) => item.sample()),
    };
  }

  function recursive(depth) {
    const name = `tree${serial++}`;
    const item = schema(depth - 1);
    const body = (self) => `item, get b() { return z.array(${self}) }`;
    const isFactory = oneIn(2);
    statements.push(
      isFactory
        ? `const ${name} = (item) => z.lazy(() => z.object({ ${body(`${name}(item)`)} }));`
        : `const ${name} = z.object({ ${body(name).replace("item", () => `item: ${item.code}`)} });`,
    );
    const sample = (level = 2) => ({
      item: item.sample(),
      b: times(0, level, () => sample(level - 1)),
    });
    const code = isFactory ? `${name}(${item.code})` : name;
    return { code, sample: () => sample() };
  }

  function decorate(inner) {
    let { code } = inner;
    if (oneIn(5)) {
      const name = `shared${serial++}`;
      statements.push(`const ${name} = ${code};`);
      variables.push({ ...inner, code: (code = name) });
    }
    const wrappers = [
      ...["optional()", "optional()", "nullable()", "nullish()", "readonly()"],
      ...["nonoptional()", 'describe("Text.")', "brand()"],
      `default(${json(inner.sample())})`,
      `prefault(${json(inner.sample())})`,
    ];
    if (oneIn(2)) code += calls(times(1, 2, () => pick(wrappers)));
    if (oneIn(80)) code += calls([pick(LOSSY)]);
    return { ...inner, code: oneIn(20) ? `z.lazy(() => ${code})` : code };
  }

  function schema(depth) {
    if (variables.length > 0 && oneIn(5)) return decorate(pick(variables));
    const makers = [object, object, record, tagged, union, intersection];
    const isLeaf = depth <= 0 || oneIn(6);
    const make = pick(isLeaf ? leaves : [...makers, array, tuple, recursive]);
    return decorate(make(depth));
  }

  return Array.from({ length: count }, () => {
    [statements, variables] = [[], []];
    const { code, sample } = schema(1 + below(3));
    const values = times(60, 60, () =>
      oneIn(3) ? damage(sample(), random) : sample(),
    );
    return { before: statements.join(" "), code, values };
  });
}
