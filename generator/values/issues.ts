import { findReachable } from "../model/collections.js";
import { splitPointer } from "../model/json.js";
import type { SchemaObject } from "../model/schema.js";

/** One rule that a value breaks. */
export type Issue = {
  /** `false` stands for the schema that allows nothing, and `exact` for an integer that JavaScript may have rounded. */
  keyword: keyof SchemaObject | "false";
  /** The place of the value that breaks it, as a JSON Pointer. */
  pointer: string;
  /** The end of a sentence whose subject is that value, such as `must be a string`. */
  message: string;
  /** For `required`, the name of the field that is missing. */
  field?: string;
  /** For a union that no member satisfies, the issues of each member. */
  members?: Issue[][];
};

/** Whether one of the issues, or of those in their unions' members, is about a keyword. */
export function breaks(issues: Issue[], keyword: string): boolean {
  const all = findReachable(issues, ({ members = [] }) => members.flat());
  return [...all].some((issue) => issue.keyword === keyword);
}

const MOST_DESCRIBED = 3;

/** The first few issues as a clause, such as `/id must be a string`. */
export function describeIssues(issues: Issue[]): string {
  const clauses = [...new Set(findCauses(issues).map(toClause))];
  const more = clauses.length > MOST_DESCRIBED ? "; and more" : "";
  return clauses.slice(0, MOST_DESCRIBED).join("; ") + more;
}

function toClause({ pointer, message }: Issue): string {
  return `${pointer || "it"} ${message}`;
}

/**
 * Replaces a union's issue with the issues of the member that the value was meant for, which
 * say more. That is the only member with the value's type and tags. If several have them,
 * they must all report the same issues.
 */
export function findCauses(issues: Issue[], within = ""): Issue[] {
  return issues.flatMap((issue) => {
    const pointer = within + issue.pointer;
    const [meant, ...others] = (issue.members ?? []).filter(
      (member) => !member.some(isOtherTypeOrTag),
    );
    const summarise = (member: Issue[]) => member.map(toClause).join();
    const isClear =
      meant &&
      others.every(
        (other) =>
          other.every(({ members }) => !members) &&
          summarise(other) === summarise(meant),
      );
    return isClear ? findCauses(meant, pointer) : { ...issue, pointer };
  });
}

function isOtherTypeOrTag({ keyword, pointer }: Issue): boolean {
  const depth = splitPointer(pointer).length;
  return (
    isWrongTag(keyword, depth) ||
    (depth === 0 && ["type", "enum"].includes(keyword))
  );
}

function isWrongTag(keyword: Issue["keyword"], depth: number): boolean {
  return keyword === "enum" && depth === 1;
}

/** How far a value is from a member that found these issues in it. A wrong tag counts most, and a deeper issue counts less. */
export function measureDistance(issues: Issue[], outerDepth = 0): number {
  const costs = issues.map(({ keyword, pointer, members = [] }) => {
    const depth = outerDepth + splitPointer(pointer).length;
    if (members.length > 0)
      return Math.min(...members.map((inner) => measureDistance(inner, depth)));
    return isWrongTag(keyword, depth) ? 2 : 1 / (1 + depth);
  });
  return costs.reduce((sum, cost) => sum + cost, 0);
}
