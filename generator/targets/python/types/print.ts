import type { PythonFile } from "../file.js";
import { printString, printValue } from "../text.js";
import {
  classesIn,
  leavesOf,
  namedIn,
  type Declaration,
  type Type,
} from "./type.js";

/** A type as an annotation. */
export function printType(type: Type, file: PythonFile): string {
  const all = (types: Type[], separator: string) =>
    types.map((each) => printType(each, file)).join(separator);
  switch (type.form) {
    case "Any":
      return file.from("typing", "Any");
    case "Nothing":
      return file.runtime("wire", "Nothing");
    case "Literal": {
      const isAmbiguous = type.values.some(
        (each) => typeof each === "boolean" || each === 0 || each === 1,
      );
      return annotated(
        `${file.from("typing", "Literal")}[${type.values.map(printValue).join(", ")}]`,
        isAmbiguous ? [file.runtime("wire", "Exact")] : [],
        file,
      );
    }
    case "named":
      return file.generated(
        type.declaration.module,
        "types",
        type.declaration.name,
      );
    case "list":
      return `list[${all(type.members, "")}]`;
    case "dict":
      return `dict[str, ${all(type.members, "")}]`;
    case "tuple":
      // JSON has only lists, which a strict model would not take for a tuple.
      return annotated(
        `tuple[${all(type.members, ", ") || "()"}]`,
        [`${file.from("pydantic", "Strict")}(False)`],
        file,
      );
    case "union": {
      const objects = type.members.filter((each) => classesIn(each).length > 0);
      const tag = type.tag !== undefined && discriminator(objects, type.tag);
      if (!tag) return all(type.members, " | ");
      const field = `${file.from("pydantic", "Field")}(discriminator=${printString(tag)})`;
      const others = type.members.filter((each) => !objects.includes(each));
      return [annotated(all(objects, " | "), [field], file), all(others, " | ")]
        .filter(Boolean)
        .join(" | ");
    }
    default:
      return type.form;
  }
}

export function annotated(
  code: string,
  marks: string[],
  file: PythonFile,
): string {
  if (marks.length === 0) return code;
  return `${file.from("typing", "Annotated")}[${[code, ...marks].join(", ")}]`;
}

/** The attribute by which pydantic can pick a member: every class has it, with strings of its own. */
function discriminator(members: Type[], key: string): string | undefined {
  const classes = members.flatMap(classesIn);
  const tags = classes.map((each) =>
    each.fields().find((field) => field.key === key),
  );
  const values = tags.flatMap((tag) =>
    tag?.required
      ? leavesOf(tag.type).flatMap((leaf) =>
          leaf.form === "Literal" ? leaf.values : null,
        )
      : null,
  );
  const isUsable =
    members.length > 1 &&
    members.flatMap(leavesOf).length === classes.length &&
    tags.every((tag) => tag?.name === tags[0]?.name) &&
    values.every((value) => typeof value === "string") &&
    new Set(values).size === values.length;
  return isUsable ? tags[0]?.name : undefined;
}

/** Enough aliases to break each circle that has no class in it. Python reads these later, and pyright needs them few. */
export function deferredAliases(declarations: Declaration[]): Set<Declaration> {
  const deferred = new Set<Declaration>();
  const next = (each: Declaration) =>
    each.kind === "alias" && !deferred.has(each) ? namedIn(each.type()) : [];
  const unions = declarations.filter(
    (each) => each.kind === "alias" && each.type().form === "union",
  );
  for (const declaration of [...unions, ...declarations]) {
    const reached = new Set(next(declaration));
    for (const each of reached)
      for (const further of next(each)) reached.add(further);
    if (reached.has(declaration)) deferred.add(declaration);
  }
  return deferred;
}
