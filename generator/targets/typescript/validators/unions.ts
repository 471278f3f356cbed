import { append } from "../../../model/collections.js";
import { planUnion, type Dispatch } from "../../../model/dispatch.js";
import {
  DISJOINT_TYPES,
  toDisjointType,
  type DisjointType,
} from "../../../model/json-types.js";
import type { Schema, SchemaObject } from "../../../model/schema.js";
import { stringLiteral, valueLiteral } from "../text.js";
import { indent, list, when } from "./code.js";
import { partName } from "./function-names.js";
import { isAnyOf, typeGuard, wrongType } from "./json-types.js";
import { property } from "./objects.js";
import { applied, checkOf, useOf } from "./use.js";
import type { ValidatorFile } from "./validator-file.js";

type Union = {
  keyword: "anyOf" | "oneOf";
  nameOf: (branch: Schema) => string;
  file: ValidatorFile;
};

/**
 * Statements that end a function, after the guard for the schema's `type`. They
 * narrow the branches by the value's type, then by tags, and try those that are left.
 */
export function unionBody(
  parent: SchemaObject,
  keyword: Union["keyword"],
  name: string,
  file: ValidatorFile,
): string[] {
  const branches = parent[keyword] ?? [];
  const nameOf = (branch: Schema) =>
    partName(name, `option ${branches.indexOf(branch) + 1}`);
  const union = { keyword, nameOf, file };
  const typesOf = (schema: Schema) =>
    file.facts.jsonTypes([schema]).map(toDisjointType);

  const guarded = parent.type?.map(toDisjointType);
  // Objects come first: a `switch` reads a property, so it needs the test that the last type goes without.
  const kinds = DISJOINT_TYPES.filter(
    (kind) => guarded?.includes(kind) ?? true,
  );
  const plan = planUnion(parent, keyword, file.facts);
  const allowed = [...plan.keys()];
  const byCode = new Map<string, DisjointType[]>();
  for (const [kind, choice] of plan) {
    append(byCode, choiceLines(choice, union).join("\n"), kind);
  }

  const groups = [...byCode].map(([code, kinds]) => ({
    kinds,
    lines: code.split("\n"),
  }));
  const tested = (group: (typeof groups)[number]) =>
    when(isAnyOf(group.kinds, file), group.lines);
  const last = groups.at(-1);
  const isExhaustive = guarded
    ? allowed.length === kinds.length
    : branches.some((branch) => typesOf(branch).length === kinds.length) &&
      allowed.length === kinds.length;
  if (last && isExhaustive) {
    return [...groups.slice(0, -1).flatMap(tested), ...atEnd(last.lines)];
  }
  if (last && groups.length === 1) {
    return [...typeGuard(allowed, file), ...atEnd(last.lines)];
  }
  return [...groups.flatMap(tested), `${wrongType(allowed, file)};`];
}

/** A function's last statement need not return. */
function atEnd(lines: string[]): string[] {
  return lines
    .filter((line) => line !== "return;")
    .map((line) => line.replace(/^return /, ""));
}

function choiceLines(choice: Dispatch, union: Union): string[] {
  if (choice.kind === "pass") return ["return;"];
  if (choice.kind === "try") return tryEach(choice.members, union);
  const { tag, cases, otherwise } = choice;
  const { file } = union;

  const byCode = new Map<string, string[]>();
  for (const { value, dispatch } of cases) {
    const label = value === undefined ? "undefined" : valueLiteral(value);
    append(byCode, choiceLines(dispatch, union).join("\n"), `case ${label}:`);
  }
  const read = property(tag, file);
  const rejectTag = () => {
    const values = cases.flatMap(({ value }) =>
      value === undefined ? [] : valueLiteral(value),
    );
    const among = [file.runtime("among"), list(values)];
    return [
      `return ${file.call("required", stringLiteral(tag), read, ...among)};`,
    ];
  };
  const clauses = [
    ...[...byCode].flatMap(([code, labels]) => [
      ...labels,
      ...indent(code.split("\n")),
    ]),
    "default:",
    ...indent(otherwise ? choiceLines(otherwise, union) : rejectTag()),
  ];
  return [`switch (${read}) {`, ...indent(clauses), "}"];
}

function tryEach(candidates: Schema[], union: Union): string[] {
  const { keyword, nameOf, file } = union;
  const [first = false, second] = candidates;
  if (second === undefined) {
    return [`return ${applied(useOf(first, nameOf(first), file))};`];
  }
  const checks = candidates.map((branch) =>
    checkOf(branch, nameOf(branch), file),
  );
  return [`return ${file.call(keyword, "value", list(checks))};`];
}
