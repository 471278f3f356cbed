import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scaffold } from "../../generator/index.js";
import {
  npmInstall,
  readOutput,
  createOutsideFolder,
} from "../support/packed.js";
import { connect, text, wire } from "../tasks/server.js";

/** Takes the Dockerfile's steps with no Docker, in a folder for each stage. Steps that set up the image's own users and paths are left out. */
async function buildImage(project) {
  const ignored = readFileSync(join(project, ".dockerignore"), "utf8").split(
    "\n",
  );
  const filter = (path) => !ignored.includes(relative(project, path) || ".");
  const env = { npm_config_prefer_offline: "true", npm_config_audit: "false" };
  const stages = [];
  let command;
  for (const line of readFileSync(join(project, "Dockerfile"), "utf8").split(
    "\n",
  )) {
    const [instruction, ...words] = line.split(" ");
    const cwd = stages.at(-1);
    if (instruction === "FROM") stages.push(createOutsideFolder());
    if (instruction === "CMD") command = JSON.parse(words.join(" "));
    if (instruction === "RUN" && words[0] === "npm")
      await readOutput("sh", ["-c", words.join(" ")], { cwd, env });
    if (instruction !== "COPY") continue;
    const target = words.pop();
    const from =
      words[0] === "--from=build" ? (words.shift(), stages[0]) : project;
    for (const source of words) {
      const to = join(cwd, target, target.endsWith("/") ? source : "");
      cpSync(join(from, source.replace("/app/", "")), to, {
        recursive: true,
        verbatimSymlinks: true,
        filter,
      });
    }
  }
  return { cwd: stages.at(-1), command };
}

test(
  "the Dockerfile's steps give a server that plain Node runs, drains and operates",
  { timeout: 600_000 },
  async () => {
    const project = join(createOutsideFolder(), "shop");
    await scaffold({
      folder: project,
      inputs: ["tasks", "ui", "skills", "server-card"],
    });
    await npmInstall(project, "--package-lock-only");
    const { cwd, command } = await buildImage(project);
    for (const path of ["src", "node_modules/tsx", "node_modules/mcp-extgen"])
      expect(existsSync(join(cwd, path)), path).toBe(false);
    // npm keeps esbuild as an optional peer of the runtime. A page that was built at the start would need it.
    rmSync(join(cwd, "node_modules/esbuild"), { recursive: true, force: true });

    const env = {
      HOST: "127.0.0.2",
      PORT: "0",
      ALLOWED_HOSTS: "a.example, b.example",
      ALLOWED_ORIGINS: "https://a.example,https://b.example",
      PUBLIC_URL: "https://a.example/mcp",
      TASKS_FILE: join(createOutsideFolder(), "tasks.db"),
    };
    const server = spawn(process.execPath, command.slice(1), {
      cwd,
      env,
      stdio: ["ignore", "pipe", "inherit"],
    });
    onTestFinished(() => void server.kill("SIGKILL"));
    const exited = once(server, "exit");
    const [printed] = await Promise.race([once(server.stdout, "data"), exited]);
    const url = new URL(String(printed).replace("Listening on ", ""));
    expect(url.hostname).toBe("127.0.0.2");

    const client = await connect(url);
    const { contents } = await client.readResource({ uri: "ui://clock/page" });
    expect(contents[0].text).toContain('<script type="module">');
    expect(JSON.stringify(await client.listResources())).toContain("greeting");
    expect(await (await fetch(`${url}/server-card`)).text()).toContain(
      env.PUBLIC_URL,
    );
    const preflight = await fetch(url, {
      method: "OPTIONS",
      headers: { origin: "https://b.example" },
    });
    expect(preflight.status).toBe(204);

    const tasks = async (...args) =>
      JSON.parse(
        await readOutput(
          "npm",
          ["--silent", "run", "tasks", "--", ...args, "--json"],
          { cwd, env },
        ),
      );
    const { start, until } = wire(url);
    const stuck = await start("slow_echo", { text: "Never", seconds: 3600 });
    expect((await tasks("list", "--status", "working")).tasks).toMatchObject([
      { taskId: stuck },
    ]);
    await tasks("cancel", stuck);
    await until(stuck, { status: "cancelled" });

    const running = await start("slow_echo", { text: "Finished", seconds: 2 });
    await until(running, { statusMessage: "Waiting 2 s" });
    server.kill("SIGTERM");
    expect(await exited).toEqual([0, null]);
    expect((await tasks("show", running)).task).toMatchObject({
      attempt: 1,
      result: text("Finished"),
    });
  },
);
