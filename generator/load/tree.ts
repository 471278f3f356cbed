import type { JsonObject, JsonValue } from "../model/json.js";
import { LIMITS } from "./limits.js";

/** Where a value and its members start in the text. A member of an object starts at its key. */
export type Place = { offset: number; members?: Map<string, Place> };

export type Fault = { offset: number; message: string; fix?: string };

/** Thrown at a fault that leaves the rest of the text unreadable. */
export class Unreadable extends Error {
  readonly fault: Fault;

  constructor(offset: number, message: string, fix?: string) {
    super(message);
    this.fault = { offset, message, ...(fix && { fix }) };
  }
}

export function tooDeep(offset: number): Unreadable {
  return new Unreadable(
    offset,
    `The file nests more than ${LIMITS.depth} levels deep, which is the limit.`,
    "Move inner schemas to $defs and refer to them.",
  );
}

const MOST_FAULTS = 20;

type Container = { value: JsonObject | JsonValue[]; place: Place };

/** Builds a value and its places from a parser's events, so that every format has the same rules and limits. */
export class Tree {
  value: JsonValue = null;
  place: Place = { offset: 0 };
  readonly faults: Fault[] = [];
  readonly #open: Container[] = [];
  #key = { name: "", offset: 0 };
  #count = 0;

  key(name: string, offset: number): void {
    this.#key = { name, offset };
    if (this.#open.at(-1)?.place.members?.has(name)) {
      this.#fault(
        offset,
        `The key ${JSON.stringify(name)} appears twice in one object.`,
        "Remove or rename one of them.",
      );
    }
  }

  scalar(value: null | boolean | number | string, offset: number): void {
    if (typeof value === "number" && !Number.isFinite(value)) {
      this.#fault(
        offset,
        `This number reads as ${value}, which JSON cannot hold.`,
        "Write a finite number below 1.8e308, or leave the key out.",
      );
    }
    this.#add(value, offset);
  }

  open(value: JsonObject | JsonValue[], offset: number): void {
    if (this.#open.length === LIMITS.depth) throw tooDeep(offset);
    this.#open.push({ value, place: this.#add(value, offset) });
  }

  close(): void {
    this.#open.pop();
  }

  #fault(offset: number, message: string, fix: string): void {
    if (this.faults.length < MOST_FAULTS) {
      this.faults.push({ offset, message, fix });
    }
  }

  #add(value: JsonValue, offset: number): Place {
    if (++this.#count > LIMITS.values) {
      throw new Unreadable(
        offset,
        `The file holds more than ${LIMITS.values.toLocaleString("en")} values, which is the limit.`,
        "Split it into several files.",
      );
    }
    const place = { offset };
    const parent = this.#open.at(-1);
    if (!parent) {
      this.value = value;
      return (this.place = place);
    }
    const members = (parent.place.members ??= new Map<string, Place>());
    if (Array.isArray(parent.value)) {
      members.set(String(parent.value.push(value) - 1), place);
      return place;
    }
    const { name } = this.#key;
    place.offset = this.#key.offset;
    members.set(name, place);
    // An assignment to `__proto__` would set the prototype.
    Object.defineProperty(parent.value, name, {
      value,
      enumerable: true,
      writable: true,
      configurable: true,
    });
    return place;
  }
}
