// The reader of TypeScript, held to the compiler. `SEEDS=200` tries more than the suite does.
import { join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { readModel } from "../../generator/commands/read-model.js";
import { scratch } from "../support/folders.js";
import { createRandom } from "../support/random-schemas.js";
import { accepts, build } from "../validators/build.js";
import {
  asMeant,
  asWritten,
  KEYS,
  PRELUDE,
  randomTypes,
} from "./random-types.js";
import { readSource } from "./reading.js";

const seeds = Array.from(
  { length: Number(process.env.SEEDS ?? 2) },
  (_, index) => index + 1,
);

/** The type that has only this value. It lists the `absent` keys as optional. */
function writeType(value, absent = []) {
  const inner = (member) => writeType(member, absent);
  if (Array.isArray(value)) return `[${value.map(inner)}]`;
  if (typeof value !== "object" || !value) return JSON.stringify(value);
  const members = [...new Set([...Object.keys(value), ...absent])].map((key) =>
    Object.hasOwn(value, key)
      ? `"${key}": ${inner(value[key])}`
      : `"${key}"?: never`,
  );
  return `{ ${members.join("; ")} }`;
}

/**
 * The cases that compile, each with the compiler's verdict on its values. The compiler
 * takes an object that shares no key with a type for a slip, though it has all that the
 * type asks for. So a value that passes only once it lists its absent keys gets no verdict.
 */
function askCompiler(cases) {
  const rows = cases.map(
    ({ name, line, values }) =>
      `${asMeant(line)} export type ${name}Values = [${writeType(values)}, ${writeType(values, [...KEYS, "x-1"])}];`,
  );
  const cwd = scratch({
    "meant.ts": [asMeant(PRELUDE), ...rows].join("\n"),
    "written.ts": writeSource(cases),
  });
  const files = ["meant.ts", "written.ts"].map((file) => join(cwd, file));
  const program = ts.createProgram(files, {
    strict: true,
    strictPropertyInitialization: false,
    exactOptionalPropertyTypes: true,
    lib: ["lib.es5.d.ts"],
    types: [],
  });
  const [meant, written] = files.map((file) => program.getSourceFile(file));
  const broken = [meant, written]
    .flatMap((file) => ts.getPreEmitDiagnostics(program, file))
    .map(({ file, start }) => file.getLineAndCharacterOfPosition(start).line);
  const checker = program.getTypeChecker();
  const { exports } = checker.getSymbolAtLocation(meant);
  const declared = (name) => checker.getDeclaredTypeOfSymbol(exports.get(name));
  return cases
    .filter((_, index) => !broken.includes(index + 1))
    .map((each) => {
      const fits = (value) =>
        checker.isTypeAssignableTo(value, declared(each.name));
      const [plain, listed] = checker
        .getTypeArguments(declared(`${each.name}Values`))
        .map((values) => checker.getTypeArguments(values).map(fits));
      const verdicts = plain.map(
        (verdict, index) => verdict || (listed[index] ? undefined : false),
      );
      return { ...each, verdicts };
    });
}

function writeSource(cases) {
  return asWritten([PRELUDE, ...cases.map(({ line }) => line)].join("\n"));
}

test.each(seeds)(
  "a validator accepts the values that the compiler assigns to its type (seed %i)",
  async (seed) => {
    const cases = askCompiler(randomTypes(seed, 150, 12));
    const cwd = scratch({ "schema.ts": writeSource(cases) });
    const { model, warnings } = await readModel({ cwd, inputs: ["schema.ts"] });
    const [validators] = (await build([model])).outputs;

    // Where a warning says that tags are lost, the validator may accept more, but never less.
    const warned = new Set(
      warnings
        .filter(({ message }) => message.includes("may be lost"))
        .map(({ at }) => cases[at.line - 2]),
    );
    const disagreements = cases.flatMap((each) => {
      const { name, line, values, verdicts } = each;
      const index = values.findIndex((value, index) =>
        accepts(validators[`${name}Schema`], value)
          ? verdicts[index] === false && !warned.has(each)
          : verdicts[index],
      );
      const verdict = verdicts[index] ? "accepts" : "rejects";
      return index === -1
        ? []
        : `The compiler ${verdict} ${JSON.stringify(values[index])} for ${asWritten(line)}`;
    });
    expect(disagreements).toEqual([]);

    const count = (wanted) =>
      cases.flatMap(({ verdicts }) => verdicts.filter((one) => one === wanted));
    expect(cases.length).toBeGreaterThan(120);
    expect(warned.size).toBeLessThan(cases.length / 6);
    expect(count(true).length).toBeGreaterThan(400);
    expect(count(false).length).toBeGreaterThan(400);
  },
);

/** The ways to declare a type, and then to declare what is plainly none. */
const TYPES = [
  (name) => `interface ${name} { a: 1 }`,
  (name) => `type ${name} = string`,
  (name) => `enum ${name} { A }`,
  (name) => `const enum ${name} { A = "a" }`,
  (name) => `class ${name} { a = 1 }`,
  (name) => `abstract class ${name} { abstract a: 1 }`,
  (name) => `class ${name} { run() {} }`,
  (name) => `class ${name} extends Error {}`,
  (name) => `interface ${name} { run(): void }`,
  (name) => `type ${name} = () => void`,
  (name) => `type ${name} = never`,
  (name) => `interface ${name}<T> { a: T }`,
  (name) => `interface ${name}<T = 1> { a: T }`,
  (name) => `type ${name}<T, U = 1> = [T, U]`,
  (name) => `type ${name}<T = 1, U = T> = T | U[]`,
  (name) => `class ${name}<T = 1> { a?: T }`,
];
const VALUES = [
  (name) => `const ${name} = 1`,
  (name) => `function ${name}() {}`,
];

test.each(seeds)(
  "every exported type is a definition or is named in a warning (seed %i)",
  async (seed) => {
    const { pick, oneIn } = createRandom(seed);
    const files = {};
    const expected = [];
    let count = 0;
    const inFile = (text) => {
      const file = `file${count++}`;
      files[`${file}.ts`] = text;
      return `"./${file}.js"`;
    };
    function writeExport(depth, isTop) {
      const name = `Name${count++}x`;
      const direct = () => {
        if (oneIn(8)) return `export ${pick(VALUES)(name)};`;
        expected.push(name);
        return `export ${pick(TYPES)(name)};`;
      };
      const renamed = (write) => {
        expected.push(name);
        return write(pick(TYPES)(`Local${count}`), `Local${count++}`);
      };
      const inner = (top) => writeExport(depth - 1, top);
      const anywhere = [
        direct,
        () => `export namespace ${name} { ${inner(false)} ${inner(false)} }`,
        () => `export namespace ${name}.Deeper { ${inner(false)} }`,
      ];
      const atTop = [
        () => `export * from ${inFile(inner(true))};`,
        () => `export type * from ${inFile(inner(true))};`,
        () => `export * as ${name} from ${inFile(inner(true))};`,
        () => renamed((text, own) => `${text}; export { ${own} as ${name} };`),
        () =>
          renamed(
            (text, own) =>
              `export type { ${own} as ${name} } from ${inFile(`export ${text}`)};`,
          ),
        () =>
          renamed(
            (text, own) =>
              `export { default as ${name} } from ${inFile(`${text}; export default ${own};`)};`,
          ),
      ];
      return pick(
        depth === 0 ? [direct] : [...anywhere, ...(isTop ? atTop : [])],
      )();
    }
    const text = Array.from({ length: 80 }, () => writeExport(2, true));
    const { defs, said } = await readSource(text.join("\n"), files);

    const isWarned = (name) =>
      said.some((line) => line.includes("warning") && line.includes(name));
    expect(said.filter((line) => line.includes("error"))).toEqual([]);
    expect(expected.filter((name) => name in defs === isWarned(name))).toEqual(
      [],
    );
    expect(
      Object.keys(defs).filter((name) => !expected.includes(name)),
    ).toEqual([]);
  },
);
