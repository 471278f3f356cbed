import { randomUUID } from "node:crypto";
import {
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { findEntry, foldersAbove } from "./entry.js";
import { attempt } from "./failure.js";
import { LEDGER, printLedger, STAGING } from "./ledger.js";
import type { Plan } from "./plan.js";

/**
 * Brings a folder up to date. Every byte is staged before anything is replaced,
 * so a full disk changes nothing. The ledger covers both the old files and the
 * new while they change places, so the run after a killed one can finish the job.
 */
export function applyPlan(plan: Plan): void {
  const { folder, label, files, recorded, changes } = plan;
  const paths = files.map(({ path }) => path);
  const wanted = new Set(paths);
  const stale = new Set(changes.map(({ path }) => path));
  const staging = join(folder, STAGING);

  /** Returns the step that puts the file in its place. */
  const stage = (path: string, text: string) => {
    const action = `write ${join(label, path)}`;
    const staged = join(staging, randomUUID());
    attempt(action, () => {
      mkdirSync(staging, { recursive: true });
      writeFileSync(staged, text);
    });
    return () => {
      attempt(action, () => {
        mkdirSync(dirname(join(folder, path)), { recursive: true });
        renameSync(staged, join(folder, path));
      });
    };
  };
  const removal = (path: string) => () => {
    attempt(`remove ${join(label, path)}`, () => {
      if (stale.has(path)) rmSync(join(folder, path), { force: true });
      removeEmptyFolders(folder, path);
    });
  };
  const ledgerChange = (from: string[], to: string[]) =>
    printLedger(from) === printLedger(to)
      ? []
      : [stage(LEDGER, printLedger(to))];
  const clearStaging = () => {
    attempt(`remove ${join(label, STAGING)}`, () => {
      rmSync(staging, { recursive: true, force: true });
    });
  };

  clearStaging();
  try {
    const both = [...recorded, ...paths];
    const steps = [
      ...ledgerChange(recorded, both),
      ...recorded.filter((path) => !wanted.has(path)).map(removal),
      ...files
        .filter(({ path }) => stale.has(path))
        .map(({ path, text }) => stage(path, text)),
      ...ledgerChange(both, paths),
    ];
    for (const step of steps) step();
  } finally {
    clearStaging();
  }
}

function removeEmptyFolders(folder: string, removed: string): void {
  for (const path of foldersAbove(removed).reverse()) {
    const isFolder = findEntry(folder, path)?.stats.isDirectory();
    if (isFolder && readdirSync(join(folder, path)).length === 0) {
      rmdirSync(join(folder, path));
    }
  }
}
