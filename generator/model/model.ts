import type { Position } from "./position.js";
import type { Scenario } from "./scenarios.js";
import type { DefinitionId, Schema } from "./schema.js";
import type { Shape } from "./shape.js";

/** Everything that was read and inferred, as plain data. */
export type Model = {
  /** Whether the core's results carry `resultType`, as they do from 2026-07-28 on. */
  resultKinds: boolean;
  core: Module;
  /** The extensions and documents, in the order given, and then those that they require. */
  modules: Module[];
};

/** The core, an extension or a document: one folder of output. */
export type Module = {
  kind: "core" | "extension" | "document";
  /** The output folder and export prefix. Safe as a path segment. */
  name: string;
  /** The extension identifier. Only extensions have one. */
  id?: string;
  /** What both sides add to their settings (SEP-3392). Absent for the first revision. */
  revision?: string;
  title?: string;
  description?: string;
  /** The identifier in the manifest, or else the start of the input. */
  at: Position;
  /** The inputs that it builds on directly. Its references may lead into them. */
  requires: Requirement[];
  /** Whether it is offered on an `initialize` connection, or is negotiated there under `capabilities.experimental`. */
  legacy: boolean | "experimental";
  /** Whether its notifications travel only to and from a client that has declared it. Each method says so for itself. */
  clientMustDeclare: boolean;
  definitions: Definition[];
  /** The definition that the first schema file is as a whole, if it is more than a list of definitions. */
  root?: DefinitionId;
  /** The `$id` of the schema file, if there is only one file. */
  schemaId?: string;
  /** The names of the core definitions that the schema repeats. References to them lead to the core. */
  coreCopies: string[];
  methods: Method[];
  notifications: Notification[];
  /** The wire names of the notifications that a subscription carries, if the module adds a filter. */
  subscribable: string[];
  /** Requests that travel inside an `input_required` result. They have no handler. */
  inputRequests: Method[];
  errors: DeclaredError[];
  settings: { server?: DefinitionId; client?: DefinitionId };
  /** Whether a settings schema has a field `revision`. The schemas alone then decide which revisions a peer may have. */
  settingsDeclareRevision: boolean;
  /** Core capabilities that a server must advertise beside the extension. */
  capabilities: string[];
  extends: Addition[];
  fields: PlacedFields[];
  meta: MetaKey[];
  /** The exchanges that any implementation must pass. Only `lint` and `probe` hold them to the schemas. */
  scenarios: Scenario[];
};

export type Requirement = {
  /** The name of the required module. */
  module: string;
  /** Its identifier, unless it is a document. */
  id?: string;
  at: Position;
};

export type Definition = {
  id: DefinitionId;
  module: string;
  /** The name as the schema spells it. It may be any text. */
  name: string;
  /**
   * `declared` by name in the schema, `hoisted` out of another definition
   * (inline params, the target of a deep reference), or `inferred` where the
   * schema has nothing (an empty result, a request that only the manifest declares).
   */
  origin: "declared" | "hoisted" | "inferred";
  /** The normalised keywords, which say exactly what is valid. */
  schema: Schema;
  shape: Shape;
  at: Position;
};

export type Notification = {
  /** The name on the wire. */
  method: string;
  /** The short name, such as `get`: an identifier, unique among the module's methods, or among its notifications. */
  name: string;
  /** The roles that send it: `client`, `server`, or others that the manifest names. */
  from: string[];
  /** The whole message. */
  definition: DefinitionId;
  /** Whether that definition spells out `jsonrpc`. If not, it describes only `method` and `params`. */
  envelope: boolean;
  /** Absent when the message declares no params. */
  params?: DefinitionId;
  paramsRequired: boolean;
  /** Whether the message may come without params, although `{}` would not be valid ones. */
  mayOmitParams: boolean;
  /** Whether the definition of the params declares `_meta`. */
  paramsHaveMeta: boolean;
  description?: string;
  deprecated: boolean;
  at: Position;
};

export type Method = Notification & {
  /** Never empty. One entry for each kind, with `complete` first. */
  results: Result[];
  cacheable: boolean;
  /** Whether it takes a `cursor` and gives a `nextCursor`. */
  paged: boolean;
  clientMustDeclare: boolean;
  /** The server setting that switches the method on. */
  when?: string;
  /** The wire names of the notifications sent while the request is open. */
  streams: string[];
  /** The param that is sent as the `Mcp-Name` header. */
  nameHeader?: string;
};

export type Result = {
  /**
   * The `resultType`, which the definition requires as a constant. Absent
   * unless this answers a client's request under a core that has result kinds.
   */
  kind?: string;
  definition: DefinitionId;
  /** Set when several definitions share the kind. `definition` is then their union. */
  alternatives?: DefinitionId[];
  /** Which of `_meta`, `ttlMs` and `cacheScope` the definition declares. */
  envelopeFields: string[];
  /** The name of the required module that owns the kind, where it is not the method's own. */
  owner?: string;
};

/** A way in which a handler fails on purpose. */
export type DeclaredError = {
  name: string;
  code: number;
  data?: DefinitionId;
  /** The manifest's, or else that of `data` if no other error has the same data. */
  description?: string;
  at: Position;
};

/** What an extension adds to a core method. */
export type Addition = {
  method: string;
  results: Result[];
  /** More fields for its params. */
  params?: AddedFields;
  /** More fields for the `notifications` filter of `subscriptions/listen`. */
  filter?: DefinitionId;
  /** The names of those fields. */
  filterFields: string[];
  at: Position;
};

/** Fields that an extension adds to an object of the core's. */
export type AddedFields = {
  /** It describes these fields and none of the core's. */
  definition: DefinitionId;
  names: string[];
  /** What the manifest names, if that repeats fields of the core's. `definition` is then inferred from it. */
  written?: DefinitionId;
  at: Position;
};

export type FieldPlace = "tool" | "resource" | "prompt";

export type PlacedFields = AddedFields & {
  place: FieldPlace;
  /** The keys that it adds inside the core's `annotations`. `names` may then be empty. */
  annotations: string[];
};

export type MetaPlace =
  | "tool"
  | "resource"
  | "resourceContents"
  | "prompt"
  | "content"
  | "request"
  | "result";

export type MetaKey = {
  place: MetaPlace;
  key: string;
  definition: DefinitionId;
  at: Position;
};
