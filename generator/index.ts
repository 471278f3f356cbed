export { diff, type DiffOptions, type DiffResult } from "./commands/diff.js";
export {
  generate,
  type GenerateOptions,
  type GenerateResult,
} from "./commands/generate.js";
export { inspect, type InspectResult } from "./commands/inspect.js";
export { lint, type LintOptions, type LintResult } from "./commands/lint.js";
export {
  newExtension,
  type NewExtensionOptions,
  type NewExtensionResult,
} from "./commands/new.js";
export {
  probe,
  type ProbeOptions,
  type ProbeResult,
} from "./commands/probe.js";
export {
  scaffold,
  type ScaffoldOptions,
  type ScaffoldResult,
} from "./commands/scaffold.js";
export {
  update,
  type PinUpdate,
  type UpdateOptions,
  type UpdateResult,
} from "./commands/update.js";
export {
  vectors,
  type VectorsOptions,
  type VectorsResult,
} from "./commands/vectors.js";
export { watch, type WatchOptions } from "./commands/watch.js";
export { InputError, type Diagnostic } from "./diagnostics/report.js";
export type { Change as SchemaChange } from "./diff/change.js";
export type { LintFinding } from "./lint/lint.js";
export type { JsonValue } from "./model/json.js";
export type * from "./model/model.js";
export type { Position } from "./model/position.js";
export type {
  DefinitionId,
  JsonType,
  Schema,
  SchemaObject,
} from "./model/schema.js";
export type * from "./options.js";
export type { Check as ProbeCheck } from "./probe/check.js";
export type { Change as FileChange } from "./write/plan.js";
