// A development server, such as `next dev` or Vite's, runs an edited module again in the same process, and
// never closes what the earlier copy made. With an engine for each copy, the older ones would go on claiming
// tasks and run them with old code, and each edit would cost more connections. So the copies share one engine.

import type { TaskHome } from "../home.js";
import { Engine, type EngineOptions } from "./engine.js";

/** The tools of one call of `durableTasks`. */
type Tools = Pick<EngineOptions, "work" | "attemptsByTool">;

type SharedEngine = Pick<EngineOptions, "attemptsByTool"> & {
  engine: TaskHome;
  stores: Set<EngineOptions["store"]>;
  /** The newest comes first. */
  copies: Tools[];
};

/** This module may be run again too, so the engines are kept outside it. */
const ENGINES = Symbol.for("mcp-extgen.task-engines");

/**
 * Joins the engine that this process has for the store, or starts it. A task runs with the newest
 * definition of its tool, and one that has started keeps its code. The engine keeps its first limits.
 */
export function joinEngine(options: EngineOptions): TaskHome {
  const { store, secret } = options;
  const global = globalThis as Record<
    symbol,
    Map<string, SharedEngine> | undefined
  >;
  const engines = (global[ENGINES] ??= new Map<string, SharedEngine>());
  // A copy of a SQLite file has the same secret, and two databases may have the same schema.
  const key = `${secret} ${store.place}`;
  const earlier = engines.get(key);
  const shared = earlier ?? startEngine(options);
  const { engine, stores, copies, attemptsByTool } = shared;
  engines.set(key, shared);
  if (earlier) copies.unshift(options);
  for (const [name, attempts] of options.attemptsByTool)
    attemptsByTool.set(name, attempts);
  // Only the first store is used. The others stay open, since a later copy may
  // be given one of them again, and an idle pool gives up its connections.
  stores.add(store);

  /** Returns true for the last copy, which stops the engine. */
  function leave() {
    const index = copies.indexOf(options);
    if (index === -1) return false;
    if (copies.length > 1) copies.splice(index, 1);
    else if (engines.get(key) === shared) engines.delete(key);
    return copies.includes(options);
  }

  return {
    secret,
    create: (task) => engine.create(task),
    read: (taskId) => engine.read(taskId),
    answer: (...args) => engine.answer(...args),
    cancel: (taskId) => engine.cancel(taskId),
    forget: (taskId) => engine.forget(taskId),
    watch: (...args) => engine.watch(...args),
    isReady: () => engine.isReady(),
    async drain(signal) {
      if (leave()) await engine.drain?.(signal);
    },
    async close() {
      if (!leave()) return;
      await engine.close();
      const [, ...unused] = stores;
      await Promise.all(unused.map((each) => each.close()));
    },
  };
}

function startEngine(first: EngineOptions): SharedEngine {
  const copies: Tools[] = [first];
  const attemptsByTool = new Map(first.attemptsByTool);
  const work: Tools["work"] = (record, controls) => {
    const { tool } = record.call;
    const newest = copies.find((copy) => copy.attemptsByTool.has(tool));
    return (newest ?? first).work(record, controls);
  };
  const engine = new Engine({ ...first, work, attemptsByTool });
  return { engine, stores: new Set([first.store]), copies, attemptsByTool };
}
