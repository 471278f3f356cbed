import { join } from "node:path";
import { render } from "../text/template.js";
import { openWebFormatter } from "../format/web.js";
import type { NewFile } from "../write/new-folder.js";

/** Renders `templates/SET/PATH.hbs` for each path, formatted for its place in `folder`. */
export async function renderFiles(
  set: string,
  paths: string[],
  data: object,
  folder: string,
): Promise<NewFile[]> {
  const format = openWebFormatter({ cwd: folder, cache: false });
  const files = [];
  for (const path of paths) {
    // npm leaves some dotfiles out of a package, so no template's name starts with a dot.
    const text = render(`${set}/${path.replace(/^\./, "")}`, data);
    files.push({ path, content: await format(join(folder, path), text) });
  }
  return files;
}
