import type { Report } from "../diagnostics/report.js";
import { didYouMean } from "../diagnostics/suggest.js";
import { toExactJsonKey } from "../model/exact-numbers.js";
import {
  extendPointer,
  parseIndex,
  isJsonObject,
  findChild,
  splitPointer,
  type JsonValue,
} from "../model/json.js";
import type { Position } from "../model/position.js";
import { preview } from "../text/display.js";
import { LIMITS } from "./limits.js";
import type { Patch } from "./manifest.js";
import type { Document } from "./source.js";

/** The position and the exact number text of the value at a pointer. */
type Written = Pick<Document, "locate" | "numberText">;

/** Finds the file in which a value was written, and its pointer there. */
type Trace = (pointer: string) => { file: Written; pointer: string };

/** An operation, and the positions of its fields in the manifest. */
export type LocatedPatch = Written & { patch: Patch };

/** A value, and where each part of it was written. */
type LocatedValue = { value: JsonValue; trace: Trace };

class PatchFailure extends Error {
  readonly fix: string | undefined;

  constructor(message: string, fix?: string) {
    super(message);
    this.fix = fix;
  }
}

/**
 * Applies operations in order, up to the first that fails. The JSON Patch
 * libraries skip or refuse a key named `constructor`, which a schema may have,
 * and none can say where a patched value was written.
 */
export function applyPatches(
  document: Document,
  patches: LocatedPatch[],
  report: Report,
): Document | undefined {
  if (patches.length === 0) return document;
  let current: LocatedValue = {
    value: document.value,
    trace: (pointer) => ({ file: document, pointer }),
  };
  for (const [index, located] of patches.entries()) {
    const { patch } = located;
    const at = located.locate("");
    try {
      if (isInPlace(current, located)) reportNeedless(patch, at, report);
      current = apply(current, located);
    } catch (error) {
      if (!(error instanceof PatchFailure)) throw error;
      const guarded = patches.slice(index).find((p) => p.patch.op !== "test");
      const fix =
        guarded && isInPlace(current, guarded)
          ? "The schema already has the change that this test guards, so the patch is no longer needed."
          : error.fix;
      report.error(at, `This "${patch.op}" fails: ${error.message}.`, fix);
      return undefined;
    }
  }
  const { value, trace } = current;
  return {
    ...document,
    value,
    locate(patched) {
      const { file, pointer } = trace(patched);
      return file.locate(pointer);
    },
    numberText: (pointer) => findNumberText(trace, pointer),
  };
}

function findNumberText(trace: Trace, patched: string): string | undefined {
  const { file, pointer } = trace(patched);
  return file.numberText?.(pointer);
}

/** Two values have the same key only if their numbers were written the same. */
function makeKey({ value, trace }: LocatedValue): string {
  return toExactJsonKey(value, (pointer) => findNumberText(trace, pointer));
}

/** The `value` of an operation. */
function locateOperand(file: Written, value: JsonValue): LocatedValue {
  return { value, trace: (pointer) => ({ file, pointer: `/value${pointer}` }) };
}

function reportNeedless({ path }: Patch, at: Position, report: Report): void {
  report.warn(
    at,
    `This patch is no longer needed: the schema already has that value at ${path}.`,
    "Remove it.",
  );
}

function apply(root: LocatedValue, located: LocatedPatch): LocatedValue {
  const { patch } = located;
  const { path } = patch;
  switch (patch.op) {
    case "test": {
      const found = readValue(root, path);
      const expected = locateOperand(located, patch.value);
      if (makeKey(found) === makeKey(expected)) return root;
      const show = ({ value, trace }: LocatedValue) =>
        findNumberText(trace, "") ?? preview(value);
      throw new PatchFailure(
        `${path} is ${show(found)}, not ${show(expected)}`,
        "The schema is not what the patch was written for. Revise the patch, or remove it.",
      );
    }
    case "remove":
      return remove(root, path);
    case "copy":
      return add(root, path, readValue(root, patch.from));
    case "move":
      if (path.startsWith(`${patch.from}/`)) {
        throw new PatchFailure(`${patch.from} cannot move into itself`);
      }
      return add(remove(root, patch.from), path, readValue(root, patch.from));
    default: {
      const member = locateOperand(located, patch.value);
      if (patch.op === "add") return add(root, path, member);
      readValue(root, path);
      return add(root, path, member, 1);
    }
  }
}

function readValue(root: LocatedValue, path: string): LocatedValue {
  let { value } = root;
  let reached = "";
  for (const key of splitPointer(path)) {
    const member = findChild(value, key);
    reached = extendPointer(reached, key);
    if (member === undefined) {
      throw new PatchFailure(
        `the schema has nothing at ${reached}`,
        (isJsonObject(value) && didYouMean(key, Object.keys(value))) ||
          "Correct the path or, if the patch is no longer needed, remove it.",
      );
    }
    value = member;
  }
  return { value, trace: (pointer) => root.trace(path + pointer) };
}

function remove(root: LocatedValue, path: string): LocatedValue {
  readValue(root, path);
  if (!path) throw new PatchFailure("the whole schema cannot be removed");
  return splice(root, splitPointer(path), 1);
}

function add(
  root: LocatedValue,
  path: string,
  member: LocatedValue,
  replaced = 0,
): LocatedValue {
  const keys = splitPointer(path);
  if (keys.length === 0) return member;
  const parent = extendPointer("", ...keys.slice(0, -1));
  const { value } = readValue(root, parent);
  if (Array.isArray(value)) {
    const last = keys.pop() ?? "";
    const index = last === "-" ? value.length : parseIndex(last);
    if (!(index <= value.length)) {
      throw new PatchFailure(`the list at ${parent} has no place "${last}"`);
    }
    keys.push(String(index));
  } else if (!isJsonObject(value)) {
    throw new PatchFailure(
      `${parent} is ${preview(value)}, which has no members`,
    );
  }
  const patched = splice(root, keys, replaced, member);
  checkLimits(patched.value);
  return patched;
}

/** Makes a copy in which `member` replaces `removed` entries at a path. Only the objects along the path are copied. */
function splice(
  { value, trace }: LocatedValue,
  [key = "", ...rest]: string[],
  removed: number,
  member?: LocatedValue,
): LocatedValue {
  if (rest.length > 0) {
    const child = readValue({ value, trace }, extendPointer("", key));
    member = splice(child, rest, removed, member);
    removed = 1;
  }
  const added = member ? [member.value] : [];
  const shift = Array.isArray(value) ? added.length - removed : 0;
  const kept = Object.entries(value as object) as [string, JsonValue][];
  return {
    value: Array.isArray(value)
      ? value.toSpliced(Number(key), removed, ...added)
      : Object.fromEntries(
          member
            ? [...kept, [key, member.value]]
            : kept.filter(([name]) => name !== key),
        ),
    trace(pointer) {
      const [first, ...inner] = splitPointer(pointer);
      if (member && first === key) {
        return member.trace(extendPointer("", ...inner));
      }
      return shift && Number(first) >= Number(key)
        ? trace(extendPointer("", Number(first) - shift, ...inner))
        : trace(pointer);
    },
  };
}

/** Applies the limits for a file to the patched value, since repeated `copy` operations could make it huge. */
function checkLimits(root: JsonValue): void {
  let count = 0;
  (function visit(value: JsonValue, depth: number) {
    const nests = typeof value === "object" && value !== null;
    if (++count > LIMITS.values || (nests && depth > LIMITS.depth)) {
      throw new PatchFailure(
        "the result is past the limits on size or nesting",
      );
    }
    if (nests) for (const item of Object.values(value)) visit(item, depth + 1);
  })(root, 1);
}

/** Whether the schema already holds the value that an operation writes. */
function isInPlace(root: LocatedValue, located: LocatedPatch): boolean {
  const { patch } = located;
  if (patch.op !== "add" && patch.op !== "replace") return false;
  const keys = splitPointer(patch.path);
  const outer = keys.slice(0, -1);
  const parent = outer.reduce(findChild, root.value);
  const places =
    patch.op === "add" && keys.length > 0 && Array.isArray(parent)
      ? parent.map((_, index) => [...outer, String(index)])
      : [keys];
  const written = makeKey(locateOperand(located, patch.value));
  return places
    .filter((place) => place.reduce(findChild, root.value) !== undefined)
    .map((place) => readValue(root, extendPointer("", ...place)))
    .some((present) => makeKey(present) === written);
}
