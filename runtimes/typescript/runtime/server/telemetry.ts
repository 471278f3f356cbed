// OpenTelemetry's API package keeps what an application registers under one global key, so that all
// of its 1.x copies meet there. Reading that key spares generated code a dependency on the package.
// The types are the part of that API which is used here.

export type Attributes = Record<string, string | number>;

export type SpanContext = {
  traceId: string;
  spanId: string;
  traceFlags: number;
};

type Span = {
  spanContext(): SpanContext;
  setAttributes(attributes: Attributes): unknown;
  setStatus(status: { code: number }): unknown;
  end(): void;
};

type Tracer = {
  startActiveSpan<T>(
    name: string,
    options: {
      kind: number;
      root: boolean;
      attributes: Attributes;
      links: { context: SpanContext }[];
    },
    work: (span: Span) => T,
  ): T;
};

type Described = {
  description: string;
  unit: string;
  advice?: { explicitBucketBoundaries: number[] };
};

type Observation = (result: {
  observe(gauge: object, value: number, attributes: Attributes): void;
}) => Promise<void>;

export type Meter = {
  createCounter(
    name: string,
    options: Described,
  ): { add(value: number, attributes: Attributes): void };
  createHistogram(
    name: string,
    options: Described,
  ): { record(value: number, attributes: Attributes): void };
  createObservableGauge(name: string, options: Described): object;
  addBatchObservableCallback(observe: Observation, gauges: object[]): void;
  removeBatchObservableCallback(observe: Observation, gauges: object[]): void;
};

type Registered = {
  trace?: { getTracer(name: string): Tracer };
  metrics?: { getMeter(name: string): Meter };
  context?: { active(): { getValue(key: symbol): unknown } };
};

export const SPAN_KIND_CONSUMER = 4;
export const SPAN_STATUS_ERROR = 2;

const API = Symbol.for("opentelemetry.js.api.1");
const ACTIVE_SPAN = Symbol.for("OpenTelemetry Context Key SPAN");

/** What the application has registered with OpenTelemetry so far. */
export function findOpenTelemetry(): Registered | undefined {
  return (globalThis as { [API]?: Registered })[API];
}

/** The active span, as a W3C `traceparent`. */
export function readActiveTraceparent(): string | undefined {
  const span = findOpenTelemetry()?.context?.active().getValue(ACTIVE_SPAN);
  if (!span) return undefined;
  const { traceId, spanId, traceFlags } = (span as Span).spanContext();
  return `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, "0")}`;
}

/** The span that a W3C `traceparent` names, or undefined if it is malformed. */
export function parseTraceparent(
  traceparent: unknown,
): SpanContext | undefined {
  if (typeof traceparent !== "string") return undefined;
  const [, traceId, spanId, flags] =
    /^00-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-([\da-f]{2})$/.exec(
      traceparent,
    ) ?? [];
  return traceId && spanId && flags
    ? { traceId, spanId, traceFlags: parseInt(flags, 16) }
    : undefined;
}
