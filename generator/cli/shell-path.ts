import { isAbsolute } from "node:path";

/** A path for a command that the user may paste. It starts with `./`, so that it is never taken for a built-in's name or a flag. */
export function shellPath(path: string): string {
  const explicit =
    isAbsolute(path) || /^\.\.?($|[\\/])/.test(path) ? path : `./${path}`;
  return /^[\w./-]+$/.test(explicit)
    ? explicit
    : `'${explicit.replaceAll("'", `'\\''`)}'`;
}
