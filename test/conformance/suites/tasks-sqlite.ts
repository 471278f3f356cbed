import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { tools } from "../../../examples/tasks/tools.js";
import { durableTasks, sqliteStore } from "../../../kits/tasks/server.js";
import { tasksSuite } from "../tasks/suite.js";

export default tasksSuite(async () => {
  const folder = mkdtempSync(join(tmpdir(), "conformance-tasks-"));
  const store = sqliteStore(join(folder, "tasks.db"));
  return {
    plugin: durableTasks({ tools, store }),
    stop: () => rmSync(folder, { recursive: true }),
  };
});
