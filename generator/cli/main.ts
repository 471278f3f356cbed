#!/usr/bin/env node
import nodeModule from "node:module";
import { ownPackage } from "../own-package.js";

// The version needs nothing else, so the rest is loaded only for other arguments.
const args = process.argv.slice(2);
if (args[0] === "--version") {
  process.stdout.write(`${ownPackage().version}\n`);
} else {
  // From version 22 on, Node can keep what it compiles for the next run.
  (nodeModule as { enableCompileCache?: () => unknown }).enableCompileCache?.();
  void import("./run.js").then(({ run }) => run(args));
}
