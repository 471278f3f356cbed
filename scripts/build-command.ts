// A step of `npm run build`. It changes the compiler's output in dist/ so that a run has less to load.
import {
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import standalone from "ajv/dist/standalone/index.js";
import { build, transform, transformSync, type Plugin } from "esbuild";
import Handlebars from "handlebars";
import { listLicences } from "./licences.js";
import {
  FORMAT_NAMES,
  compileFormats,
} from "../generator/load/format-schemas.js";
import { packageRoot } from "../generator/own-package.js";
import {
  TEMPLATE_OPTIONS,
  TEMPLATES,
} from "../generator/text/compiled-templates.js";

const dist = fileURLToPath(new URL("dist", packageRoot));
const cli = join(dist, "cli");

function write(path: string, text: string): void {
  mkdirSync(dirname(join(dist, path)), { recursive: true });
  writeFileSync(join(dist, path), text);
}

/** Writes a file that is loaded only by a run that needs it. */
function writeCompiled(path: string, code: string): void {
  write(`${path}.cjs`, transformSync(code, { minify: true }).code);
}

const LOADER = `import { createRequire } from "node:module";
const load = createRequire(import.meta.url);`;

const ajv = compileFormats();
for (const format of FORMAT_NAMES) {
  const code = standalone.default(ajv, { validate: format });
  writeCompiled(`load/formats/${format}`, code);
}
write(
  "load/format-validators.js",
  `${LOADER}
export const getValidator = (format) => load("./formats/" + format + ".cjs").validate;
`,
);

for (const path of readdirSync(TEMPLATES, {
  recursive: true,
  encoding: "utf8",
})) {
  if (!path.endsWith(".hbs")) continue;
  const text = readFileSync(join(fileURLToPath(TEMPLATES), path), "utf8");
  // Without a source map, the result is the code as text.
  const code = Handlebars.precompile(text, TEMPLATE_OPTIONS) as string;
  writeCompiled(`text/templates/${path}`, `module.exports = ${code};`);
}
write(
  "text/compiled-templates.js",
  `import Handlebars from "handlebars/runtime.js";
${LOADER}
export const compileTemplate = (name) => Handlebars.template(load("./templates/" + name + ".hbs.cjs"));
`,
);

/** A module finds other files from its own URL, so in the bundle it keeps the URL of its unbundled copy. */
const keepUrls: Plugin = {
  name: "keep-urls",
  setup(bundler) {
    bundler.onLoad({ filter: /\.js$/ }, async ({ path }) => {
      const text = readFileSync(path, "utf8");
      if (!text.includes("import.meta.url")) return undefined;
      const copy = JSON.stringify(relative(cli, path).replaceAll(sep, "/"));
      // The bundler must see a package that is loaded on demand, or it would leave it out.
      const plain = text.replaceAll(
        "createRequire(import.meta.url)(",
        "require(",
      );
      const { code } = await transform(plain, {
        define: { "import.meta.url": "unbundledUrl" },
        banner: `const unbundledUrl = new URL(${copy}, bundleUrl).href;`,
      });
      return { contents: code };
    });
  },
};

/** Most runs of `generate` load these, and each is small or many small modules. Any other package is loaded when it is first needed. */
const BUNDLED =
  /^(@eslint-community\/regexpp|change-case|fastest-levenshtein|get-tsconfig|handlebars\/runtime|json-schema-to-typescript|jsonc-parser|picocolors|semver|yaml|yargs)\b/;

/**
 * The printer of json-schema-to-typescript imports these for the library's other stages, and for
 * types that have a name, which we never give it. Each is replaced by the least that lets it load.
 */
const PRINTER_IMPORTS: Record<string, string> = {
  "./index": "",
  "js-yaml": "export const CORE_SCHEMA = { withTags() {} };",
  lodash: "",
};

const chooseLibraries: Plugin = {
  name: "choose-libraries",
  setup(bundler) {
    bundler.onResolve({ filter: /.*/ }, ({ path, importer }) => {
      const inPrinter = importer.includes("json-schema-to-typescript");
      if (inPrinter && Object.hasOwn(PRINTER_IMPORTS, path))
        return { path, namespace: "printer" };
      const isOurs = importer.startsWith(dist);
      const isExternal = isOurs && !path.startsWith(".") && !BUNDLED.test(path);
      return isExternal ? { external: true } : undefined;
    });
    bundler.onLoad({ filter: /.*/, namespace: "printer" }, ({ path }) => ({
      contents: PRINTER_IMPORTS[path] ?? "",
    }));
  },
};

/** Gives each module whose path matches a text, or leaves it as it is. */
const replaceModules = (
  filter: RegExp,
  replace: (path: string) => string | undefined,
): Plugin => ({
  name: "replace-modules",
  setup(bundler) {
    bundler.onLoad({ filter }, ({ path }) => {
      const contents = replace(path);
      return contents === undefined ? undefined : { contents };
    });
  },
});

/**
 * Node takes longer to load hundreds of small modules than to run them. In a CommonJS bundle, a module
 * that is imported late still runs late, and so does a package. The library and the Zod runner stay as they are.
 */
function bundle(entry: string, name: string, ...plugins: Plugin[]) {
  return build({
    entryPoints: [join(cli, entry)],
    absWorkingDir: dist,
    outfile: join(cli, name),
    bundle: true,
    platform: "node",
    format: "cjs",
    mainFields: ["module", "main"],
    banner: {
      js: '"use strict";const bundleUrl = require("node:url").pathToFileURL(__filename);',
    },
    // Only the sources use this, to find tsx.
    define: { "import.meta.resolve": "undefined" },
    // Comments, and the real path of a linked node_modules, would name the machine that built it.
    preserveSymlinks: true,
    minifyWhitespace: true,
    minifySyntax: true,
    plugins: [...plugins, chooseLibraries, keepUrls],
    metafile: true,
    write: false,
  });
}

// Node parses all of a bundle before it runs any, so the command that runs most often has one of its own.
const onlyGenerate = replaceModules(/cli[\\/]commands[\\/]/, (path) =>
  basename(path) === "generate.js" ? undefined : "",
);
const chooseBundle = replaceModules(
  /cli[\\/]run\.js$/,
  () =>
    'export const run = (args) => module.require(args[0] === "generate" ? "./generate.js" : "./all.js").run(args);',
);
const bundles = await Promise.all([
  bundle("run.js", "all.js"),
  bundle("run.js", "generate.js", onlyGenerate),
  bundle("main.js", "main.js", chooseBundle),
]);

rmSync(cli, { recursive: true });
write("cli/package.json", '{ "type": "commonjs" }\n');
write("cli/LICENSES.txt", listLicences(bundles[0].metafile, dist));
for (const { path, contents } of bundles.flatMap((each) => each.outputFiles))
  writeFileSync(path, contents);
