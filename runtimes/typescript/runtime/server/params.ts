import { describeIssue, readParams } from "../envelope.js";
import type { Fields, Shape } from "../extension.js";
import type { Issue } from "../validation.js";
import { markAsRequestError, invalidParams, type RpcError } from "./errors.js";

/** Params for a handler, or else -32602 with the path of the fault. */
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

/** -32602 for a fault in one part of the params. It fails the request from inside a tool too. */
export function createNestedParamsError(
  part: string[],
  issue: Issue,
): RpcError {
  const path = [...part, ...issue.path];
  const message = `Invalid params: ${describeIssue({ ...issue, path })}`;
  return markAsRequestError(invalidParams(message, { path }));
}
