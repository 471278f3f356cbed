import { descend, fail, type Check, type Run } from "./run.js";

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isArray(value: unknown): value is unknown[] {
  return Array.isArray(value);
}

/** JSON has no NaN and no Infinity. */
export function isNumber(value: unknown): value is number {
  return Number.isFinite(value);
}

export function isInteger(value: unknown): value is number {
  return Number.isInteger(value);
}

export const anything: Check = () => undefined;

export function nothing(run: Run, _value: unknown): void {
  fail(run, "is not allowed");
}

export function aBoolean(run: Run, value: unknown): void {
  if (typeof value !== "boolean") fail(run, "must be a boolean");
}

export function aNumber(run: Run, value: unknown): void {
  if (!isNumber(value)) fail(run, "must be a number");
}

export function anInteger(run: Run, value: unknown): void {
  if (Number.isSafeInteger(value)) return;
  if (isInteger(value)) safeIntegers(run, value);
  else fail(run, "must be an integer");
}

/** Refuses a value that holds a number past 2^53. `JSON.parse` may have rounded it, so it need not be the one that was sent. */
export function safeIntegers(run: Run, value: unknown): void {
  if (run.unsafeIntegers === "allow" || !holdsUnsafeInteger(run, value)) return;
  run.unsafeIntegers = "refused";
  fail(
    run,
    "must be within ±9007199254740991, since JavaScript rounds larger integers",
  );
}

function holdsUnsafeInteger(run: Run, value: unknown): boolean {
  if (!isCompound(value))
    return isNumber(value) && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  descend(run);
  const holds = Object.values(value).some((inner) =>
    holdsUnsafeInteger(run, inner),
  );
  run.depth--;
  return holds;
}

export function aString(run: Run, value: unknown): void {
  if (typeof value !== "string") fail(run, "must be a string");
}

export function anArray(run: Run, value: unknown): void {
  if (!isArray(value)) fail(run, "must be an array");
}

export function anObject(run: Run, value: unknown): void {
  if (!isObject(value)) fail(run, "must be an object");
}

export function exactly(run: Run, value: unknown, scalar: unknown): void {
  if (value !== scalar) fail(run, () => `must be ${JSON.stringify(scalar)}`);
}

export function among(run: Run, value: unknown, constants: unknown[]): void {
  if (constants.includes(value)) return;
  if (isCompound(value) && constants.some(isCompound)) {
    const identify = identities(run);
    if (constants.map(identify).includes(identify(value))) return;
  }
  failConstants(run, constants);
}

const CONSTANTS_SHOWN = 20;

function failConstants(run: Run, constants: unknown[]): void {
  fail(run, () => {
    const shown = constants
      .slice(0, CONSTANTS_SHOWN)
      .map((constant) => JSON.stringify(constant));
    if (constants.length > CONSTANTS_SHOWN) shown.push("…");
    return `must be ${shown.length > 1 ? "one of " : ""}${shown.join(", ")}`;
  });
}

function isCompound(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

/**
 * Numbers values so that two get the same number exactly when they are equal as
 * JSON. The numbers last for the run, so nested arrays are not read once for each level.
 */
export function identities(run: Run): (value: unknown) => number {
  return (run.identify ??= startIdentities(run));
}

function startIdentities(run: Run): (value: unknown) => number {
  const byValue = new Map<unknown, number>();
  const byContents = new Map<string, number>();
  let next = 0;

  const identifyMembers = (value: object): number => {
    descend(run);
    const contents = isArray(value)
      ? value.map(identify).join()
      : `{${Object.entries(value)
          .filter(([, inner]) => inner !== undefined)
          .map(([key, inner]) => `${identify(key)}:${identify(inner)}`)
          .sort()
          .join()}}`;
    run.depth--;
    const id = byContents.get(contents) ?? next++;
    byContents.set(contents, id);
    return id;
  };

  const identify = (value: unknown): number => {
    const id =
      byValue.get(value) ??
      (isCompound(value) ? identifyMembers(value) : next++);
    byValue.set(value, id);
    return id;
  };
  return identify;
}

/** JSON Schema counts code points, each of which is one or two of a string's units. */
export function isLonger(text: string, limit: number): boolean {
  if (text.length <= limit) return false;
  if (text.length > 2 * limit) return true;
  let count = 0;
  for (let index = 0; index < text.length; count++) {
    index += (text.codePointAt(index) ?? 0) > 0xffff ? 2 : 1;
  }
  return count > limit;
}

export function isShorter(text: string, limit: number): boolean {
  return !isLonger(text, limit - 1);
}

/** Divides the decimals that JSON would write, since in binary 19.99 is no multiple of 0.01. */
export function isMultiple(value: number, divisor: number): boolean {
  if (Number.isSafeInteger(value) && Number.isSafeInteger(divisor)) {
    return value % divisor === 0;
  }
  const [top, bottom] = [toDecimal(value), toDecimal(divisor)];
  const exponent = Math.min(top.exponent, bottom.exponent);
  const scaled = (part: typeof top) =>
    BigInt(part.digits + "0".repeat(part.exponent - exponent));
  return scaled(top) % scaled(bottom) === BigInt(0);
}

function toDecimal(value: number): { digits: string; exponent: number } {
  const [mantissa = "", exponent] = value.toExponential().split("e");
  const [whole = "", fraction = ""] = mantissa.split(".");
  return {
    digits: whole + fraction,
    exponent: Number(exponent) - fraction.length,
  };
}
