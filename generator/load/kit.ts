import { dirname, join, relative, sep } from "node:path";
import { LANGUAGE_NAMES } from "../languages.js";
import { didYouMean } from "../diagnostics/suggest.js";
import { extendPointer, getOwn } from "../model/json.js";
import type { Position } from "../model/position.js";
import { findKind, listNames, resolvePath } from "./disk.js";
import { decode } from "./document.js";
import type { KitEntry, ManifestFile } from "./manifest.js";
import { readContent, type Reader } from "./reader.js";
import type { Kit } from "./source.js";

/** Reports each chosen extra that a kit does not offer. */
export function checkExtras(
  { report }: Reader,
  name: string,
  kit: KitEntry | undefined,
  chosen: string[],
): void {
  const offered = Object.keys(kit?.extras ?? {});
  for (const extra of chosen.filter((extra) => !getOwn(kit?.extras, extra))) {
    report.error(
      undefined,
      `${name} has no extra named "${extra}".`,
      didYouMean(extra, offered) ?? `It has ${offered.join(", ") || "none"}.`,
    );
  }
}

export function readKit(
  reader: Reader,
  manifest: ManifestFile,
  kit: KitEntry,
  extras: string[],
): Kit {
  const parts = [
    { ...kit, pointer: "/kit", chosen: true },
    ...Object.entries(kit.extras ?? {}).map(([name, part]) => ({
      ...part,
      pointer: extendPointer("/kit/extras", name),
      chosen: extras.includes(name),
    })),
  ];
  const listed = (entries: string[] = [], pointer: string, chosen = true) =>
    entries.flatMap((entry, index) => {
      const at = manifest.locate(`${pointer}/${index}`);
      const paths = listFiles(
        reader,
        resolvePath(dirname(manifest.path), entry),
      );
      return paths.map((path) => ({ path, at, chosen }));
    });
  const files = parts.flatMap(({ files, pointer, chosen }) =>
    listed(files, `${pointer}/files`, chosen),
  );
  const dependencies = parts
    .filter(({ chosen }) => chosen)
    .flatMap((part) => Object.entries(part.dependencies ?? {}));
  return {
    files: readChosen(reader, files),
    languages: Object.fromEntries(
      LANGUAGE_NAMES.map((name) => [
        name,
        readChosen(reader, listed(kit[name], `/kit/${name}`)),
      ]),
    ),
    extras: [...new Set(extras)],
    dependencies: Object.fromEntries(
      [...new Map(dependencies)].flatMap(([name, range]) =>
        range === null ? [] : [[name, range]],
      ),
    ),
    suppliesHandlers: parts.some(({ chosen, handlers }) => chosen && handlers),
  };
}

function readChosen(
  reader: Reader,
  listed: { path: string; at: Position; chosen: boolean }[],
): Kit["files"] {
  // The root is found from the files of every extra, chosen or not, so that choosing one changes no other file's path.
  const root = findCommonFolder(listed.map(({ path }) => path));
  const files = new Map<string, string>();
  for (const { path, at } of listed.filter(({ chosen }) => chosen)) {
    const content = readContent(reader, path, at);
    const text = content && decode(content, reader.report);
    if (text === undefined) continue;
    files.set(
      relative(root, path).replaceAll(sep, "/"),
      text.replaceAll("\r\n", "\n"),
    );
  }
  return [...files].map(([path, text]) => ({ path, text }));
}

function listFiles(reader: Reader, path: string): string[] {
  if (findKind(path) !== "folder") return [path];
  // A watch must notice a file that is added to the folder.
  reader.files.add(path);
  return listNames(path)
    .filter((name) => !name.startsWith(".") && name !== "node_modules")
    .flatMap((name) => listFiles(reader, join(path, name)));
}

export function findCommonFolder(paths: string[]): string {
  let folder = dirname(paths[0] ?? sep);
  const holdsAll = () =>
    paths.every((path) => path.startsWith(join(folder, sep)));
  while (!holdsAll() && folder !== dirname(folder)) folder = dirname(folder);
  return folder;
}
