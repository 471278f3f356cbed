import type { Report } from "../../diagnostics/report.js";
import type { Definition } from "../../model/model.js";
import type { Schema } from "../../model/schema.js";
import type { Definitions } from "../definitions.js";

/** Later stages recurse through the schemas that apply to one value, so their depth has a bound. */
const MAX_DEPTH = 256;

/**
 * Reports each definition that leads back to itself without entering a field or
 * an item, since no value could be checked against it. Such a definition is
 * emptied, so that analysis can go on and report other errors.
 */
export function breakLoops({ own, lookup }: Definitions, report: Report): void {
  const depths = new Map<Definition, number>();
  const path: Definition[] = [];

  function refuse(
    definition: Definition,
    message: string,
    fix: string,
  ): number {
    report.error(definition.at, message, fix);
    definition.schema = true;
    return 0;
  }

  function refuseTooDeep(definition: Definition): number {
    return refuse(
      definition,
      `${JSON.stringify(definition.name)} is in a chain of more than ${MAX_DEPTH} references and combinations, which is the limit.`,
      "Refer to the last definition of the chain directly.",
    );
  }

  function measureDefinition(definition: Definition, level: number): number {
    const known = depths.get(definition);
    if (known !== undefined) return known;
    if (path.includes(definition)) {
      const loop = [...path.slice(path.indexOf(definition)), definition];
      return refuse(
        definition,
        `These references form a loop that describes no value: ${loop.map(({ name }) => name).join(" -> ")}.`,
        "A definition can refer to itself only inside a property or an item.",
      );
    }
    if (level > MAX_DEPTH) return refuseTooDeep(definition);
    path.push(definition);
    let depth = measureSchema(definition.schema, level);
    path.pop();
    if (depth > MAX_DEPTH) depth = refuseTooDeep(definition);
    depths.set(definition, depth);
    return depth;
  }

  function measureSchema(schema: Schema | undefined, level: number): number {
    if (typeof schema !== "object") return 0;
    const inPlace = [
      ...(schema.allOf ?? []),
      ...(schema.anyOf ?? []),
      ...(schema.oneOf ?? []),
      ...Object.values(schema.dependentSchemas ?? {}),
      schema.not,
      schema.if,
      schema.then,
      schema.else,
    ];
    let depth = schema.$ref
      ? measureDefinition(lookup(schema.$ref), level + 1)
      : 0;
    for (const inner of inPlace)
      depth = Math.max(depth, measureSchema(inner, level + 1));
    return depth + 1;
  }

  for (const definition of own.values()) measureDefinition(definition, 0);
}
