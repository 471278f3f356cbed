import { join } from "node:path";
import { addGoModule, GO, runGo } from "../../../support/go.js";

export default {
  needs: GO,
  // The SDK refuses another caller's session itself, before generated code sees the request.
  foreignSessionStatus: 403,
  create: addGoModule,
  async prepare(folder) {
    await runGo(["build", "-o", "program"], folder);
    const program = join(folder, "program");
    return { server: [program], client: [program, "client"] };
  },
};
