import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { onTestFinished } from "vitest";
import { startCluster } from "../../support/postgres.js";
import { typescriptArgs } from "../../support/processes.js";
import { bundleWorkflows, startTemporal } from "../../support/temporal.js";
import { wire } from "../../tasks/server.js";
import { countRepeats, readEffects } from "./effects.js";
import type { Job } from "./job.js";

export type KillRunOptions = {
  home: keyof typeof homes;
  /** How many servers and workers are killed. Clients make calls until the last is back. */
  kills: number;
  /** How many calls are under way at once. */
  clients: number;
  seed: number;
  /** Halfway, PostgreSQL or Temporal itself is killed too. */
  killHome?: boolean;
  /** A short lease saves the wait for a dead server's tasks. */
  leaseMs?: number;
};

type Home = {
  env: Record<string, string>;
  programs: string[];
  crash?(): Promise<unknown>;
  start?(): Promise<unknown>;
  stop?(): Promise<unknown>;
};

const servers = ["server.ts", "server.ts"];

const homes = {
  sqlite: async (folder: string): Promise<Home> => ({
    env: { PLACE: join(folder, "tasks.db") },
    programs: servers,
  }),
  async postgres(): Promise<Home> {
    const cluster = await startCluster();
    return { ...cluster, env: { PLACE: cluster.url }, programs: servers };
  },
  async temporal(folder: string, durable?: boolean): Promise<Home> {
    const WORKFLOWS = join(folder, "workflows.js");
    const source = new URL("workflows.ts", import.meta.url);
    writeFileSync(WORKFLOWS, await bundleWorkflows(source));
    const temporal = await startTemporal({ durable });
    return {
      ...temporal,
      env: { PLACE: temporal.address, WORKFLOWS },
      programs: [...servers, "worker.ts", "worker.ts"],
    };
  },
};

/** A task that has not ended this long after the last kill counts as lost. */
const patienceMs = 120_000;

function launch(program: string, env: Record<string, string>) {
  const child = spawn(
    process.execPath,
    typescriptArgs(join(import.meta.dirname, program)),
    { env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "inherit"] },
  );
  const exited = once(child, "exit");
  const launched = {
    program,
    pid: child.pid,
    /** Its first line, which for a server is its URL. */
    line: "",
    kill: (signal: NodeJS.Signals) => (child.kill(signal), exited),
    ready: Promise.race([
      once(createInterface(child.stdout), "line"),
      exited.then(() => Promise.reject(new Error(`${program} ended early.`))),
    ]).then(([line]) => void (launched.line = line)),
  };
  return launched;
}

/** Gives numbers from 0 to below `limit`. */
function seeded(seed: number) {
  const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 10_007 });
  let index = 0;
  return (limit: number) => numbers[index++ % numbers.length] % limit;
}

type Servers = {
  /** Sends a request to some server. Undefined means that the server died, or could not reach the home. */
  send(request, direct?: boolean): Promise<unknown>;
  /** When clients give up. */
  deadline: number;
};

/** Repeats a request until a server answers it, or the time is up. */
async function insist(to: Servers, attempt: () => Promise<unknown>) {
  for (; Date.now() < to.deadline; await sleep(100)) {
    const answer = await attempt();
    if (answer) return answer;
  }
  return { refused: "no answer" };
}

const answersTo = (job: Job, { inputRequests }) =>
  Object.fromEntries(
    Object.keys(inputRequests).map((key) => [
      key,
      { action: "accept", content: { word: `${job.id} said` } },
    ]),
  );

/** A client that declares Tasks. It gives undefined if it got no handle. */
async function callAsTask(to: Servers, tool: string, job: Job) {
  const { send } = to;
  const handle = await send((client) => client.call(tool, job));
  if (!handle?.taskId) return handle;
  const ask = (request) => insist(to, () => send(request));
  for (; ; await sleep(handle.pollIntervalMs)) {
    const task = await ask((client) => client.get(handle.taskId));
    if (task.status === "input_required")
      await ask((client) => client.update(task.taskId, answersTo(job, task)));
    else if (task.status !== "working") return task;
  }
}

/** A client that knows nothing of Tasks. It repeats a retry that met a dead server, but never its first request. */
async function callDirectly(to: Servers, tool: string, job: Job) {
  const { send } = to;
  let reply = await send((client) => client.call(tool, job), true);
  while (reply?.resultType === "input_required") {
    const { requestState } = reply;
    const retry = { requestState, inputResponses: answersTo(job, reply) };
    let tries = 0;
    reply = await insist(to, () => {
      tries++;
      return send((client) => client.call(tool, job, retry), true);
    });
    // A server forgets a direct run when the request that follows it is answered or aborted.
    if (tries > 1 && reply.refused?.code === -32602) return { isCutOff: true };
  }
  return reply && { result: reply, error: reply.refused };
}

function judge(tool: string, job: Job, ending) {
  if (!ending) return "unacknowledged";
  if (ending.isCutOff) return "cutOff";
  const text = job.asks ? `${job.id} said` : job.id;
  if (ending.result?.content?.[0]?.text === text) return "completed";
  const isInterrupted = ending.error?.data?.reason === "interrupted";
  return isInterrupted && tool === "once" ? "interrupted" : "lost";
}

/** Kills servers and workers while clients call a default tool, `once`, and one that may run again. */
export async function killRun(options: KillRunOptions) {
  const { kills, clients, seed, killHome } = options;
  const folder = mkdtempSync(join(tmpdir(), "kill-run-"));
  const EFFECTS = join(folder, "effects");
  writeFileSync(EFFECTS, "");
  const home = await homes[options.home](folder, killHome);
  const env = {
    ...home.env,
    EFFECTS,
    TASKS_HOME: options.home,
    LEASE_MS: `${options.leaseMs ?? ""}`,
  };
  const processes = home.programs.map((program) => launch(program, env));
  const counts = { completed: 0, interrupted: 0, unacknowledged: 0, cutOff: 0 };
  const lost: object[] = [];
  const endedTasks: { taskId: string }[] = [];
  let isOver = false;
  let turn = 0;

  const send: Servers["send"] = async (request, direct) => {
    const up = processes.slice(0, servers.length).filter(({ line }) => line);
    const url = up[turn++ % up.length].line;
    const client = wire(
      url,
      direct ? { capabilities: { elicitation: {} } } : {},
    );
    const answer = await request(client).catch(() => undefined);
    const { code, message, status } = answer?.refused ?? {};
    const isAway =
      code === -32603 && !/^The task was interrupted/.test(message);
    return isAway || status === 503 ? undefined : answer;
  };

  const to = { send, deadline: Infinity };

  async function keepCalling(client: number) {
    const random = seeded(seed + 1 + client);
    for (let number = 0; !isOver; number++) {
      const tool = random(3) > 0 ? "once" : "again";
      const id = `${tool} ${client}.${number}`;
      const job = { id, stepMs: 20 + random(400), asks: random(2) === 0 };
      const call = random(4) > 0 ? callAsTask : callDirectly;
      const ending = await call(to, tool, job);
      const verdict = judge(tool, job, ending);
      if (verdict === "lost") lost.push({ job, ending });
      else counts[verdict]++;
      if (ending?.taskId) endedTasks.push(ending);
      if (!ending) await sleep(250);
    }
  }

  /** Waits for more steps to begin, and returns the process that began the last. */
  async function awaitSteps(count: number) {
    const wanted = readEffects(EFFECTS).length + count;
    for (
      const end = Date.now() + patienceMs;
      Date.now() < end;
      await sleep(50)
    ) {
      const effects = readEffects(EFFECTS);
      if (effects.length >= wanted) return effects.at(-1).pid;
    }
    throw new Error("No more steps begin.");
  }

  /** Every other victim is in the middle of a step. The rest are servers, and some of each get SIGTERM. */
  async function keepKilling() {
    const random = seeded(seed);
    for (let kill = 0; kill < kills && !isOver; kill++) {
      const busy = await awaitSteps(clients + random(3 * clients));
      const index =
        kill % 2 === 0
          ? processes.findIndex(({ pid }) => pid === busy)
          : random(servers.length);
      const victim = processes[index];
      victim.line = "";
      await victim.kill(kill > 0 && random(4) === 0 ? "SIGTERM" : "SIGKILL");
      await (processes[index] = launch(victim.program, env)).ready;
      if (killHome && kill === Math.floor(kills / 2)) {
        await home.crash?.();
        await home.start?.();
      }
    }
  }

  onTestFinished(async () => {
    isOver = true;
    await Promise.all(processes.map(({ kill }) => kill("SIGKILL")));
    await home.stop?.();
    rmSync(folder, { recursive: true });
  });
  await Promise.all(processes.map(({ ready }) => ready));
  await Promise.all([
    keepKilling().finally(() => {
      isOver = true;
      to.deadline = Date.now() + patienceMs;
    }),
    ...Array.from({ length: clients }, (_, client) => keepCalling(client)),
  ]);
  // An outcome never changes, whatever was killed after it.
  for (const ending of endedTasks) {
    const now = await insist({ send, deadline: Date.now() + patienceMs }, () =>
      send((client) => client.get(ending.taskId)),
    );
    if (!isDeepStrictEqual(now, ending)) lost.push({ ending, now });
  }
  const effects = readEffects(EFFECTS);
  const countToolRepeats = (tool: string) =>
    countRepeats(effects.filter(({ id }) => id.startsWith(tool)));
  return {
    ...counts,
    lost,
    effects: effects.length,
    repeated: {
      once: countToolRepeats("once"),
      again: countToolRepeats("again"),
    },
  };
}
