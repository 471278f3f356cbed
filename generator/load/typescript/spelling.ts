// The checker says what a type is, but forgets how it was written: to it, an alias
// `Id` of `string` is `string`, without the name and the doc tags. So each type is
// read together with its spelling, which this file follows through aliases, type
// arguments, lookups and conditions. A spelling only adds names and tags to what
// the checker says, and where it cannot be followed, `diagnostics.ts` warns of the tags.
import { ts } from "@ts-morph/common";
import {
  findReferent,
  isField,
  isReference,
  isTypeDeclaration,
  listBases,
  listDeclarations,
  listParameters,
  splitUnion,
} from "./declarations.js";

export type Spelling = Written | Group;

/** A type as it is written, or the declaration of an interface or a class. */
export type Written = {
  node: ts.Node;
  /** What the type parameters in it stand for. The parameter of a mapped type stands for a key. */
  bindings: ReadonlyMap<ts.Symbol, Spelling | { key: Key }>;
  /** The nodes that were unfolded on the way here. Unfolding one again would loop forever. */
  within: readonly ts.Node[];
};

/** The parts of a union, or of an intersection if `all` is set. */
export type Group = {
  parts: Spelling[];
  all?: boolean;
  /** The declaration whose doc comment applies to the whole. */
  declaration?: ts.Node;
};

/** A property or an item by its name, or an index signature by the type of its keys. */
export type Key = {
  name?: string;
  type?: ts.Type;
  /** Where the checker says that the property comes from. */
  declarations?: readonly ts.Node[] | undefined;
  /** Asks how an index signature's keys are written, not its values. */
  wantsKeys?: boolean;
};

const NONE: Group = { parts: [] };

export function spell(node: ts.Node): Written {
  return { node, bindings: new Map(), within: [] };
}

/** A field as it is declared. */
export function spellField(field: ts.Node, around = spell(field)): Group {
  const node = isField(field) ? field.type : undefined;
  return { parts: node ? [{ ...around, node }] : [], declaration: field };
}

export class Spellings {
  readonly #checker: ts.TypeChecker;
  readonly #parameters = new Map<ts.Node, ts.Symbol[]>();
  readonly #fingerprints = new WeakMap<Spelling, number>();
  readonly #keyNames = new Map<ts.Type, Set<string | undefined>>();
  readonly #numbers = new Map<unknown, number>();

  constructor(checker: ts.TypeChecker) {
    this.#checker = checker;
  }

  /** The type of a node, unless it depends on a type parameter. */
  findType({ node }: Written): ts.Type | undefined {
    return ts.isTypeNode(node) && this.#listFreeParameters(node).length === 0
      ? this.#checker.getTypeFromTypeNode(node)
      : undefined;
  }

  /**
   * Unfolds a spelling by one step, such as from an alias to its target. Undefined if it cannot be
   * unfolded, or the result is unknown.
   */
  unfold(written: Written): Group | undefined {
    const { node, bindings } = written;
    if (written.within.includes(node)) return undefined;
    const inner = (part: ts.Node) => ({ ...written, node: part });
    if (ts.isUnionTypeNode(node)) return { parts: node.types.map(inner) };
    if (ts.isIntersectionTypeNode(node)) {
      // The `{}` of `NonNullable` says nothing that the checker does not know.
      const parts = node.types.filter(
        (part) => !ts.isTypeLiteralNode(part) || part.members.length > 0,
      );
      return { parts: parts.map(inner), all: true };
    }
    if (isWrapper(node)) return { parts: [inner(node.type)] };

    const deeper = { ...written, within: [...written.within, node] };
    if (ts.isIndexedAccessTypeNode(node)) return this.#lookUp(node, deeper);
    if (ts.isConditionalTypeNode(node)) return this.#chooseBranch(node, deeper);
    const symbol = isReference(node) && findReferent(this.#checker, node);
    if (!symbol) return undefined;
    const bound = bindings.get(symbol);
    if (bound) return "key" in bound ? undefined : { parts: [bound] };
    const given = (node.typeArguments ?? []).map(inner);
    return this.unfoldDeclared(symbol, given, deeper.within);
  }

  /** What is declared under a name, with the doc comment of each declaration. */
  unfoldDeclared(
    symbol: ts.Symbol,
    given: Spelling[] = [],
    within: Written["within"] = [],
  ): Group | undefined {
    const declarations = listDeclarations(symbol);
    const [first] = declarations;
    if (!first) return undefined;
    const bindings = this.#bind(symbol, given, within);
    const node = ts.isTypeAliasDeclaration(first) ? first.type : first;
    if (node.kind === ts.SyntaxKind.IntrinsicKeyword) return undefined;
    return declarations.reduce<Group>(
      (inner, declaration) => ({ parts: [inner], declaration }),
      { parts: [{ node, bindings, within }] },
    );
  }

  /**
   * Finds how a field or an item of a type is written. The result is empty if the type has no such
   * field, and undefined if that is unknown.
   */
  findMember(owner: Spelling, key: Key): Group | undefined {
    if ("parts" in owner) {
      const found = owner.parts.map((part) => this.findMember(part, key));
      return found.every((part) => part !== undefined)
        ? { parts: found.filter(isFound), all: owner.all === true }
        : undefined;
    }
    const type = this.findType(owner);
    if (type && splitUnion(type).every((one) => this.#lacks(one, key)))
      return NONE;
    const unfolded = this.unfold(owner);
    if (unfolded) return this.findMember(unfolded, key);

    const { node } = owner;
    const isItem = key.name === undefined || /^\d+$/.test(key.name);
    if (ts.isMappedTypeNode(node)) return this.#findMapped(node, owner, key);
    if (ts.isTypeLiteralNode(node) || isTypeDeclaration(node))
      return this.#findDeclared(owner, key);
    if (ts.isArrayTypeNode(node) && isItem)
      return { parts: [{ ...owner, node: node.elementType }] };
    if (ts.isTupleTypeNode(node) && isItem)
      return this.#findItem(node, owner, key);
    const fields = key.declarations?.map((field) => spellField(field));
    return fields?.length ? { parts: fields, all: true } : undefined;
  }

  /** The type whose keys and modifiers a mapped type takes: the `T` of `Partial<T>` and `Pick<T, K>`. */
  findSource({ node, ...around }: Written): Written | undefined {
    if (!ts.isMappedTypeNode(node)) return undefined;
    const { constraint } = node.typeParameter;
    const parameter =
      constraint &&
      findReferent(this.#checker, constraint)?.declarations?.find(
        ts.isTypeParameterDeclaration,
      );
    const keys = parameter?.constraint ?? constraint;
    // The keys of a `Record` extend `keyof any`.
    return keys &&
      ts.isTypeOperatorNode(keys) &&
      keys.type.kind !== ts.SyntaxKind.AnyKeyword
      ? { ...around, node: keys.type }
      : undefined;
  }

  /** The types of a spelling's alternatives. Undefined if one of them depends on a type parameter. */
  listTypes(spelling: Spelling): ts.Type[] | undefined {
    if (!("parts" in spelling)) {
      const type = this.findType(spelling);
      if (type) return [type];
      const unfolded = this.unfold(spelling);
      // These take only some of the members of what they unfold to.
      const isExact =
        !ts.isConditionalTypeNode(spelling.node) &&
        !ts.isIntersectionTypeNode(spelling.node);
      return unfolded && isExact ? this.listTypes(unfolded) : undefined;
    }
    const lists = spelling.parts.map((part) => this.listTypes(part));
    const isKnown = lists.length === 1 || (lists.length > 1 && !spelling.all);
    return isKnown && lists.every((list) => list !== undefined)
      ? lists.flat()
      : undefined;
  }

  /** A number that two spellings share only if they give a type the same names and tags. */
  fingerprint(spelling: Spelling): number {
    let print = this.#fingerprints.get(spelling);
    if (print === undefined) {
      const traits = this.#listTraits(spelling);
      print = (traits.length === 1 && traits[0]) || this.number(traits.join());
      this.#fingerprints.set(spelling, print);
    }
    return print;
  }

  /** Gives each different value a number of its own. */
  number(value: unknown): number {
    const number = this.#numbers.get(value) ?? this.#numbers.size + 1;
    this.#numbers.set(value, number);
    return number;
  }

  /** The argument or the default for each parameter of a generic type. */
  #bind(symbol: ts.Symbol, given: Spelling[], within: Written["within"]) {
    const bindings = new Map<ts.Symbol, Spelling>();
    for (const [index, parameter] of listParameters(symbol).entries()) {
      const key = this.#checker.getSymbolAtLocation(parameter.name);
      const argument =
        given[index] ??
        (parameter.default && {
          node: parameter.default,
          bindings: new Map(bindings),
          within,
        });
      if (key && argument) bindings.set(key, argument);
    }
    return bindings;
  }

  #listTraits(spelling: Spelling): number[] {
    const print = (part: Spelling | { key: Key } | undefined) =>
      !part || "key" in part
        ? this.number(part?.key.name ?? part?.key.type)
        : this.fingerprint(part);
    if ("parts" in spelling) {
      const { parts, all, declaration } = spelling;
      const marks = [all, declaration].filter(Boolean);
      return [...marks.map((mark) => this.number(mark)), ...parts.map(print)];
    }
    const { node, bindings } = spelling;
    const parameters = this.#listFreeParameters(node);
    const symbol = isReference(node) && findReferent(this.#checker, node);
    if (symbol && listDeclarations(symbol).length > 0) {
      const given = node.typeArguments?.map((one) => ({
        ...spelling,
        node: one,
      }));
      const bound = this.#bind(symbol, given ?? [], spelling.within).values();
      return [this.number(symbol), ...[...bound].map(print)];
    }
    const isLookup = ts.isIndexedAccessTypeNode(node) && parameters.length > 0;
    const unfolded =
      (isLookup || (symbol && bindings.has(symbol))) && this.unfold(spelling);
    if (unfolded) return [this.fingerprint(unfolded)];
    const hasMembers =
      isTypeDeclaration(node) ||
      (ts.isTypeLiteralNode(node) && node.members.length > 0) ||
      ts.isMappedTypeNode(node) ||
      ts.isConditionalTypeNode(node);
    if (hasMembers || symbol) {
      const bound = parameters.map((one) => print(bindings.get(one)));
      return [this.number(node), ...bound];
    }
    // Anything else, such as `Id[]`, is the same wherever it is written.
    const traits = [this.number(`kind ${node.kind}`)];
    if (ts.isLiteralTypeNode(node) || ts.isTypeQueryNode(node))
      return [...traits, this.number(node.getText())];
    node.forEachChild(
      (child) => void traits.push(print({ ...spelling, node: child })),
    );
    return traits;
  }

  /** The type parameters that a node uses and does not declare. An interface uses only its own. */
  #listFreeParameters(node: ts.Node): ts.Symbol[] {
    let found = this.#parameters.get(node);
    if (found) return found;
    const checker = this.#checker;
    if (isTypeDeclaration(node)) {
      const { symbol } = checker.getTypeAtLocation(node);
      found = listParameters(symbol).flatMap(
        ({ name }) => checker.getSymbolAtLocation(name) ?? [],
      );
    } else {
      const used = new Set<ts.Symbol>();
      const symbol = isReference(node) && findReferent(checker, node);
      if (symbol && symbol.flags & ts.SymbolFlags.TypeParameter)
        used.add(symbol);
      node.forEachChild((child) => {
        for (const one of this.#listFreeParameters(child)) used.add(one);
      });
      const isInside = (declaration: ts.Node) =>
        ts.findAncestor(declaration, (above) => above === node) !== undefined;
      found = [...used].filter((one) => !one.declarations?.some(isInside));
    }
    this.#parameters.set(node, found);
    return found;
  }

  #lacks(type: ts.Type, { name }: Key): boolean {
    const isObject = type.flags & ts.TypeFlags.StructuredType;
    if (!isObject) return !(type.flags & ts.TypeFlags.Any);
    return (
      (name === undefined || !type.getProperty(name)) &&
      this.#checker.getIndexInfosOfType(type).length === 0
    );
  }

  /** The keys that a type stands for in a lookup. */
  #listKeys(written: Written): Key[] | undefined {
    const symbol = findReferent(this.#checker, written.node);
    const bound = symbol && written.bindings.get(symbol);
    if (bound && "key" in bound) return [bound.key];
    return this.listTypes(written)?.flatMap(splitUnion).map(toKey);
  }

  #lookUp(node: ts.IndexedAccessTypeNode, around: Written): Group | undefined {
    const owner = { ...around, node: node.objectType };
    const parts = this.#listKeys({ ...around, node: node.indexType })?.map(
      (key) => this.findMember(owner, key),
    );
    return parts?.every((part) => part !== undefined) && parts.some(isFound)
      ? { parts: parts.filter(isFound) }
      : undefined;
  }

  /** The branches that a condition takes, or both if that cannot be told. */
  #chooseBranch(node: ts.ConditionalTypeNode, around: Written): Group {
    const checker = this.#checker;
    const subject = { ...around, node: node.checkType };
    const bindings = new Map(around.bindings);
    const inferred = findInferredItem(node.extendsType);
    const key = inferred && checker.getSymbolAtLocation(inferred.name);
    const item = key && this.findMember(subject, {});
    if (item) bindings.set(key, item);

    const wanted = this.listTypes({ ...around, node: node.extendsType });
    const isPattern = hasInfer(node.extendsType);
    const passes = (type: ts.Type) => {
      if (type.flags & ts.TypeFlags.Any) return undefined;
      if (inferred) return checker.isArrayLikeType(type);
      if (isPattern) return undefined;
      return wanted?.some((one) => checker.isTypeAssignableTo(type, one));
    };
    const outcomes = this.listTypes(subject)?.flatMap(splitUnion).map(passes);
    const symbol = findReferent(checker, node.checkType);
    const isForEach = symbol && symbol.flags & ts.SymbolFlags.TypeParameter;
    const mayPass = isForEach
      ? outcomes?.some((outcome) => outcome !== false)
      : outcomes?.every((outcome) => outcome !== false);
    // The lookup of an optional field includes `undefined`, which alone may make the condition fail.
    const mayFail =
      ts.isIndexedAccessTypeNode(node.checkType) ||
      outcomes?.some((outcome) => !outcome);
    const branches = [
      ...(mayPass === false ? [] : [node.trueType]),
      ...(mayFail === false ? [] : [node.falseType]),
    ].filter(({ kind }) => kind !== ts.SyntaxKind.NeverKeyword);
    return {
      parts: branches.map((one) => ({ ...around, bindings, node: one })),
    };
  }

  #findMapped(
    node: ts.MappedTypeNode,
    owner: Written,
    key: Key,
  ): Group | undefined {
    const { name, constraint } = node.typeParameter;
    const parameter = this.#checker.getSymbolAtLocation(name);
    if (!parameter || !constraint || !node.type) return undefined;
    const keys = { ...owner, node: constraint };
    if (key.wantsKeys) {
      const source = this.findSource(owner);
      return source ? this.findMember(source, key) : { parts: [keys] };
    }
    const mayHave = (type: ts.Type) => this.#mayHaveKey(type, key.name);
    if (!node.nameType && this.listTypes(keys)?.some(mayHave) === false)
      return NONE;
    // After `as`, the checker links a property to its source only if its name is unchanged.
    const isSameKey = !node.nameType || key.declarations?.length;
    const bindings = new Map(owner.bindings);
    if (isSameKey) bindings.set(parameter, { key });
    return { parts: [{ ...owner, node: node.type, bindings }] };
  }

  /** Whether a mapped type over some keys may have a property. A set keeps this quick for thousands of keys. */
  #mayHaveKey(keys: ts.Type, name: string | undefined): boolean {
    let names = this.#keyNames.get(keys);
    if (!names) {
      names = new Set(splitUnion(keys).map((one) => toKey(one).name));
      this.#keyNames.set(keys, names);
    }
    return names.has(name) || names.has(undefined);
  }

  #findDeclared(owner: Written, key: Key): Group | undefined {
    const checker = this.#checker;
    const type = checker.getTypeAtLocation(owner.node);
    const property =
      key.name === undefined ? undefined : type.getProperty(key.name);
    const field = property
      ? property.declarations?.[0]
      : this.#findIndex(type, key)?.declaration;
    const holder = field && ts.isParameter(field) ? field.parent : field;
    const isOwn = (node: ts.Node) => node === holder?.parent;
    if (!field || !(type.getSymbol()?.declarations ?? []).some(isOwn)) {
      const inBases = listBases(type.getSymbol()).map((node) =>
        this.findMember({ ...owner, node }, key),
      );
      if (inBases.includes(undefined)) return undefined;
      return inBases.find((one) => one && isFound(one)) ?? NONE;
    }
    if (key.wantsKeys && ts.isIndexSignatureDeclaration(field)) {
      const node = field.parameters[0]?.type;
      return node && { parts: [{ ...owner, node }] };
    }
    // Of the members of a union, only the one that the property comes from has it.
    const isOther =
      key.declarations?.length && !key.declarations.includes(field);
    return isOther ? NONE : spellField(field, owner);
  }

  /** The index signature that applies to a key. */
  #findIndex(type: ts.Type, { name, type: given }: Key) {
    const checker = this.#checker;
    const isNumber = name === undefined || /^\d+$/.test(name);
    const wanted =
      given ??
      (isNumber ? checker.getNumberType() : checker.getStringLiteralType(name));
    const infos = checker.getIndexInfosOfType(type);
    const isString = ({ keyType }: ts.IndexInfo) =>
      keyType.flags & ts.TypeFlags.String;
    return (
      infos.find(
        (info) =>
          !isString(info) && checker.isTypeAssignableTo(wanted, info.keyType),
      ) ?? infos.find(isString)
    );
  }

  #findItem(
    { elements }: ts.TupleTypeNode,
    owner: Written,
    key: Key,
  ): Group | undefined {
    const parts: Spelling[] = [];
    for (const [index, node] of elements.entries()) {
      const left = Number(key.name) - index;
      if (!isRest(node)) {
        if (left === 0) return { parts: [{ ...owner, node }] };
        parts.push({ ...owner, node });
        continue;
      }
      if (key.name !== undefined && index < elements.length - 1)
        return undefined;
      const inRest = key.name === undefined ? key : { name: String(left) };
      const found = this.findMember({ ...owner, node: node.type }, inRest);
      if (!found || key.name !== undefined) return found;
      parts.push(found);
    }
    return key.name === undefined ? { parts } : NONE;
  }
}

function toKey(type: ts.Type): Key {
  return type.isStringLiteral() || type.isNumberLiteral()
    ? { name: String(type.value) }
    : { type };
}

function isFound({ parts, declaration }: Group): boolean {
  return parts.length > 0 || declaration !== undefined;
}

function isRest(node: ts.Node): node is ts.RestTypeNode | ts.NamedTupleMember {
  return (
    ts.isRestTypeNode(node) ||
    (ts.isNamedTupleMember(node) && node.dotDotDotToken !== undefined)
  );
}

/** Whether a node has the values of the one type that it holds. */
function isWrapper(node: ts.Node): node is ts.Node & { type: ts.TypeNode } {
  return (
    ts.isParenthesizedTypeNode(node) ||
    ts.isNamedTupleMember(node) ||
    ts.isOptionalTypeNode(node) ||
    (ts.isTypeOperatorNode(node) &&
      node.operator === ts.SyntaxKind.ReadonlyKeyword)
  );
}

function hasInfer(node: ts.Node): boolean {
  return ts.isInferTypeNode(node) || node.forEachChild(hasInfer) === true;
}

/** The `U` of `(infer U)[]` or `Array<infer U>`. */
function findInferredItem(
  list: ts.Node,
): ts.TypeParameterDeclaration | undefined {
  if (isWrapper(list)) return findInferredItem(list.type);
  let item: ts.Node | undefined;
  if (ts.isArrayTypeNode(list)) item = list.elementType;
  else if (
    ts.isTypeReferenceNode(list) &&
    /^(?:Readonly)?Array$/.test(list.typeName.getText())
  ) {
    item = list.typeArguments?.[0];
  }
  while (item && isWrapper(item)) item = item.type;
  return item && ts.isInferTypeNode(item) ? item.typeParameter : undefined;
}
