import {
  splitPointer,
  type JsonObject,
  type JsonValue,
} from "../model/json.js";
import { LIMITS } from "./limits.js";
import { parseNumber } from "./number-literals.js";

/** Where a value and its items or fields start in the text. A field starts at its key. */
export type Place = {
  key: string | number;
  offset: number;
  /** The JSON text of a number that was rounded. */
  exact?: string;
  members?: Place[];
  /** The children by key. The map is made when one is first asked for. */
  index?: Map<string, Place>;
};

export type TextDiagnostic = { offset: number; message: string; fix?: string };

/** Thrown at an error that leaves the rest of the text unreadable. */
export class Unreadable extends Error {
  readonly diagnostic: TextDiagnostic;

  constructor(offset: number, message: string, fix?: string) {
    super(message);
    this.diagnostic = { offset, message, ...(fix && { fix }) };
  }
}

export function refuseDepth(offset: number): Unreadable {
  return new Unreadable(
    offset,
    `The file nests more than ${LIMITS.depth} levels deep, which is the limit.`,
    "Move inner schemas to $defs and refer to them.",
  );
}

const MAX_DIAGNOSTICS = 20;

type Container = { value: JsonObject | JsonValue[]; place: Place };

/** Builds a value and its places from a parser's events, so that every format has the same rules and limits. */
export class Tree {
  value: JsonValue = null;
  place: Place = { key: "", offset: 0 };
  readonly diagnostics: TextDiagnostic[] = [];
  hasRoundedNumbers = false;
  readonly #open: Container[] = [];
  #member = this.place;
  #count = 0;

  key(name: string, offset: number): void {
    this.#member = { key: name, offset };
    if (Object.hasOwn(this.#open.at(-1)?.value ?? {}, name)) {
      this.#report(
        offset,
        `The key ${JSON.stringify(name)} appears twice in one object.`,
        "Remove or rename one of them.",
      );
    }
  }

  scalar(value: null | boolean | string, offset: number): void {
    this.#add(value, offset);
  }

  /** `literal` is the text from which the parser read `value`. */
  number(value: number, literal: string, offset: number): void {
    if (!Number.isFinite(value)) {
      this.#report(
        offset,
        `This number reads as ${value}, which JSON cannot hold.`,
        "Write a finite number below 1.8e308, or leave the key out.",
      );
    }
    const place = this.#add(value, offset);
    const { exact } = parseNumber(literal);
    if (exact === undefined) return;
    place.exact = exact;
    this.hasRoundedNumbers = true;
  }

  open(value: JsonObject | JsonValue[], offset: number): void {
    if (this.#open.length === LIMITS.depth) throw refuseDepth(offset);
    this.#open.push({ value, place: this.#add(value, offset) });
  }

  close(): void {
    this.#open.pop();
  }

  #report(offset: number, message: string, fix: string): void {
    if (this.diagnostics.length < MAX_DIAGNOSTICS) {
      this.diagnostics.push({ offset, message, fix });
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
    const parent = this.#open.at(-1);
    if (!parent) {
      this.value = value;
      this.place.offset = offset;
      return this.place;
    }
    let place = this.#member;
    if (Array.isArray(parent.value)) {
      place = { key: parent.value.push(value) - 1, offset };
    } else if (place.key === "__proto__") {
      // An assignment would set the prototype.
      const own = {
        value,
        enumerable: true,
        writable: true,
        configurable: true,
      };
      Object.defineProperty(parent.value, place.key, own);
    } else {
      parent.value[place.key] = value;
    }
    if (parent.place.members) parent.place.members.push(place);
    else parent.place.members = [place];
    return place;
  }
}

/** The place of the value at a pointer, or of its nearest ancestor. */
export function findPlace(root: Place, pointer: string): Place {
  let place = root;
  for (const key of splitPointer(pointer)) {
    place.index ??= new Map(place.members?.map((m) => [String(m.key), m]));
    const member = place.index.get(key);
    if (!member) break;
    place = member;
  }
  return place;
}
