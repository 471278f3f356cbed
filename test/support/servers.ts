import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

/** Starts a server, and resolves when it has said on its standard error where it listens. */
export async function startServerProcess(
  [command = "", ...args]: string[],
  options: { cwd?: string; env?: NodeJS.ProcessEnv } = {},
) {
  const child = spawn(command, args, {
    ...options,
    env: { ...process.env, ...options.env },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const ended = once(child, "close");
  const log: string[] = [];
  for await (const line of createInterface({ input: child.stderr })) {
    log.push(line);
    const [origin] = /http:\/\/127\.0\.0\.1:\d+/.exec(line) ?? [];
    if (!origin) continue;
    child.stderr.resume();
    return { url: `${origin}/mcp`, stop: () => (child.kill(), ended) };
  }
  throw new Error(`${command} did not start:\n${log.join("\n")}`);
}
