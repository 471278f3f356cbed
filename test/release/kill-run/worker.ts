// A Temporal worker to be killed.
import { readFileSync } from "node:fs";
import { startWorker } from "../../support/temporal.js";
import { act } from "./effects.js";

const { PLACE, WORKFLOWS } = process.env;
const stop = await startWorker(PLACE, readFileSync(WORKFLOWS, "utf8"), {
  taskQueue: "kill-run",
  activities: { act },
  stickyQueueScheduleToStartTimeout: "1 second",
});
process.on("SIGTERM", () => stop().then(() => process.exit()));
console.log("ready");
