import type { StandardSchemaV1 } from "@modelcontextprotocol/server";

/** Returns what the schema makes of the value, or throws the error that `refuse` makes of its faults. */
export async function parse<Output>(
  schema: StandardSchemaV1<unknown, Output>,
  value: unknown,
  refuse: (faults: string) => Error,
) {
  const result = await schema["~standard"].validate(value);
  if (!result.issues) return result.value;
  const faults = result.issues.map(({ path = [], message }) => {
    const keys = path.map((key) =>
      String(typeof key === "object" ? key.key : key),
    );
    return keys.length > 0 ? `${keys.join(".")}: ${message}` : message;
  });
  throw refuse(faults.join("; "));
}
