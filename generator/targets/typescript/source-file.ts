import type { OutputFile } from "./context.js";
import type { Imports } from "./imports.js";
import { docComment } from "./text.js";

/** Prints statements under the imports that building them recorded. Those that are `false` are left out. */
export function sourceFile(
  path: string,
  imports: Imports,
  statements: (string | false)[],
): OutputFile {
  const text = statements.filter((each) => each !== false).join("\n");
  return { path, text: imports.print() + (text || "export {};\n") };
}

/** The lines after the first are indented, for output that is not formatted. */
function exported(description: string, code: string): string {
  return `${docComment(description)}export ${code.replace(/\n(?=.)/g, "\n    ")};\n`;
}

/** An exported type alias. */
export function typeAlias(
  name: string,
  type: string,
  description: string,
): string {
  return exported(description, `type ${name} = ${type}`);
}

/** An exported constant. */
export function constant(
  name: string,
  initializer: string,
  description: string,
  type?: string,
): string {
  const annotation = type ? `: ${type}` : "";
  return exported(description, `const ${name}${annotation} = ${initializer}`);
}

/** An exported function that narrows its one parameter when `test` holds. */
export function guardFunction(guard: {
  name: string;
  description: string;
  parameter: string;
  narrowsTo: string;
  test: string;
}): string {
  const { name, parameter, narrowsTo } = guard;
  const signature = `${name}(${parameter}: unknown): ${parameter} is ${narrowsTo}`;
  return `${docComment(guard.description)}export function ${signature} {\n    return ${guard.test};\n}\n`;
}

/** A union of types, each named once. It is `never` if there are none. */
export function union(members: string[]): string {
  return [...new Set(members)].join(" | ") || "never";
}
