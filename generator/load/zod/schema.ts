// The part of Zod 4's interface for libraries (`zod/v4/core`) that is used here.
// The generator does not depend on Zod, so it cannot import these types.

export type CheckDefinition = {
  check?: string;
  format?: string;
  pattern?: RegExp;
  value?: unknown;
  inclusive?: boolean;
  minimum?: number;
  maximum?: number;
  length?: number;
  prefix?: string;
  suffix?: string;
  includes?: string;
  position?: number;
  local?: boolean;
  precision?: number | null;
};

export type ZodCheck = { _zod: { def: CheckDefinition; traits: Set<string> } };

/** The fields of each type's definition. */
type Definitions = {
  literal: { values: unknown[] };
  enum: { entries: object };
  array: { element: ZodSchema };
  tuple: { items: ZodSchema[]; rest?: ZodSchema | null };
  object: { shape: Record<string, ZodSchema>; catchall?: ZodSchema };
  record: {
    keyType: ZodSchema;
    valueType: ZodSchema;
    mode?: string;
    partial?: boolean;
  };
  union: {
    options: ZodSchema[];
    discriminator?: string;
    unionFallback?: boolean;
  };
  intersection: { left: ZodSchema; right: ZodSchema };
  pipe: { in: ZodSchema; out: ZodSchema; transform?: unknown };
  catch: { innerType: ZodSchema; catchValue: () => unknown };
} & Record<
  "default" | "prefault",
  { innerType: ZodSchema; defaultValue: unknown }
> &
  Record<
    "optional" | "nonoptional" | "nullable" | "readonly" | "success",
    { innerType: ZodSchema }
  > &
  Record<
    | ("string" | "number" | "boolean" | "null" | "template_literal")
    | ("any" | "unknown" | "never" | "undefined" | "void")
    | ("lazy" | "custom" | "transform"),
    unknown
  >;

export type Definition<Type extends keyof Definitions = keyof Definitions> = {
  [Key in Type]: Definitions[Key] &
    CheckDefinition & { type: Key; checks?: ZodCheck[]; coerce?: boolean };
}[Type];

type Issue = { path?: PropertyKey[] };

export type ZodSchema = {
  _zod: {
    def: Definition;
    traits: Set<string>;
    version: { major: number; minor: number; patch: number };
    constr: new (def: Definition) => ZodSchema;
    run(
      payload: { value: unknown; issues: Issue[] },
      context: { async: false; jitless: true },
    ): { issues: Issue[] };
    /** The schema of which this one is a copy, with more checks or other metadata. */
    parent?: ZodSchema;
    /** What a lazy schema stands for. */
    innerType?: ZodSchema;
    /** Every value that it accepts, if they can be listed. */
    values?: Set<unknown>;
    /** The same for each property of an object. */
    propValues?: Record<string, Set<unknown>>;
    pattern?: RegExp;
    /** Set if its type lets it be left out. */
    optin?: string;
    /** An author's own export of the schema. */
    toJSONSchema?: () => unknown;
  };
};

export function isZodSchema(value: unknown): value is ZodSchema {
  const { _zod } = Object(value) as { _zod?: { def?: { type?: unknown } } };
  return typeof _zod?.def?.type === "string";
}

export function isZod3Schema(value: unknown): boolean {
  const { _def } = Object(value) as { _def?: { typeName?: unknown } };
  return typeof _def?.typeName === "string";
}

/** A schema's checks, in order. A format such as `z.url()` is its own first check. */
export function listChecks(schema: ZodSchema): ZodCheck[] {
  const { check, checks = [], type } = schema._zod.def;
  return check === undefined || type === "custom"
    ? checks
    : [schema, ...checks];
}

/** What `.meta()` and `.describe()` gave a schema. All copies of Zod share one registry. */
export function readMetadata(schema: ZodSchema): Record<string, unknown> {
  const { __zod_globalRegistry: registry } = globalThis as {
    __zod_globalRegistry?: {
      get(schema: ZodSchema): Record<string, unknown> | undefined;
    };
  };
  return registry?.get(schema) ?? {};
}

export function describeVersion(schema: ZodSchema): string {
  const { major, minor, patch } = schema._zod.version;
  const name = `Zod ${major}.${minor}.${patch}`;
  // The "zod/v4" of 3.25 gives this number too.
  return name === "Zod 4.0.0" ? "Zod 3.25 or 4.0" : name;
}

/** What Zod finds wrong with a value. Undefined if it would have to wait for the author's code. */
export function findIssues(
  schema: ZodSchema,
  value: unknown,
): Issue[] | undefined {
  try {
    const context = { async: false, jitless: true } as const;
    return schema._zod.run({ value, issues: [] }, context).issues;
  } catch (error) {
    const { constructor } = Object(error) as object;
    return constructor.name === "$ZodAsyncError" ? undefined : [{}];
  }
}

/**
 * Whether an object, a record or a tuple that has only these fields or items may be
 * empty. Zod is asked, since the answer for `z.unknown()`, `.catch()` and
 * others depends on its version, and is not what their types say.
 */
export function mayBeEmpty(
  container: ZodSchema,
  members: ZodSchema[],
  def: Definition<"object" | "record" | "tuple">,
): boolean {
  const probe = new container._zod.constr({ ...def, checks: [] });
  const issues = findIssues(probe, def.type === "tuple" ? [] : {});
  return issues
    ? issues.length === 0
    : members.every((member) => member._zod.optin !== undefined);
}

export function countNeededItems(
  tuple: ZodSchema,
  def: Definition<"tuple">,
): number {
  const allowsLength = (length: number) => {
    const items = def.items.slice(length);
    return mayBeEmpty(tuple, items, { ...def, items });
  };
  let count = def.items.length;
  while (count > 0 && allowsLength(count - 1)) count--;
  return count;
}
