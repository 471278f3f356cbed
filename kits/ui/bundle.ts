/// <reference types="node" />
import { build } from "esbuild";
import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";

/**
 * An HTML file with a script, and all that the script imports, at the end of
 * its body. A host loads a page as one text, so the page can link to no file.
 */
export async function bundlePage(
  html: string | URL,
  script: string | URL,
): Promise<string> {
  const page = new TextDecoder().decode(await readFile(html));
  const { outputFiles } = await build({
    entryPoints: [typeof script === "string" ? script : fileURLToPath(script)],
    bundle: true,
    format: "esm",
    minify: true,
    write: false,
    logLevel: "silent",
  });
  // esbuild escapes `</script`, but after `<!--` a browser may also miss the real end tag.
  const code = outputFiles
    .map(({ text }) => text.replaceAll("<!--", "\\x3C!--"))
    .join("");
  const end = page.search(/(<\/body>\s*)?(<\/html>\s*)?$/i);
  return `${page.slice(0, end)}<script type="module">${code}</script>\n${page.slice(end)}`;
}
