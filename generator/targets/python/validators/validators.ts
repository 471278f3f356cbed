import { cached } from "../../../model/cached.js";
import { createFacts } from "../../../model/facts.js";
import type { Module } from "../../../model/model.js";
import {
  listReferences,
  type DefinitionId,
  type Schema,
} from "../../../model/schema.js";
import type { OutputFile } from "../../../output-file.js";
import type { EmitContext } from "../context.js";
import { createFile } from "../file.js";
import { createNamer } from "../../../model/namer.js";

import { needsFirst } from "../order.js";
import { printCall, printDict } from "../text.js";
import { checkOf, type Writer } from "./checks.js";

/** Longer code gets a name, which keeps the nesting within what Python's parser takes. */
const LONGEST_IN_PLACE = 600;
const LONGEST_REPEATED = 60;
/** Past this many calls, a check keeps its outcomes. They double with each definition that reaches the next by two routes. */
const MOST_CALLS = 500;

/** `validators.py`: a check for each definition, put together from those of `_runtime/checks.py`. */
export function emitValidators(
  module: Module,
  context: EmitContext,
): OutputFile {
  const { lookup, checkName } = context;
  const ids = module.definitions.map(({ id }) => id);
  const file = createFile(module, "validators", context);
  const claim = createNamer();
  const statements: string[] = [];
  const unwritten = new Set(ids);
  const calls = new Map<DefinitionId, number>();
  let current = "";

  const nameFor = cached((code: string) => {
    const name = claim(`_${current.replace(/^check_/, "")}_part`);
    statements.push(`${name} = ${code}`);
    return name;
  });
  const shorten = (code: string, longest: number) =>
    code.length > longest ? nameFor(code) : code;
  const codeOf = cached((schema: Schema) => checkOf(schema, writer));
  const writer: Writer = {
    facts: createFacts(lookup),
    runtime: file.runtime,
    check: (schema) => shorten(codeOf(schema), LONGEST_IN_PLACE),
    repeatable: (code) => shorten(code, LONGEST_REPEATED),
    reference(id) {
      const name = file.generated(
        lookup(id).module,
        "validators",
        checkName(id),
      );
      return unwritten.has(id)
        ? printCall(file.runtime("checks", "later"), [`lambda: ${name}`])
        : name;
    },
  };

  const referencesOf = (id: DefinitionId) => listReferences(lookup(id).schema);
  for (const id of needsFirst(ids, referencesOf)) {
    current = checkName(id);
    const count = referencesOf(id).reduce(
      (sum, each) => sum + (calls.get(each) ?? 1),
      1,
    );
    const code = codeOf(lookup(id).schema);
    const check =
      count > MOST_CALLS
        ? printCall(file.runtime("checks", "once"), [code])
        : code;
    statements.push(`${current}: ${file.runtime("run", "Check")} = ${check}`);
    if (count <= MOST_CALLS) calls.set(id, count);
    unwritten.delete(id);
  }

  const byName = printDict(
    module.definitions.map(({ id, name }) => [name, checkName(id)]),
  );
  const body = `${statements.join("\n\n")}

_CHECKS: dict[str, ${file.runtime("run", "Check")}] = ${byName}

def validate(definition: str, value: object) -> list[${file.runtime("run", "Issue")}]:
    """What is wrong with a value as it is on the wire. An unknown definition is a \`KeyError\`."""
    return ${file.runtime("run", "issues_of")}(_CHECKS[definition], value)`;
  return file.finish(
    `Validates the definitions of ${module.name}, with the standard library alone.`,
    body,
  );
}
