// Pairs the members of a type, which the checker gives, with the parts of its spelling.
import { ts } from "@ts-morph/common";
import { isJsonObject, type JsonObject } from "../../model/json.js";
import { isField, isTypeDeclaration, splitUnion } from "./declarations.js";
import type { Definitions } from "./definitions.js";
import { readDocComment } from "./doc-comments.js";
import { isInPackage } from "./imports.js";
import { isList, type Use } from "./members.js";
import { isInLibrary } from "./program.js";
import { intersect, convertScalar, unite } from "./scalars.js";
import type { Group, Spelling, Spellings, Written } from "./spelling.js";

const { TypeFlags } = ts;

/** The members of a type that one part of its spelling accounts for. */
type Branch = {
  types: ts.Type[];
  /** `isAlone` says that the type has no other branch. */
  write(isAlone: boolean): JsonObject[];
};

/** What this file needs of the converter, to write the members once they are paired. */
type Writer = {
  checker: ts.TypeChecker;
  spellings: Spellings;
  definitions: Definitions;
  writeDocumented(
    members: ts.Type[],
    declaration: ts.Node,
    use: Use,
  ): JsonObject;
  writeUnspelled(members: ts.Type[], use: Use): JsonObject[];
  writeStructure(type: ts.Type, use: Use): JsonObject;
};

export class Matcher {
  readonly #writer: Writer;
  /** The members of a set that are scalar types with more than one value, such as `string`. */
  readonly #wide = new WeakMap<ReadonlySet<ts.Type>, ts.Type[]>();

  constructor(writer: Writer) {
    this.#writer = writer;
  }

  /** Writes the members that the spelling accounts for, in its order and with its names, and then the rest. */
  writeUnion(members: ts.Type[], use: Use): JsonObject {
    const branches = use.spelling
      ? this.#match(use.spelling, new Set(members), use, true)
      : [];
    const left = listUnmatched(members, branches);
    const isAlone = branches.length === 1 && left.length === 0;
    const own = new Set(members);
    const written = branches.flatMap((branch) => {
      const isReduced = !branch.types.some((type) => own.has(type));
      return branch.write(isAlone).map((schema) => ({ schema, isReduced }));
    });
    // A constant that the checker has reduced away adds nothing beside a plain `string`.
    const plain = written
      .filter(({ schema }) => Object.keys(schema).length === 1)
      .map(({ schema }) => schema["type"])
      .filter(Boolean);
    return unite([
      ...written
        .filter(
          ({ schema, isReduced }) =>
            !isReduced || !plain.includes(schema["type"]),
        )
        .map(({ schema }) => schema),
      ...this.#writer.writeUnspelled(left, use),
    ]);
  }

  /** The branches for those of the members that a spelling accounts for. `isWhole` says that it stands for them all. */
  #match(
    spelling: Spelling,
    members: ReadonlySet<ts.Type>,
    use: Use,
    isWhole: boolean,
  ): Branch[] {
    if ("parts" in spelling)
      return this.#matchGroup(spelling, members, use, isWhole);
    const { spellings, definitions } = this.#writer;
    const symbol = definitions.findSpelled(spelling);
    const type = spellings.findType(spelling);
    if (!type) {
      const types = symbol && this.#findInstances(symbol, members);
      return symbol && types
        ? [{ types, write: () => [definitions.refer(symbol)] }]
        : this.#matchInside(spelling, members, use, isWhole);
    }

    const all = splitUnion(type);
    const types = all.filter((one) => this.#isAmong(one, members));
    if (types.length === 0) return [];
    if (symbol && types.length === all.length)
      return [{ types, write: () => [definitions.refer(symbol)] }];
    const inner = { ...use, origin: spelling.node, whole: type };
    const branches = this.#matchInside(spelling, new Set(types), inner, true);
    const left = listUnmatched(types, branches);
    const write = () =>
      this.#writer.writeUnspelled(left, { ...inner, spelling });
    return left.length > 0 ? [...branches, { types: left, write }] : branches;
  }

  /** The members that a generic definition with its defaults stands for. The checker may make a new type for each use of it. */
  #findInstances(
    symbol: ts.Symbol,
    members: ReadonlySet<ts.Type>,
  ): ts.Type[] | undefined {
    const { checker, definitions } = this.#writer;
    const found = splitUnion(definitions.getType(symbol)).map((wanted) =>
      [...members].find(
        (one) =>
          one.getSymbol() === wanted.getSymbol() &&
          checker.isTypeAssignableTo(one, wanted) &&
          checker.isTypeAssignableTo(wanted, one),
      ),
    );
    return found.every((one) => one !== undefined) ? found : undefined;
  }

  /** The checker reduces `"auto" | Url` to `string`, though the tags of `Url` may reject `"auto"`. */
  #isAmong(type: ts.Type, members: ReadonlySet<ts.Type>): boolean {
    if (members.has(type)) return true;
    if (!isScalar(this.#writer.checker, type)) return false;
    let wide = this.#wide.get(members);
    if (!wide) {
      wide = [...members].filter(
        (one) => !one.isLiteral() && isScalar(this.#writer.checker, one),
      );
      this.#wide.set(members, wide);
    }
    return wide.some((one) =>
      this.#writer.checker.isTypeAssignableTo(type, one),
    );
  }

  #matchGroup(
    { declaration, ...group }: Group,
    members: ReadonlySet<ts.Type>,
    use: Use,
    isWhole: boolean,
  ): Branch[] {
    if (declaration && !isInLibrary(declaration))
      return this.#matchDocumented(declaration, group, members, use, isWhole);
    const { parts, all } = group;
    const [only] = parts;
    if (!all || parts.length === 1) {
      const each = isWhole && parts.length === 1;
      const branches = parts.flatMap((one) =>
        this.#match(one, members, use, each),
      );
      if (!all || !only) return branches;
      // `T & {}` may stay an intersection.
      const left = listUnmatched([...members], branches);
      return [...branches, ...this.#matchIntersections(group, left, use)];
    }
    return (
      this.#matchFactors(parts, members, use, isWhole) ?? [
        ...this.#matchShared(parts, members, use),
        ...this.#matchIntersections(group, [...members], use),
      ]
    );
  }

  #matchDocumented(
    declaration: ts.Node,
    inner: Group,
    members: ReadonlySet<ts.Type>,
    outer: Use,
    isWhole: boolean,
  ): Branch[] {
    const file = declaration.getSourceFile();
    const isOwn =
      file === outer.at.getSourceFile() || !isInPackage(file.fileName);
    const at = isOwn && isField(declaration) ? declaration : outer.at;
    // A field without a written type has the one that the checker infers.
    const isInferred = inner.parts.length === 0;
    const origin = isInferred ? declaration : outer.origin;
    const use = { ...outer, at, origin, spelling: inner };
    const branches = isWhole ? [] : this.#match(inner, members, use, false);
    const types = isWhole
      ? [...members]
      : isInferred
        ? splitUnion(
            this.#writer.checker.getTypeAtLocation(declaration),
          ).filter((one) => members.has(one))
        : [...new Set(branches.flatMap((branch) => branch.types))];
    if (types.length === 0 && !isWhole) return [];
    const write = (isAlone: boolean) => {
      // The constants of a union are still joined into one list if only their descriptions differ.
      const isPlain = readDocComment(declaration).tags.length === 0;
      if (!isAlone && isPlain && branches.length > 0)
        return branches.flatMap((branch) => branch.write(false));
      return [this.#writer.writeDocumented(types, declaration, use)];
    };
    return [{ types, write }];
  }

  /** An intersection as it is written. The checker multiplies `A & (B | C)` out, and forgets the names in it. */
  #matchFactors(
    parts: Spelling[],
    members: ReadonlySet<ts.Type>,
    use: Use,
    isWhole: boolean,
  ): Branch[] | undefined {
    const { spellings } = this.#writer;
    const factors = parts.flatMap((spelling) => {
      const types = spellings.listTypes(spelling)?.flatMap(splitUnion);
      return types ? { spelling, types } : [];
    });
    const isObject = (type: ts.Type): boolean =>
      type.isIntersection()
        ? type.types.every(isObject)
        : (type.flags & TypeFlags.Object) !== 0 && !isList(type);
    // An object that is intersected with a scalar or an array is a brand, which `members.ts` leaves out.
    const withObjects = factors.filter(({ types }) => types.some(isObject));
    const isPlain = [0, parts.length].includes(withObjects.length);
    // Under `Exclude` or a lookup, the members may be only some of the intersection's.
    const { origin, whole } = use;
    const size =
      origin && whole && ts.isIntersectionTypeNode(origin)
        ? splitUnion(whole).length
        : factors.reduce((product, { types }) => product * types.length, 1);
    const isComplete = isWhole && members.size === size;
    if (factors.length < parts.length || !isPlain || !isComplete)
      return undefined;
    const write = () =>
      factors.map(({ spelling, types }) =>
        this.writeUnion(types, { at: use.at, origin, spelling }),
      );
    return [{ types: [...members], write: () => [intersect(write())] }];
  }

  /**
   * Finds the members that several parts of an intersection describe together. In `Id & Short`,
   * both parts describe one `string`.
   */
  #matchShared(
    parts: Spelling[],
    members: ReadonlySet<ts.Type>,
    use: Use,
  ): Branch[] {
    const { checker } = this.#writer;
    return [...members].flatMap((member) => {
      if (member.isIntersection()) return [];
      // The checker reduces `Id & "a"` to `"a"`, though the tags of `Id` still apply.
      const wider = [checker.getStringType(), checker.getNumberType()].filter(
        (one) => one !== member && checker.isTypeAssignableTo(member, one),
      );
      const matches = parts
        .map((part) =>
          this.#match(part, new Set([member]), use, false).concat(
            wider.flatMap((one) =>
              this.#match(part, new Set([one]), use, false).filter(
                ({ types }) => types.includes(one),
              ),
            ),
          ),
        )
        .filter((branches) => branches.length > 0);
      const coversMember = ({ types }: Branch) => types.includes(member);
      if (!matches.flat().some(coversMember)) return [];
      const write = (isAlone: boolean) => {
        const each = matches.map((branches) =>
          unite(branches.flatMap((branch) => branch.write(isAlone))),
        );
        const own = wider.length > 0 && convertScalar(checker, member);
        return [intersect(own ? [own, ...each.filter(hasNameOrTag)] : each)];
      };
      return { types: [member], write };
    });
  }

  #matchIntersections(group: Group, members: ts.Type[], use: Use): Branch[] {
    return members
      .filter((member) => member.isIntersection())
      .filter(({ types }) =>
        group.parts.every(
          (part) =>
            this.#match(part, new Set(types), use, false).length > 0 ||
            !this.#writer.spellings.listTypes(part),
        ),
      )
      .map((type) => ({
        types: [type],
        write: () => [
          this.#writer.writeStructure(type, { ...use, spelling: group }),
        ],
      }));
  }

  /** Matches what a node unfolds to, or else the node itself. */
  #matchInside(
    written: Written,
    members: ReadonlySet<ts.Type>,
    use: Use,
    isWhole: boolean,
  ): Branch[] {
    const { checker, spellings } = this.#writer;
    const unfolded = spellings.unfold(written);
    if (unfolded) return this.#match(unfolded, members, use, isWhole);

    const { node } = written;
    const source = spellings.findSource(written);
    const scalars = [...members].filter((one) => isScalar(checker, one));
    if (isStructure(node)) {
      // A member may lead back to what was unfolded on the way here.
      const spelling = { ...written, within: [] };
      const shaped = this.#listShaped(written, members, use).map((type) => ({
        types: [type],
        write: () => [this.#writer.writeStructure(type, { ...use, spelling })],
      }));
      // A mapped type leaves the scalars of its source as they are.
      const kept = source && this.#match(source, new Set(scalars), use, false);
      return [...shaped, ...(kept ?? [])];
    }
    // A spelling that cannot be followed may stand for any scalar, so another part's tags must not be applied to that scalar.
    const isKnown = ts.isEnumDeclaration(node) || spellings.findType(written);
    const types = isKnown ? [...members] : scalars;
    const write = () =>
      this.#writer.writeUnspelled(types, { ...use, spelling: written });
    return types.length > 0 ? [{ types, write }] : [];
  }

  /** The members that an object, an array or a tuple in the source can have become. */
  #listShaped(
    written: Written,
    members: ReadonlySet<ts.Type>,
    use: Use,
  ): ts.Type[] {
    const { checker, spellings } = this.#writer;
    const { node } = written;
    if (spellings.findType(written))
      return [...members].filter(({ flags }) => flags & TypeFlags.Object);
    const shaped = [...members].filter((type) => {
      // Every `Pick` and `Omit` has the same declaration, so their keys must tell them apart.
      const isSpelled = ({ name, declarations }: ts.Symbol) =>
        spellings.findMember(written, { name, declarations })?.parts.length !==
        0;
      if (type.getSymbol()?.declarations?.includes(node as ts.Declaration))
        return (
          !ts.isMappedTypeNode(node) || type.getProperties().every(isSpelled)
        );
      if (ts.isArrayTypeNode(node)) return checker.isArrayType(type);
      // A tuple that is only a rest is an array, and a mapped type keeps the form of an array.
      const mayBeList =
        ts.isTupleTypeNode(node) || spellings.findSource(written);
      return (
        mayBeList && (checker.isArrayType(type) || checker.isTupleType(type))
      );
    });
    if (shaped.length < 2) return shaped;
    const hasSpelledItems = (type: ts.Type) => {
      const items = type.getNumberIndexType();
      const spelling = items && spellings.findMember(written, {});
      if (!spelling) return true;
      const all = splitUnion(items);
      const branches = this.#match(spelling, new Set(all), use, false);
      return all.every((one) =>
        branches.some(({ types }) => types.includes(one)),
      );
    };
    return shaped.filter(hasSpelledItems);
  }
}

/** Whether a scalar's schema says more than the checker does. */
function hasNameOrTag(schema: JsonObject): boolean {
  const { anyOf = [], allOf = [], ...rest } = schema;
  return (
    Object.keys(rest).some((key) => !["type", "const", "enum"].includes(key)) ||
    [anyOf, allOf].flat().filter(isJsonObject).some(hasNameOrTag)
  );
}

function listUnmatched(members: ts.Type[], branches: Branch[]): ts.Type[] {
  const matched = new Set(branches.flatMap(({ types }) => types));
  return members.filter((member) => !matched.has(member));
}

/** Whether a type is a string, a number, a boolean or null, with or without a brand. */
function isScalar(checker: ts.TypeChecker, type: ts.Type): boolean {
  const { Any, Unknown, NonPrimitive } = TypeFlags;
  return (type.isIntersection() ? type.types : [type]).some(
    (part) =>
      !(part.flags & (Any | Unknown | NonPrimitive)) &&
      convertScalar(checker, part),
  );
}

function isStructure(node: ts.Node): boolean {
  return (
    ts.isTypeLiteralNode(node) ||
    ts.isMappedTypeNode(node) ||
    ts.isArrayTypeNode(node) ||
    ts.isTupleTypeNode(node) ||
    (isTypeDeclaration(node) && !ts.isEnumDeclaration(node))
  );
}
