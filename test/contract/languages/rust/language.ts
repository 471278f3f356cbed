import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { addCrate, buildProgram, RUST } from "../../../support/rust.js";

export default {
  needs: RUST,
  out: "src/generated",
  create(folder) {
    const manifest = join(addCrate(folder), "Cargo.toml");
    // The server needs axum, which the support code has only for its tests.
    const text = readFileSync(manifest, "utf8");
    writeFileSync(manifest, text.replace("[dev-dependencies]\n", ""));
  },
  async prepare(folder) {
    const program = await buildProgram(folder);
    return { server: [program], client: [program, "client"] };
  },
};
