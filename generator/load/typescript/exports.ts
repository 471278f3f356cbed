// The types that a file exports, and the names that they get.
import { ts } from "@ts-morph/common";
import type { JsonObject } from "../../model/json.js";
import type { Reader } from "../reader.js";
import {
  findPlace,
  findReferent,
  getDeclaredName,
  listBases,
  listDeclarations,
  resolveAlias,
  splitUnion,
} from "./declarations.js";
import type { Definitions } from "./definitions.js";
import { readDocComment } from "./doc-comments.js";
import { isCallable, listProperties } from "./members.js";
import { isInLibrary, locateNode } from "./program.js";
import { findTypeTag, isIgnored } from "./tags.js";

type Export = {
  name: string;
  symbol: ts.Symbol;
  /** Where it is exported. */
  at: ts.Node;
};

type Absence = Export & { cause: string; fix: string };

/**
 * The exported types, with those in exported namespaces, and the exports that lead
 * nowhere. Types that share a name start with their namespace's, as `AdminUser` does.
 */
export function listExports(
  checker: ts.TypeChecker,
  file: ts.SourceFile,
): Export[] {
  const found: (Export & { path: string })[] = [];
  const seen = new Set<ts.Symbol>();

  function visit(exported: ts.Symbol, path: string): void {
    const symbol = resolveAlias(checker, exported);
    const declarations = symbol.declarations ?? [];
    const isHidden = declarations.some(
      (one) => !ts.isSourceFile(one) && isIgnored(readDocComment(one)),
    );
    const [at] = exported.declarations ?? [];
    if (isHidden || !at) return;
    const isUnnamed = ["default", "export="].includes(exported.name);
    const name = isUnnamed ? getDeclaredName(symbol) : exported.name;
    if (listDeclarations(symbol).length > 0 || checker.isUnknownSymbol(symbol))
      found.push({ name, path, symbol, at });
    if (!(symbol.flags & ts.SymbolFlags.Module) || seen.has(symbol)) return;
    seen.add(symbol);
    const inside = isUnnamed ? path : path + name.replace(/\W/g, "");
    for (const member of checker.getExportsOfModule(symbol))
      visit(member, inside);
  }

  const module = checker.getSymbolAtLocation(file);
  const assigned = module?.exports?.get(ts.InternalSymbolName.ExportEquals);
  if (module) seen.add(module);
  const top = module ? checker.getExportsOfModule(module) : [];
  for (const symbol of assigned ? [assigned] : top) visit(symbol, "");
  for (const symbol of listGlobals(checker, file)) visit(symbol, "");

  const sharers = new Map<string, Set<ts.Symbol>>();
  for (const { name, symbol } of found)
    sharers.set(name, (sharers.get(name) ?? new Set()).add(symbol));
  return found.map(({ name, path, ...rest }) => ({
    ...rest,
    name: sharers.get(name)?.size === 1 ? name : path + name,
  }));
}

/** Lists the types of a declaration file that has no imports or exports. They are all global, and so count as exported. */
function listGlobals(
  checker: ts.TypeChecker,
  file: ts.SourceFile,
): ts.Symbol[] {
  if (!file.isDeclarationFile || ts.isExternalModule(file)) return [];
  const symbols = file.statements.flatMap((statement) => {
    const name = ts.getNameOfDeclaration(statement as ts.DeclarationStatement);
    return (name && checker.getSymbolAtLocation(name)) ?? [];
  });
  return [...new Set(symbols)];
}

/** Divides a file's exports into those that can be definitions, and the others. */
export function sortExports(
  checker: ts.TypeChecker,
  definitions: Definitions,
  file: ts.SourceFile,
): { exported: Export[]; leftOut: Absence[] } {
  const exported: Export[] = [];
  const leftOut: Absence[] = [];
  for (const each of listExports(checker, file)) {
    const why = explainAbsence(checker, definitions, each);
    if (why) leftOut.push({ ...each, ...why });
    else exported.push(each);
  }
  return { exported, leftOut };
}

/**
 * Warns of the exports that were left out. One that a definition uses is not left out: it gets an
 * error for what JSON cannot carry.
 */
export function warnOfAbsences(
  reader: Reader,
  definitions: Definitions,
  leftOut: Absence[],
): void {
  for (const { name, symbol, at, cause, fix } of leftOut) {
    if (definitions.own.has(symbol)) continue;
    const message = `${name} is not a definition, since ${cause}.`;
    reader.report.warn(locateNode(reader, findPlace(at)), message, fix);
  }
}

/** Why an export cannot be a definition, if it cannot. */
function explainAbsence(
  checker: ts.TypeChecker,
  definitions: Definitions,
  { symbol }: Export,
): { cause: string; fix: string } | undefined {
  if (checker.isUnknownSymbol(symbol)) {
    return {
      cause: "it cannot be found",
      fix: "Correct its import, or install the package.",
    };
  }
  if (!definitions.admit(symbol)) {
    return {
      cause: "it is generic, and is written out wherever it is used",
      fix: 'Give each of its parameters a default, or mark it with "@ignore".',
    };
  }
  return isCode(checker, symbol, definitions.getType(symbol))
    ? {
        cause: "it describes code, which JSON cannot carry",
        fix: 'Mark it, or its methods, with "@ignore".',
      }
    : undefined;
}

/** Makes each export a definition. Returns the exports that are only a second name for a definition. */
export function nameExports(
  reader: Reader,
  definitions: Definitions,
  exported: Export[],
): Map<string, JsonObject> {
  const aliases = new Map<string, JsonObject>();
  for (const { name, symbol, at } of exported) {
    let given = definitions.export(symbol, name);
    if (given === undefined) {
      if (definitions.getName(symbol) === name || aliases.has(name)) continue;
      given = definitions.freeName(name);
      aliases.set(given, definitions.refer(symbol));
    }
    if (given === name) continue;
    reader.report.warn(
      locateNode(reader, findPlace(at)),
      `${name} is defined as ${given}, since another type has its name.`,
      "Rename one of them.",
    );
  }
  return aliases;
}

/** Whether a type describes code and not data: a function, or a class or an interface with methods. */
function isCode(
  checker: ts.TypeChecker,
  symbol: ts.Symbol,
  type: ts.Type,
): boolean {
  const isReplaced = (declaration: ts.Node) =>
    findTypeTag(readDocComment(declaration)) !== undefined;
  if (listDeclarations(symbol).some(isReplaced)) return false;
  const isMethod = (property: ts.Symbol) =>
    splitUnion(checker.getTypeOfSymbol(property)).some(isCallable) &&
    !property.declarations?.some((one) => isInLibrary(one) || isReplaced(one));
  const hasCode = (member: ts.Type) =>
    isCallable(member) || listProperties(member).some(isMethod);
  const members = splitUnion(type);
  return (
    (members.length > 0 && members.every(hasCode)) ||
    (type.isClass() && extendsCode(checker, symbol))
  );
}

/** Whether a class extends one whose fields are not known to be data, such as `Error`. */
function extendsCode(checker: ts.TypeChecker, symbol: ts.Symbol): boolean {
  // The checker drops a base that it cannot find, or that leads back to the class.
  const known = checker.getDeclaredTypeOfSymbol(symbol).getBaseTypes() ?? [];
  return listBases(symbol).some((node) => {
    const base = findReferent(checker, node);
    const isClass = listDeclarations(base).some(ts.isClassDeclaration);
    return (
      !base || !isClass || known.length === 0 || extendsCode(checker, base)
    );
  });
}
