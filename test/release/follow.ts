import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished } from "vitest";
import { readDoc } from "../support/docs.js";
import { writeFiles } from "../support/folders.js";
import { run } from "../support/processes.js";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return String(port);
}

/** Starts a server that lasts until the test ends or its entry in `stops` is called, and gives the line with its URL. */
async function start(
  script: string,
  cwd: string,
  env: object,
  stops: (() => Promise<unknown>)[],
) {
  const shell = spawn("sh", ["-ec", script], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "inherit"],
    // npm and npx start processes of their own, so the whole group is ended.
    detached: true,
  });
  // The pipe closes once every process that inherited it has ended.
  const closed = once(shell, "close");
  const stop = () => {
    if (!shell.stdout.closed) process.kill(-shell.pid, "SIGKILL");
    shell.stdout.resume();
    return closed;
  };
  stops.push(stop);
  onTestFinished(() => void stop());
  for await (const line of createInterface(shell.stdout))
    if (line.includes("http://")) return line;
  throw new Error(`It ended without printing a URL: ${script}`);
}

/** A text after the edit in a `diff` block. One that only adds lines adds them at the end. */
function edited(text: string, diff: string) {
  const [before, after] = [/^\+.*\n/gm, /^-.*\n/gm].map((otherSide) =>
    diff.replace(otherSide, "").replace(/^./gm, ""),
  );
  if (!before) return text + after;
  expect(text).toContain(before);
  return text.replace(before, () => after);
}

/**
 * Does what each code block of a guide says, in order, and gives all that the commands printed.
 * - `sh` is run. Its last line may end in `# exits 1` or `# leave this running`.
 * - `text` holds lines that the commands before it must have printed.
 * - Any other block starts with a comment that names a file, which it writes or, as a `diff`, edits.
 */
export async function follow(
  page: string | { name: string; text: string },
  cwd: string,
  beforeBlock?: (
    code: string,
    stopServers: () => Promise<unknown>,
  ) => Promise<void>,
) {
  const ports = { 3000: await freePort(), 3001: await freePort() };
  const { name, text } =
    typeof page === "string" ? { name: page, text: readDoc(page) } : page;
  const guide = text.replace(/\b300[01]\b/g, (port) => ports[port]);
  const env = {
    PORT: ports[3000],
    npm_config_prefer_offline: "true",
    npm_config_audit: "false",
  };
  const printed: string[] = [];
  const stops = [];
  const stopServers = () => Promise.all(stops.map((stop) => stop()));

  for (const [, language, code] of guide.matchAll(/^```(\w*)\n(.*?)^```/gms)) {
    await beforeBlock?.(code, stopServers);
    if (language === "text") {
      for (const line of code.trim().split("\n"))
        expect(printed.at(-1)).toContain(line);
    } else if (code.endsWith("# leave this running\n")) {
      printed.push(await start(code, cwd, env, stops));
    } else if (language === "sh") {
      const { status, stdout, stderr } = await run("sh", ["-ec", code], {
        cwd,
        env,
      });
      expect(status, code + stdout + stderr).toBe(
        code.endsWith("# exits 1\n") ? 1 : 0,
      );
      printed.push(stdout);
      cwd = join(cwd, /^cd (\S+)$/m.exec(code)?.[1] ?? ".");
    } else {
      const [, path, body] =
        /^(?:\/\/|(?:---\n)?#|\/\*|<!--) (\S+)(?: \*\/| -->)?\n(.*)/s.exec(
          code,
        ) ?? [];
      if (!path) throw new Error(`${name} has a block for no file:\n${code}`);
      writeFiles(cwd, {
        [path]:
          language === "diff"
            ? edited(readFileSync(join(cwd, path), "utf8"), body)
            : code,
      });
    }
  }
  return printed.join("\n");
}
