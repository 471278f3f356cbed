import type { StandardSchemaV1 } from "@modelcontextprotocol/server";

/**
 * Returns the schema's output for a value. If the value is invalid, it throws
 * the error that `refuse` makes from the issues.
 */
export async function parse<Output>(
  schema: StandardSchemaV1<unknown, Output>,
  value: unknown,
  refuse: (issues: string) => Error,
) {
  // Without `strict`, the compiler cannot tell a success from a failure by `issues`.
  const result: {
    value?: Output;
    issues?: readonly StandardSchemaV1.Issue[] | undefined;
  } = await schema["~standard"].validate(value);
  if (!result.issues) return result.value as Output;
  const issues = result.issues.map(({ path = [], message }) => {
    const keys = path.map((key) =>
      String(typeof key === "object" ? key.key : key),
    );
    return keys.length > 0 ? `${keys.join(".")}: ${message}` : message;
  });
  throw refuse(issues.join("; "));
}
