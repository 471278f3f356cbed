// A project as `scaffold` writes it, with the suite's tools added, and started as its own `npm start` does.
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { scaffold } from "../../../generator/index.js";
import { installRuntime } from "../../support/runtime-package.js";
import { coreChecks } from "../scaffold/core-checks.js";
import type { Suite } from "../suite.js";
import { tasksChecks } from "../tasks/suite.js";

const repository = fileURLToPath(new URL("../../..", import.meta.url));

function edit(file: string, replacements: [string, string][]) {
  let text = readFileSync(file, "utf8");
  for (const [before, after] of replacements) {
    if (!text.includes(before)) throw new Error(`${file} has no ${before}`);
    text = text.replace(before, after);
  }
  writeFileSync(file, text);
}

function addFeatures(project: string) {
  const copy = (from: string, to: string) =>
    cpSync(join(repository, from), join(project, to), { recursive: true });
  // The suite reads the first skill, and needs a folder inside it.
  rmSync(join(project, "skills/greeting"), { recursive: true });
  copy("examples/skills", "skills");
  copy("test/conformance/scaffold/core-features.ts", "src/core-features.ts");
  copy("examples/tasks/tools.ts", "src/more-tasks.ts");
  edit(join(project, "src/more-tasks.ts"), [
    ["#generated/", "mcp-extgen-runtime/"],
    ["../../kits/tasks/", "mcp-extgen-runtime/tasks/kit/"],
  ]);
  edit(join(project, "src/server.ts"), [
    [
      "import ",
      `import { addCoreFeatures, changes, serverOptions } from "./core-features.ts";
       import { tools } from "./more-tasks.ts";
       import `,
    ],
    ['does.",\n  }', 'does." }, serverOptions'],
    ["return server;", "addCoreFeatures(server); return server;"],
    ["tools: taskTools", "tools: [...taskTools, ...tools]"],
    ["return serveHttp(", "changes.notify = handler.notify; return serveHttp("],
  ]);
}

export default {
  scenarios: {
    "sep-2640-skills-enumeration": 32,
    "sep-2640-skills-directory": 7,
    "sep-2640-skills-manifest": 6,
  },
  requirements: {
    "2025-11-25": coreChecks["2025-11-25"],
    "2026-07-28": {
      ...coreChecks["2026-07-28"],
      ...tasksChecks,
      "tasks-status-notifications": 0,
    },
  },
  // Sessions resume no stream. The suite runs server-sse-polling, which recommends that, without scoring it.
  acceptedWarnings: ["server-sse-priming-event", "server-sse-retry-field"],
  async start() {
    // Inside the repository, the project finds the packages that it would install.
    mkdirSync(join(repository, ".scratch"), { recursive: true });
    const cwd = mkdtempSync(join(repository, ".scratch", "conformance-"));
    const project = join(cwd, "server");
    installRuntime(cwd);
    await scaffold({
      cwd,
      folder: "server",
      inputs: ["tasks", "skills", "ui"],
    });
    addFeatures(project);
    const server = spawn(process.execPath, ["--import", "tsx", "src/main.ts"], {
      cwd: project,
      env: { ...process.env, HOST: "127.0.0.1", PORT: "0" },
      stdio: ["ignore", "pipe", "inherit"],
    });
    const exited = once(server, "exit");
    const stop = async () => {
      // The suite leaves long tasks running, and a drain would wait for them.
      server.kill("SIGKILL");
      await exited;
      rmSync(cwd, { recursive: true });
    };
    for await (const line of createInterface({ input: server.stdout })) {
      const [url] = /http:\S+/.exec(line) ?? [];
      if (url) return { args: ["server", "--url", url], stop };
    }
    await stop();
    throw new Error("The scaffolded server did not start.");
  },
} satisfies Suite;
