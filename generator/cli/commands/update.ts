import { defineCommand, ZOD_FLAG } from "../command.js";
import { printDiff } from "../print-diff.js";
import type { PinUpdate } from "../../commands/update.js";
import { count, print, printDiagnostics } from "../terminal.js";

export default defineCommand({
  command: "update [inputs..]",
  describe: "Show what changed in pinned schemas, then move the pins",
  flags: (yargs) =>
    yargs
      .positional("inputs", {
        type: "string",
        array: true,
        describe: "Manifests, or folders with extension.json",
      })
      .options({
        core: {
          type: "string",
          describe: "The core that they refer to; its pins move too",
        },
        ...ZOD_FLAG,
        check: {
          type: "boolean",
          describe: "Write nothing, and exit 1 if a pin would move",
        },
      }),
  examples: [
    ["update ./notes", "One manifest's pins"],
    ["update --check", "Whether the config file's are current"],
  ],
  async run(options) {
    const { update } = await import("../../commands/update.js");
    const review = ({ manifest, pins, diff }: PinUpdate) => {
      print(["bold", manifest]);
      for (const { source, from, to } of pins) {
        print(
          `  ${source}: ${from.slice(0, 12) || "no hash"} -> ${to.slice(0, 12)}`,
        );
      }
      if (diff) printDiff(diff);
      else if (pins.some(({ from }) => from)) {
        print(
          "No diff: the pinned version is gone, or no longer fits the manifest.",
        );
      }
      print();
    };
    const { updates, warnings } = await update({ ...options, review });
    printDiagnostics(warnings);
    const moved = updates.flatMap(({ pins }) => pins).length;
    if (moved === 0) {
      print("No pin needs to move.");
    } else if (options.check) {
      print(`${count(moved, "pin")} would move.`);
      process.exitCode = 1;
    } else {
      for (const file of updates.flatMap(({ unused }) => unused)) {
        print(`${file} is no longer used, and can be deleted.`);
      }
      print(`Moved ${count(moved, "pin")}.`);
    }
  },
});
