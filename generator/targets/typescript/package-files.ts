import validVersion from "semver/functions/valid.js";
import { findModule } from "../../model/lookup.js";
import { PACKAGE_INDEX, type PackageOptions } from "../../options.js";
import { ownPackage } from "../../own-package.js";
import type { Service } from "../../plan/service.js";
import { render } from "../../text/template.js";
import { listPackageSubjects } from "../delivery.js";
import type { Support, TargetInput } from "../target.js";
import type { EmitContext, OutputFile } from "./context.js";
import { createFile } from "./file.js";
import { nameModuleValue, nameTypes, nameValidator } from "./names.js";
import { isTypeScript } from "./specifiers.js";

// What makes an output folder an npm package: `npm install && npm pack` compiles it into dist/.

const NPM_NAME = /^(?=.{1,214}$)(@[a-z\d-][\w.-]*\/)?[a-z\d][\w.-]*$/;

const TSCONFIG = {
  compilerOptions: {
    target: "es2022",
    module: "nodenext",
    types: ["node"],
    strict: true,
    skipLibCheck: true,
    declaration: true,
    rootDir: ".",
    outDir: "dist",
  },
};

export function checkPackage(
  { name, version }: PackageOptions,
  { model, report }: TargetInput,
): void {
  for (const { at } of model.modules.filter((each) =>
    /^dist$/i.test(each.name),
  )) {
    report.error(
      at,
      'A package is compiled into "dist", so no input can have that name.',
      'Choose another, with "name" in the manifest or with --name.',
    );
  }
  if (!NPM_NAME.test(name) || name !== name.toLowerCase()) {
    report.error(
      undefined,
      `${JSON.stringify(name)} is not a name for an npm package.`,
      'Use small letters, digits, "-", "_" and ".", as in "notes-mcp" or "@example/notes".',
    );
  }
  if (version !== undefined && !isVersion(version)) {
    report.error(
      undefined,
      `${JSON.stringify(version)} is not a version for an npm package.`,
      'Write three numbers, as in "1.0.0".',
    );
  }
}

/** The files to put beside the emitted ones and their support. */
export function emitPackageFiles(
  { name, version = "0.1.0", repository, ...about }: PackageOptions,
  { files, packages }: Support,
): OutputFile[] {
  const { engines, devDependencies: tested } = ownPackage();
  // A package's users choose Node's types themselves.
  const needed = Object.entries(packages).filter(
    ([each]) => each !== "@types/node",
  );
  const peers = needed
    .filter(([each]) => isHostPackage(each))
    .map(([each, range]) => [each, range === "latest" ? "*" : range] as const);
  const libraries = needed.filter(([each]) => !isHostPackage(each));
  const manifest = {
    name,
    version,
    ...about,
    ...(repository && { repository: toRepository(repository) }),
    type: "module",
    engines,
    sideEffects: false,
    exports: {
      ".": { types: "./dist/index.d.ts", default: "./dist/index.js" },
      ...mapExports("./dist"),
      "./*.json": "./*.json",
    },
    files: [
      "dist",
      PACKAGE_INDEX,
      "*/extension.json",
      "*/schema.json",
      "*/scenarios.json",
    ],
    scripts: { build: printBuildScript(files), prepack: "npm run build" },
    ...(libraries.length > 0 && { dependencies: toSortedObject(libraries) }),
    ...(peers.length > 0 && {
      peerDependencies: toSortedObject(peers),
      // A server needs no client, and the types and validators need neither.
      peerDependenciesMeta: Object.fromEntries(
        peers.map(([each]) => [each, { optional: true }]),
      ),
    }),
    devDependencies: toSortedObject([
      ...peers,
      ["@types/node", tested["@types/node"] ?? "*"],
      ["typescript", tested["typescript"] ?? "*"],
    ]),
  };
  return [
    { path: "package.json", text: `${JSON.stringify(manifest, null, 2)}\n` },
    { path: "tsconfig.json", text: `${JSON.stringify(TSCONFIG, null, 2)}\n` },
    { path: ".gitignore", text: "/node_modules/\n/dist/\n/*.tgz\n" },
  ];
}

/** npm takes a bare string only as a shorthand, such as `github:ada/words`. */
function toRepository(repository: NonNullable<PackageOptions["repository"]>) {
  if (typeof repository === "object") return { type: "git", ...repository };
  const isUrl = /:\/\/|^git@/.test(repository);
  return isUrl ? { type: "git", url: repository } : repository;
}

/** The files that the package's root exports. None of them imports the SDK, which is optional. */
const ROOT_FILES = ["types", "validators", "guards", "methods"];

/** `index.ts`. If two files export one name, the root has the first's. */
export function emitIndex(
  emitted: OutputFile[],
  input: TargetInput,
  context: EmitContext,
): OutputFile {
  const subjects = listPackageSubjects(input).map(({ name }) => name);
  const taken = new Set<string>();
  const files = (subjects.length > 0 ? subjects : [input.model.core.name])
    .flatMap((module) => ROOT_FILES.map((file) => `${module}/${file}`))
    .map((path) => {
      const file = emitted.find((each) => each.path === `${path}.ts`);
      const exported = file ? listExports(file) : [];
      const free = exported.filter(({ name }) => !taken.has(name));
      for (const { name } of free) taken.add(name);
      const names = free.map(({ name, isType }) =>
        isType ? `type ${name}` : name,
      );
      return { path, names };
    })
    .filter(({ names }) => names.length > 0);
  return createFile("index.ts", context).render("index", { files });
}

/** The names that a generated file declares for users. The functions behind the validators are not among them. */
function listExports({ path, text }: OutputFile) {
  const declarations = text.matchAll(
    /^export (type|interface|const|function) ([\p{ID_Continue}$]+)/gmu,
  );
  return [...declarations]
    .filter(
      ([, keyword]) => keyword === "const" || !path.endsWith("/validators.ts"),
    )
    .map(([, keyword, name = ""]) => ({
      name,
      isType: keyword === "type" || keyword === "interface",
    }));
}

export function introducePackage(
  name: string,
  services: Service[],
  { model, options }: TargetInput,
): string {
  const served = services.filter(({ isServed }) => isServed);
  const typeName = nameTypes(model);
  const [first] = findModule(
    model,
    (services[0] ?? model.core).name,
  ).definitions;
  const imports = [
    ...(first
      ? [{ symbol: nameValidator(typeName(first.id)), source: name }]
      : []),
    ...served.flatMap((service) =>
      [
        ["Plugin", "server"],
        ["Client", "client"],
      ].map(([suffix = "", file = ""]) => ({
        symbol: nameModuleValue(service, suffix),
        source: `${name}/${service.name}/${file}`,
      })),
    ),
  ];
  const host =
    options.target === "h3-mcp" ? "h3-mcp" : "@modelcontextprotocol/server";
  const serverPeer = served.length > 0 && host;
  return render("typescript/README.md", { name, serverPeer, imports });
}

/** Whether an application must share its own copy of a package with the generated code, as it must the SDK. */
export function isHostPackage(name: string): boolean {
  return /^(@modelcontextprotocol\/(client|server)|h3-mcp)$/.test(name);
}

/** Each file of the output folder by its path, with `.js` or with no ending. */
export function mapExports(folder: string): object {
  const file = { types: `${folder}/*.d.ts`, default: `${folder}/*.js` };
  return { "./*": file, "./*.js": file, "./package.json": "./package.json" };
}

/** The compiler leaves out a kit's other files, such as a page that it reads. */
function printBuildScript(files: OutputFile[]): string {
  const node = (code: string) => `node --eval "${code}"`;
  const folders = files
    .filter(({ path }) => !isTypeScript(path))
    .flatMap(({ path }) => /^[^/]+\/kit(?=\/)/.exec(path)?.[0] ?? []);
  return [
    node("fs.rmSync('dist', { recursive: true, force: true })"),
    "tsc",
    ...[...new Set(folders)].map((kit) =>
      node(
        `fs.cpSync('${kit}', 'dist/${kit}', { recursive: true, filter: (file) => !['.ts', '.tsx'].includes(path.extname(file)) })`,
      ),
    ),
  ].join(" && ");
}

function toSortedObject(entries: (readonly [string, string])[]) {
  return Object.fromEntries(entries.toSorted(([a], [b]) => (a < b ? -1 : 1)));
}

/** semver also takes a leading "v" and spaces around it, which would reach package.json as they are. */
function isVersion(text: string): boolean {
  return /^\d\S*$/.test(text) && validVersion(text) !== null;
}
