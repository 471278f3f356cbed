import { readdirSync, readFileSync } from "node:fs";
import { join, parse } from "node:path";
import { pathToFileURL } from "node:url";
import ts from "typescript";
import yargs from "yargs";

// Reads what a checkout offers its users. `record.ts` runs this on the release, and the test on the work tree.

/** Lists of names, each under a heading such as "flags of lint". */
export type Offer = Record<string, string[]>;

const INPUTS = [
  "./schemas/notes",
  "tasks:postgres",
  "ui",
  "skills",
  "server-card",
  "oauth-client-credentials",
  "enterprise-managed-authorization",
];

export function importFrom(checkout: string, path: string) {
  return import(pathToFileURL(join(checkout, path)).href);
}

export async function listFlags(checkout: string) {
  const offer: Offer = {};
  const folder = "generator/cli/commands";
  for (const file of readdirSync(join(checkout, folder))) {
    const command = (await importFrom(checkout, join(folder, file))).default;
    const options = command.builder(yargs()).getOptions();
    offer[`flags of ${parse(file).name}`] = Object.keys(options.key).flatMap(
      (flag) => [
        flag,
        ...["boolean", "array"]
          .filter((kind) => options[kind].includes(flag))
          .map((kind) => `${flag}:${kind}`),
        ...(options.choices[flag] ?? []).map((choice) => `${flag}=${choice}`),
      ],
    );
  }
  return offer;
}

/** The keys and the listed values of the files that users write. */
export function listFileKeys(checkout: string): Offer {
  const listKeys = (name: string) => {
    const file = join(checkout, `schemas/${name}.schema.json`);
    const root = JSON.parse(readFileSync(file, "utf8"));
    const follow = (pointer) =>
      pointer
        .split("/")
        .slice(1)
        .reduce((schema, key) => schema[key], root);
    const walk = (schema, path) => {
      if (typeof schema !== "object") return [];
      const { properties = {}, patternProperties = {} } = schema;
      const samePlace = [
        schema.$ref && follow(schema.$ref),
        schema.then,
        schema.else,
        ...[schema.allOf, schema.anyOf, schema.oneOf].flat(),
      ];
      return [
        ...(path ? [path] : []),
        ...(schema.enum ?? []).map((value) => `${path}=${value}`),
        ...samePlace.flatMap((each) => walk(each, path)),
        ...[schema.items, schema.additionalProperties].flatMap((each) =>
          walk(each, `${path}/*`),
        ),
        ...Object.entries({ ...properties, ...patternProperties }).flatMap(
          ([key, each]) => walk(each, `${path}/${key}`),
        ),
      ];
    };
    return [...new Set(walk(root, ""))];
  };
  return Object.fromEntries(
    ["config", "extension", "accepted"].map((name) => [
      `keys of ${name}.schema.json`,
      listKeys(name),
    ]),
  );
}

/** The exports of each file, with `type:` before those that are types. Packages are not read. */
function listExports(folder: string, paths: string[], heading: string): Offer {
  const options = { noLib: true, types: [], module: ts.ModuleKind.Preserve };
  const host = ts.createCompilerHost(options);
  host.fileExists = (path) =>
    !path.includes("/node_modules/") && ts.sys.fileExists(path);
  const files = paths.map((path) => join(folder, path));
  const program = ts.createProgram(files, options, host);
  const checker = program.getTypeChecker();
  const listNames = (symbol) => {
    const { flags } =
      symbol.flags & ts.SymbolFlags.Alias
        ? checker.getAliasedSymbol(symbol)
        : symbol;
    const isValue =
      flags & ts.SymbolFlags.Value &&
      !symbol.declarations.some(ts.isTypeOnlyImportOrExportDeclaration);
    return [
      ...(isValue ? [symbol.name] : []),
      ...(!isValue || flags & ts.SymbolFlags.Type
        ? [`type:${symbol.name}`]
        : []),
    ];
  };
  return Object.fromEntries(
    paths.map((path, index) => {
      const file = program.getSourceFile(files[index]);
      const module = checker.getSymbolAtLocation(file);
      const symbols = module ? checker.getExportsOfModule(module) : [];
      return [`${heading} ${path}`, symbols.flatMap(listNames).sort()];
    }),
  );
}

export function listLibraryExports(checkout: string) {
  return listExports(join(checkout, "generator"), ["index.ts"], "library");
}

/** Generates every built-in and the notes extension into `out`. */
export async function listOutputExports(
  checkout: string,
  target: string,
  out: string,
) {
  const { generate } = await importFrom(checkout, "generator/index.ts");
  await generate({ cwd: checkout, inputs: INPUTS, out, target, format: false });
  const paths = readdirSync(out, { recursive: true, encoding: "utf8" });
  const code = paths.filter((path) => path.endsWith(".ts")).sort();
  return listExports(out, code, target);
}

/** Each path in a JSON value, with the type that is found there. Sample values and the names in a schema are data, and are left out. */
export function listJsonKeys(json: unknown) {
  const data = /\/(value|default|enum|examples|properties|dependent\w+)$/;
  const walk = (value, path) => {
    if (data.test(path)) return [path];
    if (Array.isArray(value)) {
      return [`${path}:array`, ...value.flatMap((v) => walk(v, `${path}/*`))];
    }
    if (value === null) return [`${path}:null`];
    if (typeof value !== "object") return [`${path}:${typeof value}`];
    return Object.entries(value).flatMap(([key, each]) =>
      walk(each, `${path}/${key}`),
    );
  };
  return [...new Set(walk(JSON.parse(JSON.stringify(json)), ""))].sort();
}

export async function listModelKeys(checkout: string) {
  const { inspect } = await importFrom(checkout, "generator/index.ts");
  const { model } = await inspect({ cwd: checkout, inputs: INPUTS });
  return { "keys of inspect --json": listJsonKeys(model) };
}

/** The commands that print JSON, to be run in the fixtures' folder. `server` is Node's arguments for the notes server. */
export function listJsonCommands(checkout: string, server: string[]) {
  const notes = join(checkout, "schemas/notes");
  return {
    lint: ["lint", "./old", "--json"],
    diff: ["diff", "./old", "./new", "--accept=accepted.json", "--format=json"],
    probe: ["probe", notes, "--json", "--", process.execPath, ...server],
  };
}
