import { afterEach, expect, test, vi } from "vitest";
import {
  print,
  printText,
  showProgress,
} from "../../generator/cli/terminal.js";
import { generate } from "../../generator/commands/generate.js";
import { scratch } from "../support/folders.js";

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

test.each([
  [
    "a terminal",
    true,
    "xterm",
    "\r\x1b[KReading\r\x1b[KEmitting \r\x1b[KDone\n",
  ],
  ["a dumb terminal", true, "dumb", "Done\n"],
  ["a pipe", false, "xterm", "Done\n"],
])(
  "%s gets only the progress that it can erase",
  (_name, isTTY, term, expected) => {
    let text = "";
    const stream = { isTTY, columns: 10, write: (more) => (text += more) };
    vi.stubEnv("TERM", term);
    vi.spyOn(process, "stderr", "get").mockReturnValue(stream);
    vi.spyOn(process, "stdout", "get").mockReturnValue(stream);
    showProgress("Reading");
    showProgress("Emitting the bindings");
    print("Done");
    showProgress("Sorting");
    printText("{}");
    const again = expected === "Done\n" ? "" : "\r\x1b[KSorting\r\x1b[K";
    expect(text).toBe(`${expected}${again}{}\n`);
  },
);

test("a run names each step as it starts", async () => {
  const steps = [];
  await generate({
    cwd: scratch(),
    out: "out",
    format: false,
    onProgress: (step) => steps.push(step),
  });
  expect(steps.slice(0, 2)).toEqual([
    "Reading the schemas",
    "Emitting the bindings",
  ]);
  expect(steps[2]).toMatch(/^Formatting core\/types\.ts \(1 of \d+\)$/);
});
