import type { Annotations } from "../../../model/shape.js";
import { valueLiteral } from "../text.js";

/** The text of a value's doc comment: its description, then a tag for each thing that its type cannot say. */
export function commentOf(annotations: Annotations): string {
  const { description, limits = [], deprecated } = annotations;
  return [
    description,
    ...limits.map(({ keyword, value, exact }) =>
      value === true ? `@${keyword}` : `@${keyword} ${exact ?? value}`,
    ),
    annotations.default !== undefined &&
      `@default ${annotations.exactDefault ?? valueLiteral(annotations.default)}`,
    deprecated && "@deprecated",
  ]
    .filter(Boolean)
    .join("\n");
}
