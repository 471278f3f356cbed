import { append } from "../../../model/collections.js";
import { planUnion, type Dispatch } from "../../../model/dispatch.js";
import {
  DISJOINT_TYPES,
  toDisjointType,
  type DisjointType,
} from "../../../model/json-types.js";
import type { Schema, SchemaObject } from "../../../model/schema.js";
import { printString, printValue } from "../text.js";
import { namePart } from "./function-names.js";
import { printFieldRead } from "./keywords.js";
import {
  printAnyTypeTest,
  printList,
  printTypeGuard,
  printIf,
  printWrongType,
} from "./statements.js";
import { printUse, chooseCheck, chooseUse } from "./use.js";
import { indent, type ValidatorFile } from "./validator-file.js";

type Union = {
  keyword: "anyOf" | "oneOf";
  nameMember: (member: Schema) => string;
  file: ValidatorFile;
};

/**
 * Statements that end a function, after the guard for the schema's `type`. They
 * narrow the members by the value's type, then by tags, and try those that are left.
 */
export function printUnionBody(
  parent: SchemaObject,
  keyword: Union["keyword"],
  name: string,
  file: ValidatorFile,
): string[] {
  const members = parent[keyword] ?? [];
  const nameMember = (member: Schema) =>
    namePart(name, `option ${members.indexOf(member) + 1}`);
  const union = { keyword, nameMember, file };
  const listTypes = (schema: Schema) =>
    file.facts.jsonTypes([schema]).map(toDisjointType);

  const guarded = parent.type?.map(toDisjointType);
  // The last type is not tested for. Objects come first, because a `switch` on a tag needs that test.
  const kinds = DISJOINT_TYPES.filter(
    (kind) => guarded?.includes(kind) ?? true,
  );
  const plan = planUnion(parent, keyword, file.facts);
  const allowed = [...plan.keys()];
  const byCode = new Map<string, DisjointType[]>();
  for (const [kind, dispatch] of plan) {
    append(byCode, printDispatch(dispatch, union).join("\n"), kind);
  }

  const groups = [...byCode].map(([code, kinds]) => ({
    kinds,
    lines: code.split("\n"),
  }));
  const tested = (group: (typeof groups)[number]) =>
    printIf(printAnyTypeTest(group.kinds, file), group.lines);
  const last = groups.at(-1);
  const isExhaustive = guarded
    ? allowed.length === kinds.length
    : members.some((member) => listTypes(member).length === kinds.length) &&
      allowed.length === kinds.length;
  if (last && isExhaustive) {
    return [
      ...groups.slice(0, -1).flatMap(tested),
      ...dropLastReturn(last.lines),
    ];
  }
  if (last && groups.length === 1) {
    return [...printTypeGuard(allowed, file), ...dropLastReturn(last.lines)];
  }
  return [...groups.flatMap(tested), `${printWrongType(allowed, file)};`];
}

/** A function's last statement need not return. */
function dropLastReturn(lines: string[]): string[] {
  return lines
    .filter((line) => line !== "return;")
    .map((line) => line.replace(/^return /, ""));
}

function printDispatch(dispatch: Dispatch, union: Union): string[] {
  if (dispatch.kind === "pass") return ["return;"];
  if (dispatch.kind === "try") return printAttempts(dispatch.members, union);
  const { tag, cases, otherwise } = dispatch;
  const { file } = union;

  const byCode = new Map<string, string[]>();
  for (const { value, dispatch } of cases) {
    const label = value === undefined ? "undefined" : printValue(value);
    append(byCode, printDispatch(dispatch, union).join("\n"), `case ${label}:`);
  }
  const read = printFieldRead(tag, file);
  const rejectTag = () => {
    const values = cases.flatMap(({ value }) =>
      value === undefined ? [] : printValue(value),
    );
    const among = [file.runtime("among"), printList(values)];
    return [
      `return ${file.call("required", printString(tag), read, ...among)};`,
    ];
  };
  const clauses = [
    ...[...byCode].flatMap(([code, labels]) => [
      ...labels,
      ...indent(code.split("\n")),
    ]),
    "default:",
    ...indent(otherwise ? printDispatch(otherwise, union) : rejectTag()),
  ];
  return [`switch (${read}) {`, ...indent(clauses), "}"];
}

function printAttempts(candidates: Schema[], union: Union): string[] {
  const { keyword, nameMember, file } = union;
  const [first = false, second] = candidates;
  if (second === undefined) {
    return [`return ${printUse(chooseUse(first, nameMember(first), file))};`];
  }
  const checks = candidates.map((member) =>
    chooseCheck(member, nameMember(member), file),
  );
  return [`return ${file.call(keyword, "value", printList(checks))};`];
}
