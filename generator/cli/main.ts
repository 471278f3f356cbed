#!/usr/bin/env node
import { ownPackage } from "../own-package.js";

// The version needs nothing else, so the rest is loaded only for other arguments.
const args = process.argv.slice(2);
if (args[0] === "--version") {
  process.stdout.write(`${ownPackage().version}\n`);
} else {
  const { run } = await import("./run.js");
  await run(args);
}
