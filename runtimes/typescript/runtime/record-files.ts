/// <reference types="node" />
import { createHash, randomUUID } from "node:crypto";
import {
  mkdir,
  readdir,
  readFile,
  rename,
  rm,
  writeFile,
} from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Fields } from "./extension.js";

/** A kind of record that a kit keeps on disk. */
export type RecordFormat<T> = {
  /** Starts each file's name, and names the record in errors. */
  name: string;
  version: number;
  /** The record, or undefined if the fields are not one. */
  read(fields: Fields): T | undefined;
};

export type RecordFiles<T> = {
  save(key: string, record: T): Promise<void>;
  get(key: string): Promise<T | undefined>;
  remove(key: string): Promise<void>;
  list(): Promise<T[]>;
};

/** Keeps each record in a JSON file of its own, so that processes which share the folder never overwrite each other. */
export function openRecordFiles<T extends object>(
  folder: string,
  format: RecordFormat<T>,
): RecordFiles<T> {
  const root = resolve(folder);
  const fileName = new RegExp(`^${format.name}-[0-9a-f]{32}\\.json$`);

  // A server may choose the key, so it must not become a path.
  const toPath = (key: string) =>
    join(
      root,
      `${format.name}-${createHash("sha256").update(key).digest("hex").slice(0, 32)}.json`,
    );

  async function readRecord(path: string): Promise<T | undefined> {
    const bytes = await readFile(path).catch(ignoreMissing);
    return bytes && parse(new TextDecoder().decode(bytes), path, format);
  }

  return {
    async save(key, record) {
      const draft = join(root, `${randomUUID()}.tmp`);
      const text = JSON.stringify({ version: format.version, ...record });
      await mkdir(root, { recursive: true });
      try {
        // A record can grant access, so only its owner may read it.
        await writeFile(draft, `${text}\n`, { mode: 0o600, flush: true });
        await rename(draft, toPath(key));
      } catch (error) {
        await rm(draft, { force: true });
        throw error;
      }
    },
    get: (key) => readRecord(toPath(key)),
    remove: (key) => rm(toPath(key), { force: true }),
    async list() {
      const records: T[] = [];
      for (const name of (await readdir(root).catch(ignoreMissing)) ?? []) {
        const record =
          fileName.test(name) && (await readRecord(join(root, name)));
        if (record) records.push(record);
      }
      return records;
    },
  };
}

function ignoreMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
  return undefined;
}

function parse<T>(text: string, path: string, format: RecordFormat<T>): T {
  const damaged = `${path} is not a saved ${format.name}. Delete it to forget the ${format.name}.`;
  let fields: Fields;
  try {
    fields = { ...(JSON.parse(text) as object) };
  } catch (cause) {
    throw new Error(damaged, { cause });
  }
  const { version } = fields;
  if (typeof version === "number" && version > format.version) {
    throw new Error(
      `${path} has format version ${version}, and this code reads version ${format.version}. Generate the code again with a newer mcp-extgen.`,
    );
  }
  const record = version === format.version ? format.read(fields) : undefined;
  if (!record) throw new Error(damaged);
  return record;
}
