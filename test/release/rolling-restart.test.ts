import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { taskAdmin } from "../../kits/tasks/server.js";
import { describeWith } from "../support/availability.js";
import { listCodeBlocks, readDoc } from "../support/docs.js";
import { repository, scratch, writeFiles } from "../support/folders.js";
import { findFreePort, hasPostgres } from "../support/postgres.js";
import { eventually, text, wire } from "../tasks/server.js";
import { openStore, postgres } from "../tasks/stores.js";

const nginx = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"]
  .map((folder) => join(folder, "nginx"))
  .find(existsSync);

function started(command, args) {
  const child = spawn(command, args, {
    stdio: ["ignore", "ignore", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  return child;
}

const untilReady = (port) =>
  eventually(async () =>
    expect((await fetch(`http://127.0.0.1:${port}/readyz`)).status).toBe(200),
  );

async function freePorts(count) {
  const ports = new Set();
  while (ports.size < count) ports.add(await findFreePort());
  return [...ports];
}

const readLines = (log) =>
  readFileSync(log, "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** Six starts through tsx would take most of a test's time. */
async function bundled(source, folder) {
  const outfile = join(folder, "server.mjs");
  await build({
    entryPoints: [join(repository, source)],
    outfile,
    bundle: true,
    platform: "node",
    format: "esm",
    external: ["pg", "zod", "@modelcontextprotocol/*"],
  });
  return outfile;
}

/** The manual's configuration on other ports, in one process that writes only into the folder. */
function startNginx(folder, port, instances) {
  const [manual] = listCodeBlocks(readDoc("hosts.md", "Stopping"), "nginx");
  const proxy = manual.replaceAll(
    /:(3001|3002|3003|8080)\b/g,
    (_, given) => `:${given === "8080" ? port : instances[given - 3001]}`,
  );
  const paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${kind};`,
  );
  writeFiles(folder, {
    "nginx.conf": `daemon off; master_process off; pid nginx.pid; error_log error.log; events {}
      http { log_format tries $upstream_status; access_log tries.log tries; ${paths.join(" ")} ${proxy} }`,
  });
  started(nginx, ["-p", folder, "-c", "nginx.conf", "-e", "error.log"]);
  return untilReady(port);
}

describeWith(
  "nginx and PostgreSQL",
  Boolean(nginx) && hasPostgres,
  "three instances behind nginx",
  () => {
    test("restart one after another under load, with no failed call and no task run twice", async () => {
      const folder = scratch({ "runs.log": "" });
      const log = join(folder, "runs.log");
      const program = await bundled("test/tasks/programs/server.ts", folder);
      const place = await postgres.emptyPlace();
      const [port, ...instancePorts] = await freePorts(4);
      const startInstance = async (port) => {
        const child = started(process.execPath, [
          program,
          place,
          log,
          String(port),
          "60000",
        ]);
        await untilReady(port);
        return child;
      };
      const instances = await Promise.all(instancePorts.map(startInstance));
      await startNginx(folder, port, instancePorts);
      const runs = () => readLines(log);

      // These clients retry nothing. Four get tasks, and two are answered within the request.
      const url = new URL(`http://127.0.0.1:${port}/mcp`);
      const clients = [0, 1, 2, 3, 4, 5].map((n) =>
        wire(url, n < 4 ? {} : { capabilities: {} }),
      );
      const made = { calls: 0, tasks: 0 };
      let loaded = true;
      const load = Promise.all(
        clients.map(async (client, index) => {
          while (loaded) {
            const n = ++made.calls;
            let reply = await client.call("once", {
              n,
              ms: 400 + 50 * index,
              ending: "",
            });
            if (reply.taskId) made.tasks++;
            while (reply.status === "working")
              reply = await sleep(150).then(() => client.get(reply.taskId));
            expect(reply.result ?? reply).toMatchObject(text(`${n}`));
          }
        }),
      );
      const restartAll = async () => {
        for (const [index, instance] of instances.entries()) {
          const tasksRun = () =>
            runs().filter(({ pid }) => pid === instance.pid).length;
          const before = tasksRun();
          await eventually(() => expect(tasksRun()).toBeGreaterThan(before));
          instance.kill("SIGTERM");
          expect(await once(instance, "exit")).toEqual([0, null]);
          await startInstance(instancePorts[index]);
        }
      };
      await Promise.all([load, restartAll().finally(() => (loaded = false))]);

      const taskIds = runs().map(({ taskId }) => taskId);
      expect([taskIds.length, new Set(taskIds).size]).toEqual([
        made.calls,
        made.calls,
      ]);
      expect(
        await taskAdmin(await openStore(postgres, place)).count(),
      ).toMatchObject({ completed: made.tasks, total: made.tasks });
      // The load did meet instances that were draining.
      expect(readFileSync(join(folder, "tries.log"), "utf8")).toContain(
        "503, 200",
      );
    });
  },
);

describeWith("nginx", Boolean(nginx), "calls with effects behind nginx", () => {
  async function fleet() {
    const folder = scratch({ "runs.log": "" });
    const log = join(folder, "runs.log");
    const program = await bundled(
      "test/production/fixtures/effects-server.ts",
      folder,
    );
    const [port, ...ports] = await freePorts(4);
    const start = async (index) => {
      const child = started(process.execPath, [
        program,
        log,
        `${ports[index]}`,
      ]);
      await untilReady(ports[index]);
      return child;
    };
    const instances = await Promise.all([0, 1, 2].map(start));
    await startNginx(folder, port, ports);
    const client = wire(new URL(`http://127.0.0.1:${port}/mcp`));
    /** Whether the call was answered with its result. nginx's own error page is not JSON. */
    const act = (args) =>
      client.call("act", args).then(
        (reply) => reply.content?.[0].text === `${args.n}`,
        () => false,
      );
    const effects = () => readLines(log);
    const tries = () => readFileSync(join(folder, "tries.log"), "utf8");
    return { instances, start, act, effects, tries };
  }
  const upTo = (count) => Array.from({ length: count }, (_, n) => n);
  const sorted = (effects) => effects.map(({ n }) => n).sort((a, b) => a - b);

  test("a killed instance's calls fail and never run again, and later calls go elsewhere", async () => {
    const { instances, act, effects, tries } = await fleet();
    // These calls end only with their instance.
    const held = upTo(21).map((n) => act({ n, ms: 600_000 }));
    await eventually(() => expect(effects()).toHaveLength(21));
    for (const instance of instances.slice(1)) {
      instance.kill("SIGKILL");
      const own = effects().filter(({ pid }) => pid === instance.pid);
      expect(own.length).toBeGreaterThan(0);
      const outcomes = await Promise.race([
        Promise.all(own.map(({ n }) => held[n])),
        sleep(10_000, "still running somewhere", { ref: false }),
      ]);
      expect(outcomes).toEqual(own.map(() => false));
    }

    // nginx tries the dead instances again after a second. It keeps so large a body in a file.
    let n = 21;
    const padding = "x".repeat(2 ** 21);
    while (!tries().includes("502 : ")) {
      expect(await act({ n: n++, ms: 200, padding })).toBe(true);
    }
    instances[0].kill("SIGKILL");
    await once(instances[0], "exit");
    expect(await act({ n, ms: 0 })).toBe(false);
    expect(sorted(effects())).toEqual(upTo(n));
  });

  test("a rolling restart under a flood of short calls fails none and repeats none", async () => {
    const { instances, start, act, effects, tries } = await fleet();
    const failed = [];
    let calls = 0;
    let loaded = true;
    const load = upTo(12).map(async () => {
      while (loaded) {
        const n = calls++;
        if (!(await act({ n, ms: 0 }))) failed.push(n);
      }
    });
    for (const [index, instance] of instances.entries()) {
      await eventually(() =>
        expect(
          effects()
            .slice(-20)
            .map(({ pid }) => pid),
        ).toContain(instance.pid),
      );
      instance.kill("SIGTERM");
      expect(await once(instance, "exit")).toEqual([0, null]);
      await start(index);
    }
    loaded = false;
    await Promise.all(load);
    expect(failed).toEqual([]);
    expect(sorted(effects())).toEqual(upTo(calls));
    expect(tries()).toContain("503, 200");
  });
});
