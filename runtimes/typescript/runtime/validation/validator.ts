import {
  attempt,
  toIssue,
  MAX_DEPTH,
  startRun,
  type Check,
  type PendingIssue,
  type Issue,
  type Run,
} from "./run.js";

export type { Issue };

/** The value that was given, unchanged, or what is wrong with it. */
export type Validation<T> =
  | { readonly value: T; readonly issues?: undefined }
  | { readonly issues: readonly Issue[] };

/** With `libraryOptions: { allowUnknownKeys: true }`, a closed object may have keys that its schema does not know. */
type Options = {
  readonly libraryOptions?: Record<string, unknown> | undefined;
};

/** A [Standard Schema](https://standardschema.dev) that answers at once and never throws. */
export type Validator<T> = {
  readonly "~standard": {
    readonly version: 1;
    readonly vendor: string;
    readonly validate: (value: unknown, options?: Options) => Validation<T>;
    readonly types?: { readonly input: T; readonly output: T } | undefined;
  };
};

/** The Standard Schema for a generated check. A value that throws when read, or exhausts the call stack, gives one issue. */
export function validator<T>(check: Check): Validator<T> {
  const validate = (value: unknown, options?: Options): Validation<T> => {
    const run = startRun();
    run.allowsUnknownKeys =
      options?.libraryOptions?.["allowUnknownKeys"] === true;
    try {
      const issues = findPendingIssues(run, value, check);
      return issues ? { issues: toIssues(issues) } : { value: value as T };
    } catch {
      const message =
        run.depth > MAX_DEPTH
          ? `must not be nested more than ${MAX_DEPTH} levels deep`
          : "could not be read";
      return { issues: [{ message, path: [] }] };
    }
  };
  return { "~standard": { version: 1, vendor: "mcp-extgen", validate } };
}

/** The verdict of `validator(check)`, without the work of wording its issues. */
export function isValid(value: unknown, check: Check): boolean {
  try {
    return !findPendingIssues(startRun(), value, check);
  } catch {
    return false;
  }
}

function findPendingIssues(run: Run, value: unknown, check: Check) {
  const issues = attempt(run, value, check);
  if (issues || run.unsafeIntegers !== "refused") return issues;
  // Under `not` or `oneOf`, refusing an integer can let an invalid value pass.
  // So the value must also be valid when no integer is refused.
  run.unsafeIntegers = "allow";
  run.outcomes = undefined;
  return attempt(run, value, check);
}

/** One issue for each path, since a definition and its bases often report the same issue. */
function toIssues(issues: PendingIssue[]): Issue[] {
  const byPath = new Map<string, Issue>();
  for (const issue of issues.map(toIssue)) {
    const path = JSON.stringify(issue.path);
    if (!byPath.has(path)) byPath.set(path, issue);
  }
  return [...byPath.values()];
}
