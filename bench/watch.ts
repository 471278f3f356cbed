import { spawn } from "node:child_process";
import { on, once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import {
  GENERATE,
  resolveInRepository,
  makeEnvironment,
  type Cost,
} from "./processes.js";

/** A save adds a field to notes, and lasts until the command says that it has written the output. */
export async function startWatch(cwd: string) {
  cpSync(resolveInRepository("schemas/notes"), cwd, { recursive: true });
  const child = spawn(
    process.execPath,
    [...GENERATE, ".", "--out", "out", "--watch"],
    {
      cwd,
      env: makeEnvironment(cwd),
      stdio: ["ignore", "pipe", "inherit"],
    },
  );
  const closed = once(child, "close");
  const lines = on(createInterface(child.stdout), "line", { close: ["close"] });
  const waitForWrite = async () => {
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      if (/^Wrote [1-9]/.test(String(line.value))) return;
    }
    throw new Error("The watch ended.");
  };
  await waitForWrite();

  const file = join(cwd, "schema.json");
  const schema = JSON.parse(readFileSync(file, "utf8")) as {
    $defs: { Note: { properties: Record<string, object> } };
  };
  const { properties } = schema.$defs.Note;
  return {
    save: async (): Promise<Cost> => {
      properties[`field${Object.keys(properties).length}`] = { type: "string" };
      const start = performance.now();
      writeFileSync(file, JSON.stringify(schema));
      await waitForWrite();
      return {
        seconds: (performance.now() - start) / 1000,
        cpuSeconds: 0,
        mebibytes: 0,
      };
    },
    stop: async () => {
      child.kill();
      await closed;
    },
  };
}
