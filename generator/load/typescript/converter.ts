import { ts } from "@ts-morph/common";
import { toJsonKey, type JsonObject } from "../../model/json.js";
import { readNumber } from "../exact-numbers.js";
import { LIMITS } from "../limits.js";
import type { Reader } from "../reader.js";
import {
  findReferent,
  isTypeDeclaration,
  listDeclarations,
  splitUnion,
} from "./declarations.js";
import { writeReference, type Definitions } from "./definitions.js";
import { listMemberComments, readDocComment } from "./doc-comments.js";
import { findTag, NOT_JSON_FIX } from "./diagnostics.js";
import { Matcher } from "./matching.js";
import { isList, convertStructure, type Use } from "./members.js";
import { isInLibrary, locateNode } from "./program.js";
import { convertScalar, unite } from "./scalars.js";
import type { Spellings } from "./spelling.js";
import {
  applyDocComment,
  findSubject,
  findTypeTag,
  isSizedInteger,
  requireIntegers,
  type Tag,
} from "./tags.js";

const { TypeFlags } = ts;

/** Thrown when types expand past a limit. It ends the reading of the file. */
export class EndlessType extends Error {}

export const MOST_DEPTH = LIMITS.depth / 4;
const MOST_TYPES = LIMITS.values / 10;
/**
 * A type that holds more objects and arrays than this gets a name at its second use. Repeating it
 * could double the schema at each level.
 */
const MOST_REPEATED = 20;

/** An object or an array that has no name in the source. */
type Structure = {
  type: ts.Type;
  name?: string;
  /** What was written at its first use, if it is too large to repeat. */
  large?: JsonObject;
};

/** Turns the types of one file into schemas. */
export class Converter {
  readonly reader: Reader;
  readonly checker: ts.TypeChecker;
  readonly spellings: Spellings;
  readonly definitions: Definitions;
  /** The finished definitions, by name. */
  readonly schemas = new Map<string, JsonObject>();
  /** The declaration that each schema came from. */
  readonly origins = new WeakMap<JsonObject, ts.Node>();
  /** Where the checker gave `any` for a type that it could not work out. */
  readonly unresolved: ts.Node[] = [];
  readonly #matcher: Matcher = new Matcher(this);
  /** The entries are keyed by type and spelling. */
  readonly #structures = new Map<string, Structure>();
  /** The structures that are being written out, from the outermost. */
  readonly #open: Structure[] = [];
  /** The searches for lost tags that were already made, so that none is repeated. */
  readonly #searched = new Set<string>();
  /** How many structures have been written out. */
  #count = 0;

  constructor(
    reader: Reader,
    checker: ts.TypeChecker,
    spellings: Spellings,
    definitions: Definitions,
  ) {
    this.reader = reader;
    this.checker = checker;
    this.spellings = spellings;
    this.definitions = definitions;
  }

  define(symbol: ts.Symbol, name: string): void {
    const [at] = listDeclarations(symbol);
    if (!at) return;
    const schema = this.convertType(this.definitions.getType(symbol), {
      at,
      origin: at,
      spelling: this.spellings.unfoldDeclared(symbol),
      defines: symbol,
    });
    this.schemas.set(name, schema);
    this.origins.set(schema, at);
  }

  refuse({ at }: Use, message: string): JsonObject {
    const { reader } = this;
    reader.report.error(locateNode(reader, at), message, NOT_JSON_FIX);
    return {};
  }

  /** Warns of a tag that may belong to a type whose spelling could not be followed. */
  warnOfLoss({ at, origin = at }: Use, tag: Tag, holder: ts.Node): void {
    const { reader } = this;
    const owner = ts.getNameOfDeclaration(holder as ts.Declaration)?.getText();
    reader.report.warn(
      locateNode(reader, isInLibrary(origin) ? at : origin),
      `The doc tags of ${owner ?? "a member"}, such as @${tag.name}, may be lost in the type that is computed here.`,
      "Write the type out, with its tags.",
    );
  }

  convertType(type: ts.Type, use: Use): JsonObject {
    return this.#matcher.writeUnion(splitUnion(type), { ...use, whole: type });
  }

  /** Converts the members of a type, and applies the doc comment of its declaration. */
  writeDocumented(
    members: ts.Type[],
    declaration: ts.Node,
    use: Use,
  ): JsonObject {
    const { reader, checker, definitions } = this;
    const declared = checker.getTypeAtLocation(declaration);
    const isNarrowed = members.length < splitUnion(declared).length;
    // A generated type has the tags of its schema, but cannot say that a number is whole.
    const isExact = members.every(
      ({ flags }) =>
        flags & (TypeFlags.StringLike | TypeFlags.BooleanLike | TypeFlags.Null),
    );
    const foreign = isExact ? undefined : definitions.referToField(declaration);
    if (foreign && !isNarrowed) return foreign;

    // The prose about a helper such as `Merge` does not describe the types that are made with it.
    const isHelper =
      isTypeDeclaration(declaration) &&
      !listDeclarations(use.defines).includes(declaration);
    const written = readDocComment(declaration);
    const isRule = (tag: Tag) => findSubject(tag) ?? tag.name === "format";
    const comment = isHelper
      ? { text: "", tags: written.tags.filter(isRule) }
      : {
          ...written,
          text: [
            written.text,
            isNarrowed ? "" : listMemberComments(declaration, checker),
          ]
            .filter(Boolean)
            .join("\n\n"),
        };
    const isSized =
      comment.tags.some(isSizedInteger) && countLevels(members) >= 0;
    const given =
      findTypeTag(comment) ?? (isSized ? { type: "integer" } : undefined);
    const isNumeric = given?.type === "integer" || given?.type === "number";
    const levels = isNumeric ? countLevels(members) : -1;
    const narrows = levels >= 0;
    // JSDoc's own `@type` often only repeats what the type says.
    const repeats =
      given?.isJsDoc &&
      members.every((one) => this.#findJsonType(one) === given.type);
    const replaces = given && !narrows && !repeats;
    let schema = replaces
      ? { type: given.type }
      : this.#matcher.writeUnion(members, use);
    if (narrows && given?.type === "integer") requireIntegers(schema, levels);
    if (
      comment.tags.some(({ name }) => name === "nullable") ||
      (replaces && members.some(({ flags }) => flags & TypeFlags.Null))
    ) {
      const { anyOf = [schema] } = schema;
      schema = unite([...(anyOf as JsonObject[]), { type: "null" }]);
    }
    const say =
      (severity: "error" | "warn") =>
      (tag: Tag, message: string, fix: string) =>
        reader.report[severity](
          locateNode(reader, declaration, tag.offset),
          message,
          fix,
        );
    applyDocComment(schema, comment, {
      error: say("error"),
      warn: say("warn"),
      isNarrowed,
    });
    this.origins.set(schema, use.at);
    return foreign ? { allOf: [foreign, schema] } : schema;
  }

  #findJsonType(type: ts.Type): unknown {
    const { checker } = this;
    if (isList(type)) return "array";
    return (convertScalar(checker, type) ?? { type: "object" })["type"];
  }

  /** Converts members from the checker's types alone. `use.spelling` is the spelling that could not be followed. */
  writeUnspelled(members: ts.Type[], use: Use): JsonObject[] {
    const { checker, definitions } = this;
    const { whole, defines } = use;
    const findOther = (type: ts.Type) => {
      const symbol = definitions.findByType(type);
      return symbol === defines ? undefined : symbol;
    };
    const isWhole =
      whole?.isUnion() && splitUnion(whole).length === members.length;
    const union = whole && isWhole && findOther(whole);
    if (union) return [definitions.refer(union)];

    return members.map((type) => {
      if (type.flags & TypeFlags.Any && type !== checker.getAnyType())
        this.unresolved.push(use.at);
      const scalar = convertScalar(checker, type);
      const symbol = !scalar && findOther(type);
      if (symbol) return definitions.refer(symbol);
      if (!type.isLiteral()) this.#checkForLoss(type, use);
      if (!scalar)
        return this.writeStructure(type, { ...use, spelling: undefined });
      const literal = type.isNumberLiteral() && this.#findLiteral(type, use);
      return literal ? { ...scalar, const: readNumber(literal) } : scalar;
    });
  }

  /**
   * Looks for a tag that may be lost because a type's spelling is unknown. The fields of an object
   * lose none, since the checker finds their declarations.
   */
  #checkForLoss(type: ts.Type, use: Use): void {
    const { origin } = use;
    const subject = String(this.#findJsonType(type));
    if (!origin || !["string", "number", "array"].includes(subject)) return;
    const key = `${subject} in ${this.spellings.number(origin)}`;
    if (this.#searched.has(key)) return;
    this.#searched.add(key);
    const isLost = (tag: Tag) =>
      [subject, "any"].includes(findSubject(tag) ?? "");
    const lost = findTag(this.checker, origin, isLost);
    if (lost) this.warnOfLoss(use, lost.tag, lost.holder);
  }

  /** Reads a number from its source text, since the checker has rounded it. */
  #findLiteral(type: ts.Type, { spelling }: Use): string | undefined {
    const node = spelling && "node" in spelling ? spelling.node : undefined;
    const symbol =
      type.getSymbol() ?? (node && findReferent(this.checker, node));
    const holder = symbol?.valueDeclaration;
    const written =
      holder && "initializer" in holder
        ? (holder.initializer as ts.Node | undefined)
        : node;
    return /^(-?[\d.][\w.+-]*)(?: as const)?$/.exec(
      written?.getText() ?? "",
    )?.[1];
  }

  /** Converts an object or an array. One that contains itself, or that is too large to repeat, gets a name. */
  writeStructure(type: ts.Type, use: Use): JsonObject {
    const { spellings, schemas, origins } = this;
    const open = this.#open;
    const { spelling, origin } = use;
    const key = [
      spellings.number(type),
      spelling ? spellings.fingerprint(spelling) : spellings.number(origin),
    ].join();
    const structure = this.#structures.get(key) ?? { type };
    this.#structures.set(key, structure);
    // A type can stay the same while its spelling grows, as with `Tree<T | null>` inside `Tree<T>`.
    const [, repeated] = open.filter((outer) => outer.type === type);
    const known =
      structure.name !== undefined || open.includes(structure)
        ? structure
        : repeated;
    if (known) return writeReference(this.#name(known));
    const { large } = structure;
    if (large) this.#name(structure);

    this.#checkLimits(type, use);
    const before = this.#count++;
    open.push(structure);
    const schema = convertStructure(this, type, use);
    open.pop();
    const { name } = structure;
    if (name === undefined) {
      if (this.#count - before > MOST_REPEATED) structure.large = schema;
      return schema;
    }
    schemas.set(name, schema);
    origins.set(schema, use.at);
    if (large) replaceCopy(large, schema, writeReference(name));
    return writeReference(name);
  }

  #name(structure: Structure): string {
    const { aliasSymbol, symbol } = structure.type as Partial<ts.Type>;
    const [declaration] = listDeclarations(aliasSymbol ?? symbol);
    const own =
      declaration && !isInLibrary(declaration) && declaration.name?.text;
    const wanted = own || (structure.large ? "Shared" : "Recursive");
    return (structure.name ??= this.definitions.freeName(wanted));
  }

  #checkLimits({ symbol }: ts.Type, { at }: Use): void {
    const { reader } = this;
    const open = this.#open;
    if (open.length < MOST_DEPTH && this.#count < MOST_TYPES) return;
    const isEndless =
      open.length < MOST_DEPTH ||
      open.some((outer) => outer.type.symbol === symbol);
    reader.report.error(
      locateNode(reader, at),
      isEndless
        ? `This type keeps growing as it is written out, past the limit of ${open.length < MOST_DEPTH ? `${MOST_TYPES} types` : `${MOST_DEPTH} levels`}.`
        : `This type is nested more than ${MOST_DEPTH} levels deep, which is the limit.`,
      "Give an inner type a name, and let a generic type refer to itself only with the same arguments.",
    );
    throw new EndlessType();
  }
}

/** Turns the first use of a type into a reference, unless tags have changed it there. */
function replaceCopy(
  copy: JsonObject,
  schema: JsonObject,
  reference: JsonObject,
): void {
  const { description: _kept, ...keywords } = copy;
  if (toJsonKey(keywords) !== toJsonKey(schema)) return;
  for (const keyword of Object.keys(keywords))
    Reflect.deleteProperty(copy, keyword);
  Object.assign(copy, reference);
}

/**
 * Counts the arrays and maps around the most deeply nested number in some types. The count is
 * negative if they hold no number.
 */
function countLevels(types: ts.Type[], seen = new Set<ts.Type>()): number {
  const levels = types.map((type) => {
    if (type.flags & TypeFlags.NumberLike) return 0;
    if (seen.has(type) || !(type.flags & TypeFlags.StructuredType))
      return -Infinity;
    const inside = new Set([...seen, type]);
    if (type.isUnionOrIntersection()) return countLevels(type.types, inside);
    const inner = type.getStringIndexType() ?? type.getNumberIndexType();
    return inner && seen.size < MOST_DEPTH
      ? 1 + countLevels([inner], inside)
      : -Infinity;
  });
  return levels.reduce((most, level) => Math.max(most, level), -Infinity);
}
