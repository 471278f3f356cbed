import type { DiffOptions, DiffResult } from "./commands/diff.js";
import type { GenerateOptions, GenerateResult } from "./commands/generate.js";
import type { InspectOptions, InspectResult } from "./commands/inspect.js";
import type { LintOptions, LintResult } from "./commands/lint.js";
import type { MockOptions, MockResult } from "./commands/mock.js";
import type {
  NewExtensionOptions,
  NewExtensionResult,
} from "./commands/new.js";
import type { ProbeOptions, ProbeResult } from "./commands/probe.js";
import type { ScaffoldOptions, ScaffoldResult } from "./commands/scaffold.js";
import type { UpdateOptions, UpdateResult } from "./commands/update.js";
import type { VectorsOptions, VectorsResult } from "./commands/vectors.js";
import type { VerifyOptions, VerifyResult } from "./commands/verify.js";
import type { WatchOptions } from "./commands/watch.js";

export type { PinUpdate } from "./commands/update.js";
export { InputError, type Diagnostic } from "./diagnostics/report.js";
export type { JsonType } from "./model/json-types.js";
export type { JsonObject, JsonValue } from "./model/json.js";
export type { Position } from "./model/position.js";
export type { DefinitionId, Schema, SchemaObject } from "./model/schema.js";
export type { Annotations, Field, Shape } from "./model/shape.js";
export type {
  AddedFields,
  Addition,
  DeclaredError,
  Definition,
  FieldPlace,
  MetaKey,
  MetaPlace,
  Method,
  Model,
  Module,
  Notification,
  PlacedFields,
  Requirement,
  Result,
} from "./model/view.js";
export type * from "./options.js";
export type {
  Change as SchemaChange,
  Diff as SchemaDiff,
  Witness as SchemaWitness,
} from "./tools/diff/change.js";
export type { LintFinding } from "./tools/lint/lint.js";
export type { LoggedCall as MockCall } from "./tools/mock/script.js";
export type { Call as ProbeCall } from "./tools/probe/calls.js";
export type { Check as ProbeCheck } from "./tools/probe/check.js";
export type {
  VectorFile,
  Suite as VectorSuite,
} from "./tools/vectors/suites.js";
export type { Finding as VerifyFinding } from "./tools/verify/findings.js";
export type {
  Case as VectorCase,
  Gap as VectorGap,
} from "./values/cases/case-list.js";
export type { Change as FileChange } from "./output-file.js";
export type {
  DiffOptions,
  DiffResult,
  GenerateOptions,
  GenerateResult,
  InspectOptions,
  InspectResult,
  LintOptions,
  LintResult,
  MockOptions,
  MockResult,
  NewExtensionOptions,
  NewExtensionResult,
  ProbeOptions,
  ProbeResult,
  ScaffoldOptions,
  ScaffoldResult,
  UpdateOptions,
  UpdateResult,
  VectorsOptions,
  VectorsResult,
  VerifyOptions,
  VerifyResult,
  WatchOptions,
};

// A command is imported at its first call, so that a program loads only the libraries that it needs.

/** Writes bindings for the core and each input. */
export async function generate(
  options?: GenerateOptions,
): Promise<GenerateResult> {
  return (await import("./commands/generate.js")).generate(options);
}

/** Generates now, and again whenever an input changes, until `signal` aborts. */
export async function watch(options: WatchOptions): Promise<void> {
  return (await import("./commands/watch.js")).watch(options);
}

/** Writes a starter extension. */
export async function newExtension(
  options: NewExtensionOptions,
): Promise<NewExtensionResult> {
  return (await import("./commands/new.js")).newExtension(options);
}

/** Writes a server project that runs. */
export async function scaffold(
  options: ScaffoldOptions,
): Promise<ScaffoldResult> {
  return (await import("./commands/scaffold.js")).scaffold(options);
}

/** Holds extensions to the protocol's rules. */
export async function lint(options?: LintOptions): Promise<LintResult> {
  return (await import("./commands/lint.js")).lint(options);
}

/** Says what changed between two versions, and whom it breaks. */
export async function diff(options: DiffOptions): Promise<DiffResult> {
  return (await import("./commands/diff.js")).diff(options);
}

/** Moves the pins of schemas to what their sources hold now. */
export async function update(options?: UpdateOptions): Promise<UpdateResult> {
  return (await import("./commands/update.js")).update(options);
}

/** Writes valid and invalid samples, for SDKs in any language. */
export async function vectors(options: VectorsOptions): Promise<VectorsResult> {
  return (await import("./commands/vectors.js")).vectors(options);
}

/** Holds an SDK's own types to the schemas. */
export async function verify(options: VerifyOptions): Promise<VerifyResult> {
  return (await import("./commands/verify.js")).verify(options);
}

/** Starts a server that answers from the schemas alone. */
export async function mock(options: MockOptions): Promise<MockResult> {
  return (await import("./commands/mock.js")).mock(options);
}

/** Holds a running server to the schemas. */
export async function probe(options: ProbeOptions): Promise<ProbeResult> {
  return (await import("./commands/probe.js")).probe(options);
}

/** Gives the model: what was read, and what was inferred. */
export async function inspect(
  options?: InspectOptions,
): Promise<InspectResult> {
  return (await import("./commands/inspect.js")).inspect(options);
}
