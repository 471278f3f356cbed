import { describeIssue, readParams } from "../envelope.js";
import type { Fields, Shape } from "../extension.js";
import type { Issue } from "../validation.js";
import { markAsRequestError, invalidParams, type RpcError } from "./errors.js";

/** Gives the params for a handler, or throws -32602 with the path of their first issue. */
export function checkParams(
  method: string,
  wire: Fields,
  shape: Shape | undefined,
): Fields | undefined {
  const { params, issue } = readParams(wire, shape);
  if (issue) throw createParamsError(method, issue);
  return params;
}

export function createParamsError(method: string, issue: Issue): RpcError {
  return invalidParams(
    `Invalid params for ${method}: ${describeIssue(issue)}`,
    { path: issue.path },
  );
}

/** -32602 for an issue at a path inside the params. It fails the request even if a tool throws it. */
export function createNestedParamsError(
  part: string[],
  issue: Issue,
): RpcError {
  const path = [...part, ...issue.path];
  const message = `Invalid params: ${describeIssue({ ...issue, path })}`;
  return markAsRequestError(invalidParams(message, { path }));
}
