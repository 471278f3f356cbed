import { randomUUID } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, sep } from "node:path";
import { attempt } from "./failure.js";
import { FILE_LIST, printFileList } from "./file-list.js";
import { withLock } from "./lock.js";
import {
  findEntry,
  isUpToDate,
  listFoldersAbove,
  planFolder,
  type OutputFolder,
  type Plan,
} from "./plan.js";

/** Brings folders up to date, and returns the plans that it carried out. If one of them is refused, none is written to. */
export async function writeFolders(outputs: OutputFolder[]): Promise<Plan[]> {
  const previews: Plan[] = [];
  for (const output of outputs) previews.push(await preview(output));

  const plans: Plan[] = [];
  for (const plan of previews) {
    plans.push(isUpToDate(plan) ? plan : await write(plan));
  }
  return plans;
}

/** Plans without the lock. A folder that another run is writing to can look damaged, so an error is confirmed under the lock. */
async function preview(output: OutputFolder): Promise<Plan> {
  try {
    return planFolder(output);
  } catch (error) {
    const isFolder = existsSync(output.folder + sep);
    if (!isFolder) throw error;
    return withLock(output, () => planFolder(output));
  }
}

/** Plans again, since another run may have written to the folder after the preview. */
function write(output: OutputFolder): Promise<Plan> {
  return withLock(output, (staging) => {
    const plan = planFolder(output);
    applyPlan(plan, staging);
    return plan;
  });
}

/**
 * Carries out a plan. Every byte is written to `staging` before anything is
 * replaced, so a full disk changes nothing. While files change places, the list
 * names both the old and the new, so the run after a killed one can finish the job.
 */
function applyPlan(plan: Plan, staging: string): void {
  const { folder, label, files, changes, oldList, newList } = plan;
  const wanted = new Set(newList.paths);
  const stale = new Set(changes.map(({ path }) => path));

  /** Returns the step that puts the file in its place. */
  const stage = (path: string, text: string) => {
    const action = `write ${join(label, path)}`;
    const staged = join(staging, randomUUID());
    attempt(action, () => writeFileSync(staged, text));
    return () => {
      attempt(action, () => {
        mkdirSync(dirname(join(folder, path)), { recursive: true });
        renameSync(staged, join(folder, path));
      });
    };
  };
  const prepareRemoval = (path: string) => () => {
    attempt(`remove ${join(label, path)}`, () => {
      if (stale.has(path)) rmSync(join(folder, path), { force: true });
      removeEmptyFolders(folder, path);
    });
  };

  const bothLists = {
    owner: newList.owner,
    crlf: oldList.crlf || newList.crlf,
    paths: [...oldList.paths, ...newList.paths],
  };
  const steps = [
    stage(FILE_LIST, printFileList(bothLists)),
    ...oldList.paths.filter((path) => !wanted.has(path)).map(prepareRemoval),
    ...files
      .filter(({ path }) => stale.has(path))
      .map(({ path, text }) => stage(path, text)),
    stage(FILE_LIST, printFileList(newList)),
  ];
  for (const step of steps) step();
}

function removeEmptyFolders(folder: string, removed: string): void {
  for (const path of listFoldersAbove(removed).reverse()) {
    const isFolder = findEntry(folder, path)?.stats.isDirectory();
    if (isFolder && readdirSync(join(folder, path)).length === 0) {
      rmdirSync(join(folder, path));
    }
  }
}
