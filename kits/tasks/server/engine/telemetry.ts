import {
  findOpenTelemetry,
  SPAN_KIND_CONSUMER,
  SPAN_STATUS_ERROR,
  parseTraceparent,
  type Attributes,
  type Meter,
} from "#runtime/server/telemetry.js";
import type { Outcome } from "../home.js";
import type { Tally } from "../store/queries.js";
import type { TaskStore } from "../store/store.js";
import type { TaskRecord } from "./record.js";
import type { Work } from "./work.js";

// Only names, ids and codes are recorded. A message may quote an argument, so none is.

const SCOPE = "mcp-extgen/tasks";
const DURATION_BUCKETS = [0.01, 0.1, 0.5, 1, 5, 10, 30, 60, 300, 1800, 3600];
const STATES = ["queued", "running", "input_required"] as const;

/** The spans and metrics of tasks. It does nothing until the application registers an OpenTelemetry SDK. */
export class Telemetry {
  readonly #store: TaskStore;
  #provider: unknown;
  #instruments: ReturnType<typeof createInstruments> | undefined;

  constructor(store: TaskStore) {
    this.#store = store;
  }

  /** Makes the instruments, once there is a provider. An application may register it after the server has started. */
  getInstruments() {
    const provider = findOpenTelemetry()?.metrics;
    if (provider !== this.#provider) {
      this.close();
      this.#provider = provider;
      this.#instruments =
        provider && createInstruments(provider.getMeter(SCOPE), this.#store);
    }
    return this.#instruments;
  }

  /** Gives each run a span and a duration. */
  observe(work: Work): Work {
    const timed: Work = async (record, controls) => {
      const start = performance.now();
      const returned = await work(record, controls);
      // What a tool returns after it was stopped is never stored.
      const outcome = controls.signal.aborted ? undefined : returned;
      const seconds = (performance.now() - start) / 1000;
      const { duration } = this.getInstruments() ?? {};
      duration?.record(seconds, describe(record, outcome));
      return outcome;
    };
    return (record, controls) => {
      const tracer = findOpenTelemetry()?.trace?.getTracer(SCOPE);
      if (!tracer) return timed(record, controls);
      const { taskId, attempt, call } = record;
      const request = parseTraceparent(call.traceparent);
      // A task may run hours after its request, and more than once, so its span
      // links to the request's and is not its child.
      const options = {
        kind: SPAN_KIND_CONSUMER,
        root: true,
        links: request ? [{ context: request }] : [],
        attributes: {
          "gen_ai.tool.name": call.tool,
          "mcp.task.id": taskId,
          "mcp.task.attempt": attempt,
        },
      };
      const name = `task ${call.tool}`;
      return tracer.startActiveSpan(name, options, async (span) => {
        const outcome = await timed(record, controls);
        const attributes = describe(record, outcome);
        span.setAttributes(attributes);
        if (attributes["error.type"])
          span.setStatus({ code: SPAN_STATUS_ERROR });
        span.end();
        return outcome;
      });
    };
  }

  /** Counts a task that this process has just ended. */
  countEnded(record: TaskRecord) {
    this.getInstruments()?.outcomes.add(1, describe(record, record.outcome));
  }

  close() {
    this.#instruments?.stopObserving();
  }
}

/**
 * The attributes of a run. `error.type` has the same values as in the SDK's
 * spans of requests. A run with no outcome was aborted.
 */
function describe({ call }: TaskRecord, outcome?: Outcome): Attributes {
  const attributes = {
    "gen_ai.tool.name": call.tool,
    "mcp.task.outcome": outcome?.status ?? "aborted",
  };
  if (outcome?.status === "failed")
    return { ...attributes, "error.type": String(outcome.error.code) };
  return outcome?.status === "completed" && outcome.result["isError"] === true
    ? { ...attributes, "error.type": "tool_error" }
    : attributes;
}

function createInstruments(meter: Meter, store: TaskStore) {
  const depth = meter.createObservableGauge("mcp.task.queue.depth", {
    description: "The unfinished tasks in the store.",
    unit: "{task}",
  });
  const age = meter.createObservableGauge("mcp.task.oldest.age", {
    description: "The time since the oldest unfinished task was created.",
    unit: "s",
  });
  type Observation = Parameters<Meter["addBatchObservableCallback"]>[0];
  const observe: Observation = async (result) => {
    const all = await store.count({ statuses: ["working", "input_required"] });
    for (const state of STATES) {
      const tallies = all.filter((tally) => classify(tally) === state);
      const now = Date.now();
      const oldest = Math.min(now, ...tallies.map(({ oldest }) => oldest));
      const tasks = tallies.reduce((sum, { tasks }) => sum + tasks, 0);
      result.observe(depth, tasks, { "mcp.task.state": state });
      result.observe(age, (now - oldest) / 1000, { "mcp.task.state": state });
    }
  };
  meter.addBatchObservableCallback(observe, [depth, age]);
  return {
    outcomes: meter.createCounter("mcp.task.outcomes", {
      description: "The tasks that this process has ended.",
      unit: "{task}",
    }),
    duration: meter.createHistogram("mcp.task.run.duration", {
      description: "The duration of one attempt at a task.",
      unit: "s",
      advice: { explicitBucketBoundaries: DURATION_BUCKETS },
    }),
    stopObserving: () =>
      meter.removeBatchObservableCallback(observe, [depth, age]),
  };
}

function classify({ status, phase }: Tally): (typeof STATES)[number] {
  if (status === "input_required") return status;
  return phase === "queued" ? phase : "running";
}
