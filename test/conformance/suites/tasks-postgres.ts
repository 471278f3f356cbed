import { tools } from "../../../examples/tasks/tools.js";
import { postgresStore } from "../../../kits/tasks/postgres.js";
import { durableTasks } from "../../../kits/tasks/server.js";
import { hasPostgres, createDatabaseSource } from "../../support/postgres.js";
import { tasksSuite } from "../tasks/suite.js";

export default {
  ...tasksSuite(async () => {
    const databases = createDatabaseSource();
    const store = postgresStore(await databases.create());
    return {
      plugin: durableTasks({ tools, store }),
      stop: () => databases.removeAll(),
    };
  }),
  lacks: hasPostgres ? undefined : "PostgreSQL",
};
