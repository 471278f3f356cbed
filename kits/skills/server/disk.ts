// Reads inside the served folder without following a link, even one that
// replaces a subfolder after the path was checked.
import { constants, existsSync, type Dirent } from "node:fs";
import { lstat, open, readdir } from "node:fs/promises";
import { join } from "node:path";

const { O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK, O_RDONLY } = constants;
const OPEN_FILES = "/proc/self/fd";
const ATTEMPTS = 3;

/** Reads a file or a directory at the path that it is given. */
type Read<T> = (path: string) => Promise<T>;

/** The entries of the directory that `names` lead to from `root`. */
export function listInside(root: string, names: string[]): Promise<Dirent[]> {
  return readInDirectory(root, names, (directory) =>
    readdir(directory, { withFileTypes: true }),
  );
}

/** The bytes of the file that `names` lead to from `root`. */
export function readInside(root: string, names: string[]): Promise<Uint8Array> {
  return readInDirectory(root, names.slice(0, -1), async (directory) => {
    // Without O_NONBLOCK, a named pipe in the file's place would wait for a writer.
    const flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK;
    const file = await open(join(directory, ...names.slice(-1)), flags);
    try {
      if (!(await file.stat()).isFile())
        throw createReplacedError(join(root, ...names));
      return await file.readFile();
    } finally {
      await file.close();
    }
  });
}

/** Whether a file system error means that the path is no longer there, or has become a link. */
export function isGone(error: unknown): boolean {
  const { code = "" } = error as NodeJS.ErrnoException;
  return ["ENOENT", "ENOTDIR", "ELOOP"].includes(code);
}

function createReplacedError(path: string): Error {
  const error = new Error(`${path} was replaced while it was read`);
  return Object.assign(error, { code: "ENOENT" });
}

function readInDirectory<T>(root: string, names: string[], read: Read<T>) {
  return process.platform === "linux" && existsSync(OPEN_FILES)
    ? readThroughHandles(root, names, read)
    : readBetweenChecks(root, names, read);
}

/** Node has no `openat`, but on Linux each open directory has a path that no rename can redirect. */
async function readThroughHandles<T>(
  parent: string,
  [name, ...rest]: string[],
  read: Read<T>,
): Promise<T> {
  if (name === undefined) return read(parent);
  const path = join(parent, name);
  const directory = await open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  const held = `${OPEN_FILES}/${directory.fd}`;
  try {
    return await readThroughHandles(held, rest, read);
  } catch (error) {
    // The log must name a path that the server's author knows.
    if (error instanceof Error)
      error.message = error.message.replace(held, () => path);
    throw error;
  } finally {
    await directory.close();
  }
}

/**
 * Other systems get a check that no directory on the way was a link, or changed, during the read.
 * It is only as exact as the file system's change times.
 */
async function readBetweenChecks<T>(
  root: string,
  names: string[],
  read: Read<T>,
): Promise<T> {
  async function readIdentities(): Promise<string> {
    const seen = [];
    let path = root;
    for (const name of names) {
      path = join(path, name);
      const stats = await lstat(path, { bigint: true });
      if (!stats.isDirectory()) throw createReplacedError(path);
      seen.push(stats.ino, stats.ctimeNs);
    }
    return seen.join();
  }

  const directory = join(root, ...names);
  // Saving a file changes its directory too, so one change is no reason to give up.
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const before = await readIdentities();
    const result = await read(directory);
    if ((await readIdentities()) === before) return result;
  }
  throw createReplacedError(directory);
}
