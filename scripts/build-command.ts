// A step of `npm run build`. It changes the compiler's output in dist/ so that a run has less to load.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import standalone from "ajv/dist/standalone/index.js";
import { build, transform, type Plugin } from "esbuild";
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

writeFileSync(join(dist, "load/format-validators.js"), compiledValidators());
writeFileSync(join(dist, "text/compiled-templates.js"), compiledTemplates());

/** A module finds other files from its own URL, so in the bundle it keeps the URL of its unbundled copy. */
const keepUrls: Plugin = {
  name: "keep-urls",
  setup(bundler) {
    bundler.onLoad({ filter: /\.js$/ }, async ({ path }) => {
      const text = readFileSync(path, "utf8");
      if (!text.includes("import.meta.url")) return undefined;
      const copy = JSON.stringify(relative(cli, path).replaceAll(sep, "/"));
      const { code } = await transform(text, {
        define: { "import.meta.url": "unbundledUrl" },
        banner: `const unbundledUrl = new URL(${copy}, import.meta.url).href;`,
      });
      return { contents: code };
    });
  },
};

/** Every run of `generate` loads these, and each is many small modules. */
const BUNDLED =
  /^(json-schema-to-typescript|lodash|js-yaml|handlebars\/runtime|semver|jsonc-parser)/;

const chooseLibraries: Plugin = {
  name: "choose-libraries",
  setup(bundler) {
    bundler.onResolve({ filter: /.*/ }, ({ path, importer }) => {
      // The printer of json-schema-to-typescript imports that library's other stages, and uses none of them.
      const inPrinter = importer.includes("json-schema-to-typescript");
      if (inPrinter && path === "./index") return { path, namespace: "unused" };
      const isPackage = importer !== "" && !path.startsWith(".");
      return isPackage && !BUNDLED.test(path) ? { external: true } : undefined;
    });
    bundler.onLoad({ filter: /.*/, namespace: "unused" }, () => ({
      contents: "",
    }));
  },
};

// Node takes longer to load hundreds of small modules than to run them. The library
// and the Zod runner stay as they are.
const { outputFiles, metafile } = await build({
  entryPoints: [join(cli, "main.js")],
  absWorkingDir: dist,
  outdir: cli,
  bundle: true,
  splitting: true,
  platform: "node",
  format: "esm",
  mainFields: ["module", "main"],
  // A bundled library requires Node's modules.
  banner: {
    js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);',
  },
  // Comments would name the paths of the machine that built it.
  minifyWhitespace: true,
  plugins: [chooseLibraries, keepUrls],
  metafile: true,
  write: false,
});
for (const { path, contents } of outputFiles) writeFileSync(path, contents);
writeFileSync(join(cli, "LICENSES.txt"), listLicences(metafile, dist));

function compiledValidators(): string {
  const names = Object.fromEntries(FORMAT_NAMES.map((name) => [name, name]));
  return `import { createRequire } from "node:module";
const require = createRequire(import.meta.url);
${standalone.default(compileFormats(), names)}
export const getValidator = (format) => ({ ${FORMAT_NAMES.join(", ")} })[format];
`;
}

function compiledTemplates(): string {
  const entries = readdirSync(TEMPLATES, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".hbs"))
    .map((path) => path.slice(0, -".hbs".length).replaceAll(sep, "/"))
    .sort()
    .map((name) => {
      const text = readFileSync(new URL(`${name}.hbs`, TEMPLATES), "utf8");
      // Without a source map, the result is the code as text.
      const code = Handlebars.precompile(text, TEMPLATE_OPTIONS) as string;
      return `${JSON.stringify(name)}: ${code}`;
    });
  return `import Handlebars from "handlebars/runtime.js";
const templates = { ${entries.join(",\n")} };
export const compileTemplate = (name) => Handlebars.template(templates[name]);
`;
}
