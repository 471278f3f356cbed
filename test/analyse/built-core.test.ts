import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { uneval } from "devalue";
import { expect, test } from "vitest";
import { analyse } from "../../generator/analyse/analyse.js";
import { createReport } from "../../generator/diagnostics/report.js";
import { load } from "../../generator/load/load.js";
import { repository, scratch } from "../support/folders.js";

test("the core that the build analysed is what a run would make, with the same positions and shared objects", async () => {
  const built = pathToFileURL(
    join(repository, "dist/analyse/analysed-core.js"),
  );
  const { restoreCore } = await import(built.href);
  const report = createReport();
  const loaded = await load({ cwd: scratch() }, report);
  expect(uneval(restoreCore(loaded.core))).toBe(
    uneval(analyse(loaded, report).core),
  );
});
