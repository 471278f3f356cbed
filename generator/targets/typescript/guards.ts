import { cached } from "../../model/cached.js";
import { findConstantField } from "../../model/facts.js";
import { listModules, type Lookup } from "../../model/lookup.js";
import type { DeclaredError, Method, Module } from "../../model/model.js";
import {
  listMembersAndConditions,
  hasField,
  listPossibleParts,
} from "../../model/parts.js";
import {
  isAnything,
  type DefinitionId,
  type Schema,
  type SchemaObject,
} from "../../model/schema.js";
import type { EmitContext, OutputFile } from "./context.js";
import { createImports, type Imports } from "./imports.js";
import { typesOf } from "./messages.js";
import {
  errorGuardName,
  guardName,
  matchName,
  memberTypeName,
} from "./names.js";
import { constant, guardFunction, sourceFile, union } from "./source-file.js";
import { stringLiteral, valueLiteral } from "./text.js";
import {
  functionNames,
  type FunctionNames,
} from "./validators/function-names.js";

type GuardsFile = {
  imports: Imports;
  lookup: Lookup;
  /** The function in `validators.ts` that checks a definition. */
  check(id: DefinitionId): string;
};

/** The other keywords by which a schema can refuse a field that it does not name. */
const OTHER_FIELD_KEYWORDS = [
  "patternProperties",
  "propertyNames",
  "maxProperties",
  "enum",
];

/** `guards.ts`: a guard for each result, declared error and known member of an open union, and a match for each method. */
export function emitGuards(module: Module, context: EmitContext): OutputFile {
  const { model, lookup } = context;
  const path = `${module.name}/guards.ts`;
  const imports = createImports(path, context);
  const modules = new Map(listModules(model).map((each) => [each.name, each]));
  const names = cached((owner: string) =>
    functionNames(modules.get(owner) ?? module, context),
  );
  const file: GuardsFile = {
    imports,
    lookup,
    check(id) {
      const owner = lookup(id).module;
      const name = names(owner).checks.get(id) as string;
      return imports.generated(owner, "validators", name);
    },
  };
  const errorGuards = new Set(module.errors.map(errorGuardName));
  const results = module.definitions.flatMap(({ id, schema }) => {
    const kind = model.resultKinds
      ? findConstantField(schema, "resultType", lookup)
      : undefined;
    const name = guardName(context.typeName(id));
    return kind === undefined || errorGuards.has(name)
      ? []
      : { id, name, kind };
  });
  const taken = new Set([...errorGuards, ...results.map(({ name }) => name)]);
  const members = names(module.name).members.map((member) => {
    let name = guardName(
      memberTypeName(context.typeName(member.union), member),
    );
    while (taken.has(name)) name += "_";
    taken.add(name);
    return memberGuard(member, name, file);
  });
  return sourceFile(path, imports, [
    ...results.map(({ id, name, kind }) => resultGuard(id, name, kind, file)),
    ...module.methods
      .filter(({ results }) => results.every(({ kind }) => kind !== undefined))
      .map((method) => match(method, imports)),
    ...module.errors.map((error) => errorGuard(error, file)),
    ...members,
  ]);
}

function resultGuard(
  id: DefinitionId,
  name: string,
  kind: string,
  file: GuardsFile,
): string {
  const { imports, lookup } = file;
  const value = mayRefuseMeta(lookup(id).schema, lookup)
    ? `${imports.runtime("guards", "withoutMeta")}(result)`
    : "result";
  return guardFunction({
    name,
    description: `Whether a value is a valid result of this type, whose kind is \`${kind}\`.`,
    parameter: "result",
    narrowsTo: imports.type(id),
    test: `${imports.runtime("guards", "fitsResult")}(${value}, ${stringLiteral(kind)}, ${file.check(id)})`,
  });
}

/** A server adds `_meta` to a result whether or not its schema declares it, and a client hands it on. */
function mayRefuseMeta(schema: Schema, lookup: Lookup): boolean {
  const limitsOtherFields = (part: SchemaObject) =>
    !isAnything(part.additionalProperties ?? true) ||
    !isAnything(part.unevaluatedProperties ?? true) ||
    OTHER_FIELD_KEYWORDS.some((keyword) => keyword in part);
  return (
    !hasField(schema, "_meta", lookup) &&
    listPossibleParts(schema, lookup, listMembersAndConditions).some(
      limitsOtherFields,
    )
  );
}

/** The open member may have a known tag too, so the guard checks the whole member. */
function memberGuard(
  { union: id, tag, values, check }: FunctionNames["members"][number],
  name: string,
  file: GuardsFile,
): string {
  const { imports, lookup } = file;
  const literals = union(values.map(valueLiteral));
  const member = imports.generated(lookup(id).module, "validators", check);
  return guardFunction({
    name,
    description: `Whether a value is the known member whose \`${tag}\` is \`${literals}\`.`,
    parameter: "value",
    narrowsTo: `Extract<${imports.type(id)}, { ${stringLiteral(tag)}: ${literals} }>`,
    test: `${imports.runtime("guards", "fitsMember")}(value, ${member}, ${file.check(id)})`,
  });
}

function match(method: Method, imports: Imports): string {
  return constant(
    matchName(method),
    imports.runtime("guards", "matchResult"),
    `Handles every kind of result that \`${method.method}\` gives.`,
    `${imports.runtime("guards", "Match")}<${union(typesOf(method.results, imports))}>`,
  );
}

function errorGuard(error: DeclaredError, file: GuardsFile): string {
  const { imports, lookup } = file;
  const { code, data } = error;
  const typeArguments = [code, ...(data ? [imports.type(data)] : [])];
  const callArguments = [
    "error",
    code,
    ...(data && !isAnything(lookup(data).schema) ? [file.check(data)] : []),
  ];
  return guardFunction({
    name: errorGuardName(error),
    description: `Whether an error is \`${error.name}\`, with the code ${code}${data ? " and valid data" : ""}.`,
    parameter: "error",
    narrowsTo: `${imports.runtime("guards", "DeclaredError")}<${typeArguments.join(", ")}>`,
    test: `${imports.runtime("guards", "fitsDeclaration")}(${callArguments.join(", ")})`,
  });
}
