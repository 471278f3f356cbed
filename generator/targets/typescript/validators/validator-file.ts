import { createFacts, type Facts } from "../../../model/facts.js";
import { listModules, type Lookup } from "../../../model/lookup.js";
import type { Module } from "../../../model/model.js";
import type { DefinitionId, Schema } from "../../../model/schema.js";
import type { EmitContext } from "../context.js";
import { createFile, type TypeScriptFile } from "../file.js";
import { printString } from "../text.js";
import { nameFunctions, type FunctionNames } from "./function-names.js";
import { RUNTIME_FILES, type RuntimeName } from "./runtime.js";

/** Writes the statements that check a value. `name` is the start of the names for the schema's parts. */
type WriteBody = (
  schema: Schema,
  name: string,
  file: ValidatorFile,
) => string[];

/** One `validators.ts` in the making. Asking for a name imports or declares it, so ask only for what is written. */
export type ValidatorFile = {
  imports: TypeScriptFile;
  lookup: Lookup;
  facts: Facts;
  members: FunctionNames["members"];
  runtime(name: RuntimeName): string;
  /** A call of a runtime function that takes the run first. */
  call(name: RuntimeName, ...rest: string[]): string;
  /** The check of a definition. */
  reference(id: DefinitionId): string;
  /** A private check for a schema inside a definition. */
  hoist(schema: Schema, name: string): string;
  /** A constant that holds a compiled pattern. */
  pattern(source: string, name: string): string;
  /** A private declaration, which is written once for each role and subject. */
  declare(
    role: string,
    subject: unknown,
    name: string,
    write: (name: string) => string,
  ): string;
  /** The private declarations since the last call. */
  takeDeclarations(): string[];
};

export function createValidatorFile(
  path: string,
  module: Module,
  context: EmitContext,
  writeBody: WriteBody,
): ValidatorFile {
  const imports = createFile(path, context);
  const names = nameFunctions(module, context);
  const checks = new Map(
    listModules(context.model).flatMap((entry) => [
      ...(entry === module ? names : nameFunctions(entry, context)).checks,
    ]),
  );
  const declared = new Map<string, Map<unknown, string>>();
  const pending: string[] = [];

  const file: ValidatorFile = {
    imports,
    lookup: context.lookup,
    facts: createFacts(context.lookup),
    members: names.members,
    runtime: (name) => imports.runtime(RUNTIME_FILES[name], name),
    call: (name, ...rest) =>
      `${file.runtime(name)}(${["run", ...rest].join(", ")})`,
    reference: (id) =>
      imports.generated(
        context.lookup(id).module,
        "validators",
        checks.get(id) as string,
      ),
    hoist: (schema, wanted) =>
      file.declare("check", schema, wanted, (name) =>
        printCheckFunction(name, writeBody(schema, name, file), file),
      ),
    pattern: (source, name) =>
      file.declare(
        "pattern",
        source,
        name.replace(/^check/, "patternOf"),
        (constant) => printPatternConstant(constant, source),
      ),
    declare(role, subject, wanted, write) {
      const subjects = declared.get(role) ?? new Map<unknown, string>();
      const known = subjects.get(subject);
      if (known) return known;
      const name = names.claim(wanted);
      declared.set(role, subjects.set(subject, name));
      // The place is kept first, so that a function stands before those that it calls.
      const place = pending.push("") - 1;
      pending[place] = write(name);
      return name;
    },
    takeDeclarations: () => pending.splice(0),
  };
  return file;
}

export function printCheckFunction(
  name: string,
  body: string[],
  file: ValidatorFile,
  returnType = "void",
): string {
  const lines = body.length > 0 ? body : [`${file.call("anything", "value")};`];
  return [
    `function ${name}(run: ${file.runtime("Run")}, value: unknown): ${returnType} {`,
    ...indent(lines),
    "}\n",
  ].join("\n");
}

export function indent(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

/** It calls `RegExp`, because a literal would need escaping of its own, and TypeScript checks literals by stricter rules. */
function printPatternConstant(name: string, source: string): string {
  return `const ${name} = /* @__PURE__ */ new RegExp(${printString(source)}, "u");\n`;
}
