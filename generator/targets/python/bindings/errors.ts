import { toErrorTypeName } from "../../../model/identifiers.js";
import type { DeclaredError, Module } from "../../../model/model.js";
import type { OutputFile } from "../../../output-file.js";
import type { EmitContext } from "../context.js";
import { createFile, type PythonFile } from "../imports.js";
import { className, uniqueNames } from "../names.js";
import { stringLiteral } from "../text.js";
import { descriptorOf, printClass } from "./members.js";

/** The class of each declared error. */
function errorNames({ errors }: Module): Map<DeclaredError, string> {
  return uniqueNames(
    errors,
    ({ name }) => name,
    (name) => className(toErrorTypeName(name)),
  );
}

/** Imports the error classes, which `server.py` and `client.py` both export. */
export function importErrors(module: Module, file: PythonFile): string[] {
  return [...errorNames(module).values()].map((name) =>
    file.from(".errors", name),
  );
}

/** `errors.py`: an exception for each of the manifest's `errors`. */
export function emitErrors(module: Module, context: EmitContext): OutputFile {
  const names = errorNames(module);
  const file = createFile(module, "errors", context, names.values());
  const classes = [...names].map(([{ name, code, data }, ownName]) => {
    const type = data ? file.type(data) : "None";
    const key = stringLiteral(name);
    return printClass(
      `${ownName}(${file.runtime("errors", "DeclaredError")}[${type}])`,
      `The error ${code}.`,
      [`declaration = ${descriptorOf(module, file)}.errors[${key}]`],
      [
        {
          name: "__init__",
          parameters: [
            ...(data ? [`data: ${type}`] : []),
            `message: str = ${key}`,
          ],
          returns: "None",
          body: [`super().__init__(${data ? "data" : "None"}, message)`],
        },
      ],
    );
  });
  return file.finish(
    `The ways in which a handler of \`${module.id ?? module.name}\` fails on purpose.`,
    classes.join("\n\n"),
  );
}
