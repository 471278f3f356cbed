import { resolve } from "node:path";
import { ts } from "@ts-morph/common";
import { addDigits, findFreeName } from "../../model/namer.js";
import type { JsonObject } from "../../model/json.js";
import {
  findReferent,
  getDeclaredName,
  isReference,
  listDeclarations,
  listParameters,
  referWithDefaults,
} from "./declarations.js";
import type { OtherInputs } from "./other-inputs.js";
import { isInLibrary } from "./program.js";
import { spell, type Spellings, type Written } from "./spelling.js";

/**
 * An input's definitions so far, by the place of their declaration, so that a type which two of
 * its files use is defined once.
 */
export type Defined = Map<string, { uri: string; name: string }>;

/** Decides which types become definitions, which input owns each, and what it is called. */
export class Definitions {
  /** The definitions of this file. The collection grows as references reach further types. */
  readonly own = new Map<ts.Symbol, string>();
  readonly #checker: ts.TypeChecker;
  readonly #spellings: Spellings;
  readonly #others: OtherInputs;
  readonly #uri: string;
  readonly #defined: Defined;
  readonly #taken: Set<string>;
  /** The exported generic types that are read with their defaults, each with a reference that fills the defaults in. */
  readonly #defaults = new Map<ts.Symbol, ts.TypeNode>();

  constructor(
    checker: ts.TypeChecker,
    spellings: Spellings,
    others: OtherInputs,
    uri: string,
    defined: Defined,
  ) {
    this.#checker = checker;
    this.#spellings = spellings;
    this.#others = others;
    this.#uri = uri;
    this.#defined = defined;
    this.#taken = new Set([...defined.values()].map(({ name }) => name));
  }

  /** Lets a generic type be a definition if all its parameters have defaults. Says whether the type can now be one. */
  admit(symbol: ts.Symbol): boolean {
    const [declaration] = listDeclarations(symbol);
    const parameters = listParameters(symbol);
    const hasDefaults =
      parameters.length > 0 && parameters.every((one) => one.default);
    if (declaration?.name && hasDefaults && !this.#defaults.has(symbol))
      this.#defaults.set(symbol, referWithDefaults(declaration));
    return this.#isPlain(symbol) || this.#defaults.has(symbol);
  }

  /** The type that a definition describes. */
  getType(symbol: ts.Symbol): ts.Type {
    const node = this.#defaults.get(symbol);
    return node
      ? this.#checker.getTypeFromTypeNode(node)
      : this.#checker.getDeclaredTypeOfSymbol(symbol);
  }

  /**
   * The definition that a node names. A generic type with other arguments than its defaults is not
   * a definition, and is written out in place.
   */
  findSpelled(written: Written): ts.Symbol | undefined {
    const { node } = written;
    const symbol = isReference(node) && findReferent(this.#checker, node);
    if (!symbol) return undefined;
    const defaults = this.#defaults.get(symbol);
    const isDefinition = defaults
      ? this.#spellings.fingerprint(written) ===
        this.#spellings.fingerprint(spell(defaults))
      : this.#isPlain(symbol);
    return isDefinition ? symbol : undefined;
  }

  /** The definition of a type, as far as the checker remembers its name. */
  findByType(type: ts.Type): ts.Symbol | undefined {
    return [type.aliasSymbol, type.getSymbol()].find(
      (symbol) =>
        symbol &&
        (this.#isPlain(symbol) || this.#defaults.has(symbol)) &&
        this.getType(symbol) === type,
    );
  }

  /** A reference to a type's definition, which is added if it is new. */
  refer(symbol: ts.Symbol): JsonObject {
    const foreign = this.#others.refer(symbol);
    if (foreign) return foreign;
    const { uri, name } = this.#place(symbol, getDeclaredName(symbol));
    return writeReference(name, uri === this.#uri ? "" : uri);
  }

  /** A reference to a property of another input's generated type, whose schema says more than that type can. */
  referToField(declaration: ts.Node): JsonObject | undefined {
    return this.#others.referToField(declaration);
  }

  /** Whether a type of the SDK has a property that the core's definition lacks. */
  isMissingFromCore(symbol: ts.Symbol, property: string): boolean {
    return this.#others.isMissingFromCore(symbol, property);
  }

  /** Gives a type the name under which it is exported. Undefined if it is another input's, or has another name already. */
  export(symbol: ts.Symbol, wanted: string): string | undefined {
    const isForeign = this.#others.refer(symbol) !== undefined;
    if (isForeign || this.#defined.has(locate(symbol))) return undefined;
    return this.#place(symbol, wanted).name;
  }

  /** The name that a type has, here or in another input. */
  getName(symbol: ts.Symbol): string {
    return this.#defined.get(locate(symbol))?.name ?? getDeclaredName(symbol);
  }

  /** Takes a name, with a number after it if it is in use. */
  freeName(wanted: string): string {
    const name = findFreeName(
      [wanted],
      (each) => this.#taken.has(each),
      addDigits,
    );
    this.#taken.add(name);
    return name;
  }

  #isPlain(symbol: ts.Symbol): boolean {
    const [declaration] = listDeclarations(symbol);
    return (
      declaration !== undefined &&
      !isInLibrary(declaration) &&
      listParameters(symbol).length === 0
    );
  }

  #place(symbol: ts.Symbol, wanted: string): { uri: string; name: string } {
    let home = this.#defined.get(locate(symbol));
    if (!home) {
      home = { uri: this.#uri, name: this.freeName(wanted) };
      this.#defined.set(locate(symbol), home);
      this.own.set(symbol, home.name);
    }
    return home;
  }
}

export function writeReference(name: string, uri = ""): JsonObject {
  return { $ref: `${uri}#/$defs/${encodeURIComponent(name)}` };
}

function locate(symbol: ts.Symbol): string {
  const [declaration] = listDeclarations(symbol);
  if (!declaration) throw new Error(`${symbol.name} is not a type`);
  return `${resolve(declaration.getSourceFile().fileName)}:${declaration.pos}`;
}
