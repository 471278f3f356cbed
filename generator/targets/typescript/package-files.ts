import validVersion from "semver/functions/valid.js";
import type { PackageOptions } from "../../options.js";
import { ownPackage } from "../../own-package.js";
import type { Support, TargetInput } from "../target.js";
import type { OutputFile } from "./context.js";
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
export function packageFiles(
  { name, version = "0.1.0", ...about }: PackageOptions,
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
    type: "module",
    engines,
    sideEffects: false,
    exports: exportsOf("./dist"),
    files: ["dist"],
    scripts: { build: buildScript(files), prepack: "npm run build" },
    ...(libraries.length > 0 && { dependencies: sorted(libraries) }),
    ...(peers.length > 0 && { peerDependencies: sorted(peers) }),
    devDependencies: sorted([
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

/** Whether an application must share its own copy of a package with the generated code, as it must the SDK. */
export function isHostPackage(name: string): boolean {
  return /^(@modelcontextprotocol\/(client|server)|h3-mcp)$/.test(name);
}

/** Each file of the output folder by its path, with `.js` or with no ending. */
export function exportsOf(folder: string): object {
  const file = { types: `${folder}/*.d.ts`, default: `${folder}/*.js` };
  return { "./*": file, "./*.js": file, "./package.json": "./package.json" };
}

/** The compiler leaves out a kit's other files, such as a page that it reads. */
function buildScript(files: OutputFile[]): string {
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

function sorted(entries: (readonly [string, string])[]) {
  return Object.fromEntries(entries.toSorted(([a], [b]) => (a < b ? -1 : 1)));
}

/** semver also takes a leading "v" and spaces around it, which would reach package.json as they are. */
function isVersion(text: string): boolean {
  return /^\d\S*$/.test(text) && validVersion(text) !== null;
}
