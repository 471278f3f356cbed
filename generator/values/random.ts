import { hash } from "node:crypto";

/** Gives a whole number from `low` to `high`, both included. */
export type Random = (low: number, high: number) => number;

/** The same seed gives the same numbers on every platform. */
export function seedRandom(seed: string): Random {
  let draws = 0;
  return (low, high) => {
    const digest = hash("sha256", `${draws++}:${seed}`);
    return low + (parseInt(digest.slice(0, 8), 16) % (high - low + 1));
  };
}

/** The same items, starting from one picked at random. */
export function rotateRandomly<T>(items: readonly T[], random: Random): T[] {
  const start = random(0, Math.max(items.length - 1, 0));
  return [...items.slice(start), ...items.slice(0, start)];
}
