import { readFileSync } from "node:fs";
import type { OutputFile } from "../../output-file.js";
import { packageRoot } from "../../own-package.js";
import { withNotice } from "../notice.js";
import type { Support, TargetInput } from "../target.js";
import { isServed } from "./bindings/limits.js";
import { folderName } from "./names.js";

/** What the output needs from PyPI. `runtimes/python/requirements.txt` has the versions that it is tested with. */
export const REQUIREMENTS = ["mcp>=2.4.1,<3", "pydantic>=2.12,<3"];

/** The kits' Python files, and the support code that they and generated files import, directly or not. */
export function supportFor(
  generated: OutputFile[],
  input: TargetInput,
): Support {
  const kits = kitFiles(input);
  const needed = new Set([
    "__init__",
    ...[...generated, ...kits]
      .filter(({ path }) => !path.endsWith("__init__.py"))
      .flatMap(({ text }) =>
        importedFiles(text, /^from \.+_runtime\.(\w+) import/gm),
      ),
  ]);
  const files = [...kits];
  // The loop also reaches the files that it adds.
  for (const name of needed) {
    const path = `_runtime/${name}.py`;
    const text = readFileSync(
      new URL(`runtimes/python/${path}`, packageRoot),
      "utf8",
    );
    files.push(withNotice({ path, text }));
    for (const sibling of importedFiles(text, /^from \.(\w+) import/gm)) {
      needed.add(sibling);
    }
  }
  return { files, packages: {}, requirements: REQUIREMENTS };
}

/** A kit builds on its extension's server or client. */
function kitFiles({ kits, model }: TargetInput): OutputFile[] {
  return kits.flatMap(({ module, python }) => {
    const served = model.modules.some(
      (each) => each.name === module && isServed(each, model),
    );
    if (!served || python.length === 0) return [];
    const hasPackage = python.some(({ path }) => path === "__init__.py");
    const marker = {
      path: "__init__.py",
      text: '"""Code that no schema can express."""\n',
    };
    return [...(hasPackage ? [] : [marker]), ...python].map(({ path, text }) =>
      withNotice({ path: `${folderName(module)}/kit/${path}`, text }),
    );
  });
}

/** Only the imports are searched, since a docstring further down may hold any line. */
function importedFiles(text: string, statement: RegExp): string[] {
  const [imports = ""] = text.split(
    /^(?:class |def |async def |@|\w+(?::.*)? = )/m,
    1,
  );
  return [...imports.matchAll(statement)].flatMap((match) => match[1] ?? []);
}
