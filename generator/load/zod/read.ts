import { spawnSync } from "node:child_process";
import { basename, extname, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Position } from "../../model/position.js";
import { decode } from "../document.js";
import { LIMITS } from "../limits.js";
import { readContent, showPath, type Reader } from "../reader.js";
import type { Document } from "../source.js";
import { MESSAGE_PIPE, type Job, type Message } from "./messages.js";
import { dropSuffix } from "./parts.js";

const ending = extname(import.meta.url);
const RUNNER = [
  // In this repository the runner is still TypeScript. The tests start it often, and it ends before V8's optimiser pays off.
  ...(ending === ".ts"
    ? ["--no-opt", "--import", import.meta.resolve("tsx")]
    : []),
  fileURLToPath(new URL(`runner${ending}`, import.meta.url)),
];

/**
 * Runs a module in a process of its own, and gives its Zod schemas as a JSON
 * Schema. `at` is the place that names it. Undefined if errors were reported.
 */
export function readZod(
  reader: Reader,
  job: Job,
  at: Position,
): Document | undefined {
  const { output, status, signal } = spawnSync(
    process.execPath,
    [...RUNNER, JSON.stringify(job)],
    {
      cwd: reader.cwd,
      stdio: ["ignore", "ignore", "ignore", "pipe"],
      encoding: "utf8",
      timeout: LIMITS.zodSeconds * 1000,
      killSignal: "SIGKILL",
      maxBuffer: LIMITS.fileBytes,
    },
  );
  const lines = (output[MESSAGE_PIPE] ?? "").split("\n").slice(0, -1);
  const messages = lines.map((line) => JSON.parse(line) as Message);
  const entry = messages.find((message) => message.entry)?.entry;
  const start = entry
    ? { file: showPath(reader, entry), line: 1, column: 1 }
    : at;
  const place = (position: Position | undefined) =>
    position ? { ...position, file: showPath(reader, position.file) } : start;

  let failed = false;
  for (const { file, unreadable, diagnostic } of messages) {
    if (file) reader.files.add(resolve(file));
    if (unreadable) {
      const content = readContent(reader, unreadable);
      if (content) decode(content, reader.report);
    }
    if (diagnostic) {
      const say = diagnostic.severity === "error" ? "error" : "warn";
      reader.report[say](
        place(diagnostic.at),
        diagnostic.message,
        diagnostic.fix,
      );
    }
    failed ||= unreadable !== undefined || diagnostic?.severity === "error";
  }
  if (failed) return undefined;

  const { result, thrown } =
    messages.findLast((one) => one.result ?? one.thrown) ?? {};
  if (!result || !entry) {
    const cause = signal
      ? `It was stopped, as it is after ${LIMITS.zodSeconds} seconds.`
      : `It ended with status ${String(status)} before it had loaded.`;
    reader.report.error(
      place(thrown?.at),
      `Running ${entry ? basename(entry) : job.specifier} failed: ${thrown?.message ?? cause}`,
    );
    return undefined;
  }
  for (const { name, at } of messages.flatMap(({ types = [] }) => types)) {
    if (result.described.includes(dropSuffix(name))) continue;
    reader.report.warn(
      place(at),
      `The type ${name} is left out, because this file is read as a Zod module.`,
      `Export a schema named ${name}Schema, or keep the types in a file of their own and list both in the manifest's "schema".`,
    );
  }
  const locate = (pointer: string): Position =>
    pointer === "" || result.places[pointer]
      ? place(result.places[pointer])
      : locate(pointer.slice(0, pointer.lastIndexOf("/")));
  return { uri: pathToFileURL(entry).href, value: result.schema, locate };
}
