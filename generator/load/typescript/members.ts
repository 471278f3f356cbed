// Converts the types that contain other types: objects, arrays and intersections.
import { ts } from "@ts-morph/common";
import type { JsonObject, JsonValue } from "../../model/json.js";
import {
  findReferent,
  listBases,
  listDeclarations,
  splitUnion,
} from "./declarations.js";
import type { Definitions } from "./definitions.js";
import { readDocComment } from "./doc-comments.js";
import { isInPackage } from "./imports.js";
import { isInLibrary } from "./program.js";
import {
  intersect,
  simplifyNever,
  convertScalar,
  writeKeyPattern,
} from "./scalars.js";
import {
  spell,
  spellField,
  type Key,
  type Spelling,
  type Spellings,
} from "./spelling.js";
import {
  applyInheritedRules,
  findSubject,
  isIgnored,
  type Tag,
} from "./tags.js";

const { ElementFlags, SymbolFlags, TypeFlags } = ts;

/** Where a type is used. */
export type Use = {
  /** The nearest place in the author's own files, for messages. */
  at: ts.Node;
  spelling?: Spelling | undefined;
  /** The nearest node that depends on no type parameter. Every tag that belongs to the type can be reached from it. */
  origin?: ts.Node | undefined;
  /** The type whose fields or items are being written. */
  whole?: ts.Type | undefined;
  /** The definition whose body this is, which must not become a reference to itself. */
  defines?: ts.Symbol | undefined;
};

/** What this file needs of the converter, to read the types inside a type. */
type Converter = {
  checker: ts.TypeChecker;
  spellings: Spellings;
  definitions: Definitions;
  convertType(type: ts.Type, use: Use): JsonObject;
  refuse(use: Use, message: string): JsonObject;
  warnOfLoss(use: Use, tag: Tag, holder: ts.Node): void;
};

/** The library's interfaces for scalars, such as `String`, which people write by accident for `string`. */
const BOXED = new Map([
  ["String", "string"],
  ["Number", "number"],
  ["Boolean", "boolean"],
]);

/** Whether a type is an array or a tuple, or is made from an interface that extends one. */
export function isList(type: ts.Type): boolean {
  // A string has only the first of these methods, and a typed array only the second.
  const hasMethod = (name: string) =>
    type.getProperty(name)?.declarations?.some(isInLibrary) === true;
  const [declaration] = listDeclarations(type.getSymbol());
  return (
    ["concat", "every"].every(hasMethod) ||
    (declaration?.name?.text === "ArrayLike" && isInLibrary(declaration))
  );
}

export function isCallable(type: ts.Type): boolean {
  return (
    type.getCallSignatures().length + type.getConstructSignatures().length > 0
  );
}

/** The properties that JSON has: the public fields whose key is a string, and which no tag leaves out. */
export function listProperties(type: ts.Type): ts.Symbol[] {
  const isHidden = (declaration: ts.Declaration) =>
    (ts.isAccessor(declaration) && ts.isClassLike(declaration.parent)) ||
    ts.getCombinedModifierFlags(declaration) &
      ts.ModifierFlags.NonPublicAccessibilityModifier ||
    (!isInLibrary(declaration) && isIgnored(readDocComment(declaration)));
  return type
    .getProperties()
    .filter(({ escapedName }) => !/^__[@#]/.test(String(escapedName)))
    .filter(({ declarations }) => !declarations?.slice(0, 1).some(isHidden));
}

/** The schema of a type that is no union and no scalar. */
export function convertStructure(
  converter: Converter,
  type: ts.Type,
  use: Use,
): JsonObject {
  const { checker, spellings } = converter;
  if (type.isIntersection()) return convertIntersection(converter, type, use);
  const { spelling } = use;
  const source =
    spelling && "node" in spelling && spellings.findSource(spelling);
  if (source) warnOfOuterTags(converter, source, use);
  if (checker.isArrayType(type) || checker.isTupleType(type))
    return convertTuple(converter, type as ts.TypeReference, use);
  if (isList(type)) return convertExtendedArray(converter, type, use);

  const symbol = type.getSymbol();
  const isBuiltIn = listDeclarations(symbol).some(isInLibrary);
  const boxed = isBuiltIn && BOXED.get(type.symbol.name);
  if (boxed) return { type: boxed };
  if (isBuiltIn ? type.symbol.name === "Object" : isMemberless(checker, type))
    return { type: ["object", "array", "string", "number", "boolean"] };
  const hasMethods = () =>
    type.getProperties().some(({ flags }) => flags & SymbolFlags.Method);
  const isData =
    type.flags & TypeFlags.Object &&
    !isCallable(type) &&
    !(isBuiltIn && hasMethods());
  if (isData) return convertObject(converter, type, use);
  return converter.refuse(
    use,
    `JSON cannot carry the type ${checker.typeToString(type)}.`,
  );
}

/**
 * Whether a type is `{}`, which is any value but null. An empty interface stays an object, since
 * others extend it and fields are added to it.
 */
function isMemberless(checker: ts.TypeChecker, type: ts.Type): boolean {
  return (
    (type.flags & TypeFlags.Object) !== 0 &&
    listDeclarations(type.getSymbol()).length === 0 &&
    type.getProperties().length === 0 &&
    checker.getIndexInfosOfType(type).length === 0 &&
    !isCallable(type)
  );
}

function convertIntersection(
  converter: Converter,
  { types }: ts.IntersectionType,
  { at, origin, spelling }: Use,
): JsonObject {
  const { checker } = converter;
  const use = { at, origin, spelling };
  const write = (part: ts.Type) => converter.convertType(part, use);
  // An object that is intersected with a scalar is a brand, as in `string & { brand: "Id" }`. It exists only for the compiler.
  const scalars = types.filter(
    (part) =>
      !(part.flags & TypeFlags.NonPrimitive) && convertScalar(checker, part),
  );
  if (scalars.length > 0) return intersect(scalars.map(write));
  const hasList = types.some((part) => isList(part));
  const parts = types
    .filter((part) => !isMemberless(checker, part))
    .map((part) =>
      hasList && !isList(part)
        ? convertIndexed(converter, part, use)
        : write(part),
    );
  return intersect(parts.length > 0 ? parts : types.map(write));
}

/** The schema of a property, an item or the values of an index signature. */
function convertField(
  converter: Converter,
  { owner, key, value }: { owner: ts.Type; key: Key; value: ts.Type },
  { at, origin, spelling: written }: Use,
): JsonObject | false {
  const { spellings } = converter;
  const mapped = owner.getSymbol()?.declarations?.find(ts.isMappedTypeNode);
  const around = written ?? (mapped && spell(mapped));
  const [field] = key.declarations ?? [];
  const found = around && spellings.findMember(around, key);
  const spelling = found ?? (field && spellField(field));
  return simplifyNever(converter.convertType(value, { at, origin, spelling }));
}

/** Warns of a tag on a whole type, such as `@minItems`, that is lost when another type is derived from its items or fields. */
function warnOfOuterTags(
  converter: Converter,
  spelling: Spelling,
  use: Use,
): void {
  const group =
    "parts" in spelling ? spelling : converter.spellings.unfold(spelling);
  const holder = group?.declaration;
  const tag =
    holder &&
    !isInLibrary(holder) &&
    readDocComment(holder).tags.find((one) =>
      ["object", "array", "any"].includes(findSubject(one) ?? ""),
    );
  if (tag) converter.warnOfLoss(use, tag, holder);
  for (const part of group?.parts ?? []) warnOfOuterTags(converter, part, use);
}

function convertTuple(
  converter: Converter,
  owner: ts.TypeReference,
  use: Use,
): JsonObject {
  const { checker } = converter;
  const isTuple = checker.isTupleType(owner);
  const flags = isTuple
    ? (owner.target as ts.TupleType).elementFlags
    : [ElementFlags.Rest];
  const rest = flags.indexOf(ElementFlags.Rest);
  if (rest !== -1 && rest < flags.length - 1) {
    return converter.refuse(
      use,
      "JSON Schema cannot describe items that follow the rest of a tuple.",
    );
  }
  const schemas = checker
    .getTypeArguments(owner)
    .slice(0, flags.length)
    .map((value, index) => {
      const key = isTuple ? { name: String(index) } : {};
      return convertField(converter, { owner, key, value }, use);
    });
  const prefixItems = rest === -1 ? schemas : schemas.slice(0, -1);
  const minItems = flags.filter((one) => one === ElementFlags.Required).length;
  return {
    type: "array",
    ...(prefixItems.length > 0 && { prefixItems }),
    items: schemas[rest] ?? false,
    ...(minItems > 0 && { minItems }),
  };
}

/** An interface that extends an array or a tuple. */
function convertExtendedArray(
  converter: Converter,
  type: ts.Type,
  use: Use,
): JsonObject {
  for (const { name, flags, declarations = [] } of listProperties(type)) {
    const [at] = declarations.filter((one) => !isInLibrary(one));
    if (!at || flags & SymbolFlags.Optional || /^(?:\d+|length)$/.test(name))
      continue;
    converter.refuse({ at }, "JSON cannot carry a property of an array.");
  }
  for (const base of spellBases(type, use))
    warnOfOuterTags(converter, base, use);
  return convertIndexed(converter, type, use);
}

/** What a type says of an array through its numbered properties and its `length`, as `{ 0: Id }` does. */
function convertIndexed(
  converter: Converter,
  owner: ts.Type,
  use: Use,
): JsonObject {
  const { checker } = converter;
  const value = owner.getNumberIndexType();
  const items =
    value && convertField(converter, { owner, key: {}, value }, use);
  const numbered: JsonValue[] = [];
  let minItems = 0;
  for (const property of listProperties(owner)) {
    const { name, flags, declarations } = property;
    if (!/^\d{1,3}$/.test(name)) continue;
    const value = checker.getTypeOfSymbol(property);
    const key = { name, declarations };
    numbered[Number(name)] = convertField(
      converter,
      { owner, key, value },
      use,
    );
    if (!(flags & SymbolFlags.Optional))
      minItems = Math.max(minItems, Number(name) + 1);
  }
  const length = owner.getProperty("length");
  const lengths = length ? splitUnion(checker.getTypeOfSymbol(length)) : [];
  const sizes = lengths.every((one) => one.isNumberLiteral())
    ? lengths.map(({ value }) => ({ minItems: value, maxItems: value }))
    : [];
  return {
    type: "array",
    ...(numbered.length > 0 && {
      prefixItems: Array.from(
        numbered,
        (one?: JsonValue) => one ?? items ?? true,
      ),
    }),
    ...(items !== undefined && { items }),
    ...(minItems > 0 && { minItems }),
    ...(sizes.length > 0 && { anyOf: sizes }),
  };
}

function spellBases(type: ts.Type, { spelling }: Use) {
  const around = spelling && "node" in spelling ? spelling : undefined;
  return listBases(type.getSymbol()).map((node) => ({
    ...(around ?? spell(node)),
    node,
  }));
}

/** An object is open, as it is in TypeScript. A base that is a definition is referred to, and not written out. */
function convertObject(
  converter: Converter,
  owner: ts.Type,
  use: Use,
): JsonObject {
  const { checker, definitions, spellings } = converter;
  const allOf: JsonObject[] = [];
  const bases: { symbol: ts.Symbol; type: ts.Type }[] = [];
  /** The rules that redeclared properties keep from a base that is written out. */
  const kept = new Map<string, Tag[]>();
  const canInherit = !isClosed(checker, owner.getSymbol());
  for (const base of spellBases(owner, use)) {
    const symbol = canInherit && definitions.findSpelled(base);
    const type = symbol && definitions.getType(symbol);
    const overrides = type ? listOverrides(checker, owner, type) : [];
    if (symbol && type && !overrides.some(({ replaces }) => replaces)) {
      allOf.push(definitions.refer(symbol));
      bases.push({ symbol, type });
      continue;
    }
    warnOfOuterTags(converter, base, { ...use, origin: base.node });
    for (const { name, rules } of overrides) kept.set(name, rules);
  }

  const properties = new Map<string, JsonValue>();
  const required: string[] = [];
  for (const property of listProperties(owner)) {
    const { name, flags, declarations } = property;
    const isInherited = bases.some(
      ({ symbol, type }) =>
        isSame(type.getProperty(name), property) &&
        !definitions.isMissingFromCore(symbol, name),
    );
    if (isInherited) continue;
    const value = checker.getTypeOfSymbol(property);
    const key = { name, declarations };
    const schema = convertField(converter, { owner, key, value }, use);
    // A mapped type keeps a field's description, even where it changes the field's type.
    const [field] = declarations ?? [];
    const about = field && !isInLibrary(field) && readDocComment(field).text;
    if (schema && about) schema["description"] ??= about;
    if (schema) applyInheritedRules(schema, kept.get(name) ?? []);
    properties.set(name, schema);
    if (!(flags & SymbolFlags.Optional) && !mayBeUndefined(value))
      required.push(name);
  }
  /** A class has its own symbol for an inherited property whose type mentions `this`, and so does a generic base. */
  function isSame(inBase: ts.Symbol | undefined, property: ts.Symbol) {
    return (
      inBase === property ||
      (inBase?.valueDeclaration &&
        inBase.valueDeclaration === property.valueDeclaration)
    );
  }

  const schema: JsonObject = {
    type: "object",
    ...(allOf.length > 0 && { allOf }),
    ...(properties.size > 0 && { properties: Object.fromEntries(properties) }),
    ...(required.length > 0 && { required }),
  };
  const inherited = bases.flatMap(({ type }) =>
    checker.getIndexInfosOfType(type),
  );
  const patterns = new Map<string, JsonValue>();
  for (const index of checker.getIndexInfosOfType(owner)) {
    const { keyType: type, type: value, declaration } = index;
    if (inherited.includes(index) || type.flags & TypeFlags.ESSymbol) continue;
    const key = { type, declarations: declaration && [declaration] };
    const values = convertField(converter, { owner, key, value }, use);
    const pattern = writeKeyPattern(type);
    if (pattern === undefined) {
      const name = checker.typeToString(type);
      converter.refuse(use, `JSON cannot carry keys of the type ${name}.`);
    } else if (type.flags & TypeFlags.String) {
      schema["additionalProperties"] = values;
      const spelling =
        use.spelling &&
        spellings.findMember(use.spelling, { ...key, wantsKeys: true });
      const names = converter.convertType(type, { at: use.at, spelling });
      if (names["$ref"] !== undefined) schema["propertyNames"] = names;
    } else patterns.set(pattern, values);
  }
  if (patterns.size > 0)
    schema["patternProperties"] = Object.fromEntries(patterns);
  return schema;
}

/**
 * The properties that a type declares again, each with the rules of its base that it does not restate.
 * One `replaces` the base's if it restates a rule, or changes only the comment. Then the base cannot apply as a whole.
 */
function listOverrides(checker: ts.TypeChecker, type: ts.Type, base: ts.Type) {
  return listProperties(base).flatMap((inBase) => {
    const { name, valueDeclaration: old } = inBase;
    const own = type.getProperty(name);
    const field = own?.valueDeclaration;
    if (!own || !field || !old || field === old) return [];
    const { text, tags } = readDocComment(field);
    const all = readDocComment(old).tags.filter(findSubject);
    const rules = all.filter(
      (rule) => !tags.some((tag) => tag.name === rule.name),
    );
    const isSameType =
      checker.getTypeOfSymbol(own) === checker.getTypeOfSymbol(inBase);
    const isOurs = !isInPackage(old.getSourceFile().fileName);
    const replaces =
      isOurs &&
      (rules.length < all.length ||
        (isSameType && (text !== "" || tags.length > 0)));
    return { name, rules, replaces };
  });
}

/**
 * `additionalProperties` sees only the properties beside it, so an interface with that tag, or
 * with such a base, lists them all.
 */
function isClosed(
  checker: ts.TypeChecker,
  symbol: ts.Symbol | undefined,
  seen = new Set<ts.Symbol>(),
): boolean {
  if (!symbol || seen.has(symbol)) return false;
  seen.add(symbol);
  return (
    listDeclarations(symbol)
      .flatMap((declaration) => readDocComment(declaration).tags)
      .some(({ name }) => name === "additionalProperties") ||
    listBases(symbol).some((base) =>
      isClosed(checker, findReferent(checker, base), seen),
    )
  );
}

function mayBeUndefined(type: ts.Type): boolean {
  return (type.isUnion() ? type.types : [type]).some(
    ({ flags }) => flags & (TypeFlags.Undefined | TypeFlags.Void),
  );
}
