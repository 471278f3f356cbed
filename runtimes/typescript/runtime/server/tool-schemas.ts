import { getFields, isFields, type Fields } from "../extension.js";
import { toError } from "./errors.js";

type Direction = "input" | "output";
type Converter = Record<Direction, (options: { target: string }) => Fields>;

/**
 * Throws, naming the tool and the cure, if one of its schemas cannot be listed as JSON Schema.
 * The SDK finds that out only in `tools/list`, which then fails for every tool of the server.
 */
export function assertToolSchemas(
  name: string,
  tool: { inputSchema?: unknown; outputSchema?: unknown },
): void {
  for (const direction of ["input", "output"] as const) {
    const schema = tool[`${direction}Schema`];
    const fault = schema !== undefined && findFault(schema, direction);
    if (fault)
      throw new TypeError(
        `The ${direction}Schema of the tool "${name}" ${fault}`,
      );
  }
}

function findFault(given: unknown, direction: Direction): string | undefined {
  // A schema may be a function, as those of ArkType are.
  const schema = Object(given) as Fields;
  const standard = schema["~standard"];
  // Zod 3 has been a Standard Schema only since 3.24.
  if (getFields(schema, "_def")?.["typeName"] && !("_zod" in schema))
    return "is from Zod 3, which cannot be listed as JSON Schema. Install Zod 4.2 or later: npm install zod@4";
  if (!isFields(standard))
    return typeof schema["type"] === "string"
      ? "is plain JSON Schema. Wrap it in the SDK's fromJsonSchema()."
      : "is not a schema. If it is a raw shape such as { city: z.string() }, which SDK 1.x took, wrap it in z.object() from Zod 4.2 or later.";
  const converter = getFields(standard, "jsonSchema") as Converter | undefined;
  if (!converter) {
    // The SDK has its own converter for the releases of Zod 4 that lack one.
    if ("_zod" in schema) return undefined;
    return "cannot give its JSON Schema. Use a library that implements Standard JSON Schema, such as Zod 4.2 or later.";
  }
  try {
    const { type = "object" } = converter[direction]({
      target: "draft-2020-12",
    });
    return direction === "input" && type !== "object"
      ? "must describe an object, since arguments have names. Wrap it in z.object()."
      : undefined;
  } catch (error) {
    return `cannot be listed as JSON Schema (${toError(error).message}). Use only types that JSON has, such as z.iso.datetime() for a date.`;
  }
}
