/// <reference types="node" />
import { build, type BuildFailure, type Plugin } from "esbuild";
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { checkLinks, describePlace, IMPORT_INSTEAD } from "./server/links.js";

/** An import of one of these gives a `data:` URL. */
const EMBEDDED =
  "avif gif ico jpeg jpg png svg webp eot otf ttf woff woff2 mp3 mp4 ogg wav webm".split(
    " ",
  );

/** A relative URL written out in a JSX element that loads it, or given to `new URL` with `import.meta.url`. */
const SCRIPT_LINK =
  /<(?:img|source|video|audio|iframe)\b[^<>]*?\s(?:src|poster)=["'](?!\w+:|\/\/)([^"']+)|new URL\(\s*["'](?!\w+:|\/\/)([^"']+)["'],\s*import\.meta\.url/g;

const SERVER_CODE =
  "This file is server code, but a page imports it, and anyone can read a page. In the page's code, write `import type { … }`, and move any value that both sides need to a file of its own.";

/**
 * Runs in the page, right after its styles. The specification's policy blocks a
 * font at a `data:` URL, but no policy applies to a font that is made from bytes.
 */
const LOAD_FONTS = String.raw`(function load(parent) {
  for (const rule of parent.cssRules ?? []) {
    load(rule);
    if (!(rule instanceof CSSFontFaceRule)) continue;
    const read = (name) => rule.style.getPropertyValue(name) || undefined;
    const base64 = /;base64,([\w+/=]+)/.exec(read("src"))?.[1];
    if (!base64) continue;
    document.fonts.add(new FontFace(
      read("font-family").replace(/^"|"$/g, ""),
      Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)),
      { weight: read("font-weight"), style: read("font-style"), stretch: read("font-stretch"), unicodeRange: read("unicode-range") },
    ));
  }
})(document.currentScript.previousElementSibling.sheet)`;

/**
 * Makes one document of an HTML file and a script, since a host loads a page as one text.
 * The script may be TypeScript or JSX, and may import CSS, CSS modules, images, fonts and media.
 * Its styles come after the HTML's own. A path is relative to the working folder.
 *
 * Throws, with the file and place, if the page links to a relative URL or imports a
 * kit's server code. A URL that the script computes as it runs cannot be checked.
 */
export async function bundlePage(
  html: string | URL,
  script: string | URL,
): Promise<string> {
  const page = new TextDecoder().decode(await readFile(resolve(toPath(html))));
  checkLinks(page, toPath(html));
  const { outputFiles, metafile } = await build({
    entryPoints: [toPath(script)],
    absWorkingDir: process.cwd(),
    bundle: true,
    format: "esm",
    jsx: "automatic",
    loader: Object.fromEntries(
      EMBEDDED.map((ending) => [`.${ending}`, "dataurl"]),
    ),
    plugins: [refuseImports],
    minify: true,
    metafile: true,
    // Nothing is written, but esbuild needs a name for the stylesheet.
    outdir: "page",
    write: false,
    logLevel: "silent",
  }).catch(throwRootCause);
  const findOutput = (ending: string) =>
    outputFiles.find(({ path }) => path.endsWith(ending))?.text.trim() ?? "";
  const [code, css] = [findOutput(".js"), findOutput(".css")];
  await checkScriptLinks(Object.keys(metafile.inputs), code);

  // esbuild escapes `</style` and `</script`, but after `<!--` a browser may also miss a script's real end tag.
  const style = css && `<style>${css}</style>`;
  const fonts = css.includes("@font-face")
    ? `<script>${LOAD_FONTS}</script>`
    : "";
  const module = `<script type="module">${code.replaceAll("<!--", "\\x3C!--")}</script>`;
  const end = page.search(/(<\/body>\s*)?(<\/html>\s*)?$/i);
  return `${page.slice(0, end)}${style}${fonts}${module}\n${page.slice(end)}`;
}

function toPath(file: string | URL): string {
  return typeof file === "string" ? file : fileURLToPath(file);
}

/** esbuild adds the file and place of the import to each error. */
const refuseImports: Plugin = {
  name: "page",
  setup(bundler) {
    bundler.onResolve(
      { filter: /\/kit\/(server|temporal)(\.[jt]s)?$/ },
      () => ({
        errors: [
          {
            text: SERVER_CODE,
          },
        ],
      }),
    );
    bundler.onResolve({ filter: /^\/[^/]/ }, ({ kind, path }) =>
      kind === "url-token" || kind === "import-rule"
        ? {
            errors: [
              {
                text: `${JSON.stringify(path)} cannot be loaded. ${IMPORT_INSTEAD}`,
              },
            ],
          }
        : undefined,
    );
  },
};

/** Server code also fails on each of Node's modules that it imports, and those errors would bury the one that explains them. */
function throwRootCause(failure: Error & Partial<BuildFailure>): never {
  const at = failure.errors?.find(({ text }) => text === SERVER_CODE)?.location;
  throw at
    ? new Error(`${at.file}:${at.line}:${at.column + 1}: ${SERVER_CODE}`)
    : failure;
}

/** Looks through the page's own scripts. A URL that is not in the bundle's `code` stood in a comment or in unused code. */
async function checkScriptLinks(inputs: string[], code: string) {
  const problems = [];
  for (const file of inputs) {
    if (!/^(?!.*node_modules|\(disabled\)).*\.[jt]sx?$/.test(file)) continue;
    const source = await readFile(file, "utf8");
    for (const { 1: inJsx, 2: inCall, index } of source.matchAll(SCRIPT_LINK)) {
      const url = JSON.stringify(inJsx ?? inCall);
      if (code.includes(inJsx ? `:${url}` : `${url},import.meta.url`))
        problems.push(
          `${file}${describePlace(source, index)}: ${url} cannot be loaded. ${IMPORT_INSTEAD}`,
        );
    }
  }
  if (problems.length > 0) throw new Error(problems.join("\n"));
}
