// A step of `npm run build`. The built-in core takes longer to analyse than most extensions
// do, and is the same in every run, so it is analysed here and written as code.
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { uneval } from "devalue";
import { analyse } from "../generator/analyse/analyse.js";
import { createReport } from "../generator/diagnostics/report.js";
import { load } from "../generator/load/load.js";
import { isJsonObject } from "../generator/model/json.js";
import { packageRoot } from "../generator/own-package.js";

const report = createReport();
const loaded = await load({ cwd: fileURLToPath(packageRoot) }, report);
const { core } = analyse(loaded, report);

// A position names its file as it is seen from the working folder, so each run supplies the names.
const files = [loaded.core, ...loaded.core.documents].map(
  (each) => each.locate("").file,
);
// Unlike JSON, this code keeps an object that is in two places one object, which the plan relies on.
const code = uneval(core, (value: unknown, js) => {
  if (!isJsonObject(value)) return undefined;
  const { file, line, column } = value;
  const index = files.findIndex((each) => each === file);
  return index >= 0 && js`at(${index}, ${line}, ${column})`;
});

writeFileSync(
  new URL("dist/analyse/core.cjs", packageRoot),
  `module.exports = (at) => (${code});\n`,
);
writeFileSync(
  new URL("dist/analyse/analysed-core.js", packageRoot),
  `import { createRequire } from "node:module";
const load = createRequire(import.meta.url);
export function restoreCore(source) {
  const files = [source, ...source.documents].map((each) => each.locate("").file);
  return load("./core.cjs")((index, line, column) => ({ file: files[index], line, column }));
}
`,
);
