import type { Module } from "../../model/model.js";
import type { OutputFile } from "../../output-file.js";
import type { EmitContext } from "./context.js";
import { createFile } from "./file.js";
import { createNamer } from "../../model/namer.js";
import { toSnakeName } from "./names.js";
import { docstring, indent } from "./text.js";
import { leavesOf, type Class } from "./types/type.js";

/** `guards.py`: a test that narrows, for each result of one kind. */
export function emitGuards(module: Module, context: EmitContext): OutputFile {
  const file = createFile(module, "guards", context);
  const claim = createNamer();
  const guards = module.definitions.flatMap(({ id }) => {
    const classes = context.declarations.classesOf(id);
    const [kind, ...others] = new Set(classes.map(kindOf));
    if (!context.model.resultKinds || kind === undefined || others.length > 0)
      return [];
    const name = context.typeName(id);
    const type = classes
      .map((each) => file.generated(each.module, "types", each.name))
      .join(" | ");
    return [
      `def ${claim(toSnakeName(`is ${name}`))}(result: object) -> ${file.from("typing_extensions", "TypeIs")}[${type}]:`,
      ...indent([
        ...docstring(
          `Whether a result is a \`${name}\`, of the kind \`${kind}\`.`,
        ),
        `return isinstance(result, ${type})`,
      ]),
    ].join("\n");
  });
  return file.finish(
    `Tells the results of ${module.name} apart.`,
    guards.join("\n\n"),
  );
}

function kindOf(result: Class): string | undefined {
  const tag = result.fields().find(({ key }) => key === "resultType");
  const [kind, ...others] = (tag ? leavesOf(tag.type) : []).flatMap((leaf) =>
    leaf.form === "Literal" ? leaf.values : null,
  );
  return typeof kind === "string" && others.length === 0 ? kind : undefined;
}
