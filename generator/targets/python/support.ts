import type { OutputFile } from "../../output-file.js";
import { addNotice } from "../shared/notice.js";
import { openSupportCode } from "../shared/support-code.js";
import type { Support, TargetInput } from "../target.js";
import { toFolderName } from "./names.js";

/** What the output needs from PyPI. `runtimes/python/requirements.txt` has the versions that it is tested with. */
export const REQUIREMENTS = [
  "jsonschema-rs>=0.68,<1",
  "mcp>=2.4.1,<2.5",
  "pydantic>=2.14.4,<3",
];

/** The kits' Python files, and the support code that they and generated files import, directly or not. */
export function collectSupport(
  generated: OutputFile[],
  input: TargetInput,
): Support {
  const kits = listKitFiles(input);
  const runtime = openSupportCode("python", "_runtime").copy(
    [
      "_runtime/__init__.py",
      ...[...generated, ...kits].flatMap(listRuntimeImports),
    ],
    listRuntimeImports,
  );
  const quoted = REQUIREMENTS.map((each) => `"${each}"`);
  return {
    files: [
      ...kits,
      ...runtime.map((file) => ({ ...file, isFormatted: true })),
    ].map(addNotice),
    packages: {},
    install: `pip install ${quoted.join(" ")}`,
  };
}

/** A kit builds on its extension's server or client. */
function listKitFiles({ kits, services }: TargetInput): OutputFile[] {
  return kits.flatMap(({ module, languages: { python: files = [] } }) => {
    const isServed = services.some(
      (each) => each.name === module && each.isServed,
    );
    if (!isServed || files.length === 0) return [];
    const hasPackage = files.some(({ path }) => path === "__init__.py");
    const marker = {
      path: "__init__.py",
      text: '"""Code that no schema can express."""\n',
    };
    return [...(hasPackage ? [] : [marker]), ...files].map(
      ({ path, text }) => ({
        path: `${toFolderName(module)}/kit/${path}`,
        text,
      }),
    );
  });
}

/** Only the imports are searched, since a docstring further down may hold any line. */
function listRuntimeImports({ path, text }: OutputFile): string[] {
  if (path.endsWith("__init__.py")) return [];
  const [imports = ""] = text.split(
    /^(?:class |def |async def |@|\w+(?::.*)? = )/m,
    1,
  );
  const statement = path.startsWith("_runtime/")
    ? /^from \.(\w+) import/gm
    : /^from \.+_runtime\.(\w+) import/gm;
  return [...imports.matchAll(statement)].map(
    ([, name = ""]) => `_runtime/${name}.py`,
  );
}
