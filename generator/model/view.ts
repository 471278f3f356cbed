import { cached } from "./cached.js";
import { toErrorTypeName } from "./identifiers.js";
import type * as internal from "./model.js";
import type { DefinitionId } from "./schema.js";
import type { Shape } from "./shape.js";

// The model as users see it: from `inspect`, and in their own templates. It keeps
// every key of version 1. A key that came later is always there, but its type is
// optional, so that a program which builds one of these values still compiles.

type WithOptional<T, Key extends keyof T> = Omit<T, Key> &
  Partial<Pick<T, Key>>;

/** Everything that was read and inferred, as plain data. */
export type Model = Omit<internal.Model, "core" | "modules"> & {
  /** Rises when a key is removed or changes its meaning. */
  version: 1;
  core: Module;
  /** The extensions and documents, in the order given, and then those that they require. */
  modules: Module[];
};

/** The core, an extension or a document: one folder of output. */
export type Module = WithOptional<
  Omit<internal.Module, keyof Lists>,
  | "scenarios"
  | "subscribable"
  | "requires"
  | "legacy"
  | "clientMustDeclare"
  | "fields"
  | "settingsDeclareRevision"
> &
  Lists;

type Lists = {
  definitions: Definition[];
  methods: Method[];
  notifications: Notification[];
  /** Requests that travel inside an `input_required` result. They have no handler. */
  inputRequests: Method[];
  errors: DeclaredError[];
  extends: Addition[];
};

export type Definition = WithOptional<internal.Definition, "shape"> & {
  /** The TypeScript name: a valid identifier, unique in its module. */
  symbol: string;
};

export type Notification = WithOptional<
  internal.Notification,
  "name" | "mayOmitParams" | "paramsHaveMeta"
> & {
  /** The same as `name`. */
  member: string;
};

export type Method = Notification &
  WithOptional<
    Omit<internal.Method, keyof internal.Notification | "results">,
    "paged"
  > & { results: Result[] };

export type Result = WithOptional<internal.Result, "envelopeFields">;

export type DeclaredError = internal.DeclaredError & {
  /** The name in code: PascalCase, unique among the module's errors, ending in `Error`. */
  symbol: string;
};

export type Addition = WithOptional<
  Omit<internal.Addition, "results">,
  "filterFields"
> & { results: Result[] };

export type {
  AddedFields,
  FieldPlace,
  MetaKey,
  MetaPlace,
  PlacedFields,
  Requirement,
} from "./model.js";

/** JSON repeats a shape wherever it is shared. One with more values than this is left out. */
const LARGEST_SHAPE = 1_000_000;

export function createView(
  model: internal.Model,
  getSymbol: (id: DefinitionId) => string,
): Model {
  /** Counts the values that JSON would write, visiting a shared object only once. */
  const countValues: (value: unknown) => number = cached((value: unknown) =>
    typeof value === "object" && value !== null
      ? Object.values(value).reduce<number>(
          (sum, each) => sum + countValues(each),
          1,
        )
      : 1,
  );
  const addMemberKey = <Message extends internal.Notification>(
    message: Message,
  ) => ({
    ...message,
    member: message.name,
  });
  const limitShape = ({ shape, at }: internal.Definition): Shape =>
    countValues(shape) > LARGEST_SHAPE
      ? { kind: "any", tooComplex: at }
      : shape;
  const createModuleView = (module: internal.Module): Module => ({
    ...module,
    definitions: module.definitions.map((definition) => ({
      ...definition,
      symbol: getSymbol(definition.id),
      shape: limitShape(definition),
    })),
    methods: module.methods.map(addMemberKey),
    notifications: module.notifications.map(addMemberKey),
    inputRequests: module.inputRequests.map(addMemberKey),
    errors: module.errors.map((error) => ({
      ...error,
      symbol: toErrorTypeName(error.name),
    })),
  });
  return {
    version: 1,
    ...model,
    core: createModuleView(model.core),
    modules: model.modules.map(createModuleView),
  };
}
