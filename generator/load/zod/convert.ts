// Says in JSON Schema what a Zod schema accepts as its input. Zod's own export
// is not used, since it differs from Zod's parser, and differently in each version.
import { findReachable } from "../../model/collections.js";
import type { JsonValue } from "../../model/json.js";
import { LIMITS } from "../limits.js";
import {
  ancestors,
  findCall,
  findOriginal,
  findVariable,
  readConstant,
} from "./calls.js";
import { convertCheck, convertExpression, NEVER } from "./checks.js";
import { IN_HANDLER, UPGRADE, ZOD, type Diagnostics } from "./diagnostics.js";
import {
  isClosed,
  listKeys,
  reportsUnknownKeys,
  takesNumbers,
  writeKeyPattern,
} from "./keys.js";
import { listChildren, Part, type Keywords } from "./parts.js";
import {
  countNeededItems,
  describeVersion,
  findIssues,
  isZodSchema,
  listChecks,
  mayBeEmpty,
  readMetadata,
  type Definition,
  type ZodSchema,
} from "./schema.js";

const NOT_JSON = "bigint date file function map nan promise set symbol".split(
  " ",
);

/** Thrown to end a conversion, after its cause has been added to the diagnostics. */
export class ConversionEnded extends Error {}

/**
 * A schema that is being converted. A `joined` one is a side of an intersection,
 * and leaves the keys that it does not know to the other side.
 */
type Target = { schema: ZodSchema; part: Part; joined: boolean };

export class Converter {
  /** The parts that become definitions because they are exported or have an `id`. */
  readonly declared = new Map<string, Part>();
  /** The objects from which enums were made. */
  readonly enums = new Set<unknown>();
  readonly #diagnostics: Diagnostics;
  readonly #exported: ReadonlyMap<ZodSchema, string>;
  readonly #core: ReadonlyMap<ZodSchema, string>;
  readonly #parts = new Map<ZodSchema, Part>();
  readonly #joinedParts = new Map<ZodSchema, Part>();
  /** Named schemas are queued here, so that a long chain of them does not overflow the stack. */
  readonly #waiting: Target[] = [];
  /** The work that must wait until every part has been converted. */
  readonly #lastSteps: (() => void)[] = [];

  constructor(
    diagnostics: Diagnostics,
    exported: ReadonlyMap<ZodSchema, string>,
    core: ReadonlyMap<ZodSchema, string>,
  ) {
    this.#diagnostics = diagnostics;
    this.#exported = exported;
    this.#core = core;
  }

  /** The part for a schema. It is complete after `finish`. */
  convert(given: ZodSchema, joined = false): Part {
    const schema = findOriginal(given) ?? given;
    const coreName = this.#core.get(schema);
    if (joined && (coreName !== undefined || !reportsUnknownKeys(schema)))
      return this.convert(schema);
    const parts = joined ? this.#joinedParts : this.#parts;
    const known = parts.get(schema);
    if (known) return known;
    const part = new Part();
    parts.set(schema, part);
    if (coreName !== undefined) {
      part.layers.push({ $ref: `mcp:core#/$defs/${coreName}` });
      return part;
    }
    const at = findCall(schema)?.start;
    if (at) part.at = at;
    const target = { schema, part, joined };
    if (!joined && this.#name(target)) this.#waiting.push(target);
    else this.#fill(target);
    return part;
  }

  finish(): void {
    // The list grows as its entries use further named schemas.
    for (const target of this.#waiting) this.#fill(target);
    for (const step of this.#lastSteps) step();
  }

  isDeclared(schema: ZodSchema): boolean {
    const { id } = readMetadata(schema);
    const isNamed = this.#exported.has(schema) || typeof id === "string";
    return isNamed && this.#parts.has(schema);
  }

  #name({ schema, part }: Target): boolean {
    const { id } = readMetadata(schema);
    const name = this.#exported.get(schema) ?? id;
    const variable = findVariable(schema);
    if (variable !== undefined) part.variable = variable;
    if (typeof name !== "string") return variable !== undefined;
    if (this.declared.has(name)) {
      const message = `The id ${JSON.stringify(name)} is already the name of another schema.`;
      this.#diagnostics.refuse(schema, message, "Rename one of them.");
    } else this.declared.set(name, part);
    return true;
  }

  #fill(target: Target): void {
    const { schema, part, joined } = target;
    this.#checkLimits(schema);
    ancestors.push(schema);
    const { parent, toJSONSchema } = schema._zod;
    const stated = toJSONSchema?.();
    if (stated) part.layers.push(toKeywords(stated));
    else if (parent) part.base = this.convert(parent, joined);
    else part.layers.push(this.#convertType(target));

    const inherited = parent ? listChecks(parent).length : 0;
    for (const check of listChecks(schema).slice(inherited))
      part.layers.push(convertCheck(check, schema, this.#diagnostics));
    const before = parent ? readMetadata(parent) : {};
    const notes = Object.entries(readMetadata(schema)).filter(
      ([key, value]) => key !== "id" && value !== before[key],
    );
    part.layers.push(toKeywords(Object.fromEntries(notes)));
    ancestors.pop();
  }

  #checkLimits(schema: ZodSchema): void {
    const { major, minor } = schema._zod.version;
    if (major !== ZOD.major || minor < ZOD.oldestMinor) {
      const message = `This schema is made by ${describeVersion(schema)}, and only ${ZOD.major}.${ZOD.oldestMinor} and later ${ZOD.major}.x versions can be read.`;
      this.#diagnostics.refuse(schema, message, UPGRADE);
      throw new ConversionEnded();
    }
    if (ancestors.length < LIMITS.depth) return;
    this.#diagnostics.refuse(
      schema,
      `This schema is more than ${LIMITS.depth} levels deep, as it is if a recursion makes a new schema at each level.`,
      "Keep the schema in a constant, and refer to that from inside z.lazy() or a getter.",
    );
    throw new ConversionEnded();
  }

  /** The keywords for a schema's type, without its checks. A wrapper sets the part's base. */
  #convertType(target: Target): Keywords {
    const { schema, part, joined } = target;
    const { def } = schema._zod;
    const warn = (message: string, fix = IN_HANDLER) =>
      this.#diagnostics.warn(schema, message, fix);
    const wrap = (inner: ZodSchema | undefined) => {
      if (inner) part.base = this.convert(inner, joined);
      return {};
    };
    part.isClosed = isClosed(schema);
    if (def.coerce && ["string", "number", "boolean"].includes(def.type)) {
      const message = `Nothing is coerced, so only a ${def.type} is accepted.`;
      warn(message, "Describe the value as it is sent.");
    }
    switch (def.type) {
      case "string":
      case "number":
      case "boolean":
      case "null":
        return { type: def.type };
      case "any":
      case "unknown":
        return {};
      case "never":
        return NEVER;
      case "undefined":
      case "void":
        return this.#refuseType(schema, def.type);
      case "enum":
        this.enums.add(def.entries);
        return this.#convertValues(schema);
      case "literal":
        return this.#convertValues(schema);
      case "template_literal": {
        const { pattern: expression = /(?:)/ } = schema._zod;
        const pattern = convertExpression(
          expression,
          schema,
          this.#diagnostics,
        );
        return { type: "string", ...(pattern && { pattern }) };
      }
      case "array":
        return { type: "array", items: this.convert(def.element) };
      case "tuple":
        return this.#convertTuple(schema, def);
      case "object":
        return this.#convertObject(target, def);
      case "record":
        return this.#convertRecord(target, def);
      case "union":
        return this.#convertUnion(target, def);
      case "intersection":
        return this.#convertIntersection(target, def);
      case "nullable":
        return {
          anyOf: [this.convert(def.innerType, joined), { type: "null" }],
        };
      case "optional":
        return isOnlyAbsent(def.innerType) ? NEVER : wrap(def.innerType);
      case "nonoptional":
      case "readonly":
      case "success":
        return wrap(def.innerType);
      case "lazy":
        return wrap(schema._zod.innerType);
      case "default":
      case "prefault":
        this.#addDefault(part, def.innerType, () => def.defaultValue);
        return wrap(def.innerType);
      case "catch":
        warn("This catch is not applied, so a bad value is rejected.");
        this.#addDefault(part, def.innerType, def.catchValue);
        return wrap(def.innerType);
      case "pipe":
        if (!def.transform && [def.in, def.out].every(keepsValue))
          return { allOf: [this.convert(def.in), this.convert(def.out)] };
        part.transforms = true;
        warn(
          "This transform or pipe is not run: only the value on the wire is described.",
        );
        // `z.preprocess` says nothing of its input, so its output stands in.
        return wrap(def.in._zod.def.type === "transform" ? def.out : def.in);
      case "transform":
        part.transforms = true;
        warn("This transform is not run, so any value is accepted.");
        return {};
      case "custom":
        warn("This custom check is not run, so any value is accepted.");
        return {};
    }
    const { type } = def as { type: string };
    if (NOT_JSON.includes(type)) return this.#refuseType(schema, type);
    warn(`Zod's type "${type}" is not known, so any value is accepted.`);
    return {};
  }

  #refuseType(schema: ZodSchema, type: string): Keywords {
    this.#diagnostics.refuse(
      schema,
      `JSON cannot carry Zod's type "${type}".`,
      "Describe the value as it is sent, as with z.iso.datetime() or .optional().",
    );
    return {};
  }

  #convertValues(schema: ZodSchema): Keywords {
    if (isOnlyAbsent(schema)) return this.#refuseType(schema, "undefined");
    const values: JsonValue[] = [];
    for (const value of schema._zod.values ?? []) {
      if (isScalar(value)) values.push(value);
      else if (value !== undefined) {
        const type = typeof value === "number" ? String(value) : typeof value;
        return this.#refuseType(schema, type);
      }
    }
    const [first] = values;
    if (first === undefined) return NEVER;
    const [type, ...others] = new Set(
      values.map((value) => (value === null ? "null" : typeof value)),
    );
    return {
      ...(type && others.length === 0 && { type }),
      ...(values.length === 1 ? { const: first } : { enum: values }),
    };
  }

  #convertTuple(schema: ZodSchema, def: Definition<"tuple">): Keywords {
    const { items, rest } = def;
    const prefixItems = items.map((item) => this.convert(item));
    const minItems = countNeededItems(schema, def);
    return {
      type: "array",
      prefixItems,
      items: rest ? this.convert(rest) : false,
      ...(minItems > 0 && { minItems }),
      ...(!rest && { maxItems: items.length }),
    };
  }

  #convertObject(
    { schema, part, joined }: Target,
    { shape, catchall }: Definition<"object">,
  ): Keywords {
    if (Object.getOwnPropertySymbols(shape).length > 0)
      return this.#refuseType(schema, "symbol");
    const fields = Object.entries(shape);
    const stray = fields.find(([, field]) => !isZodSchema(field));
    if (stray) {
      const message = `The property ${JSON.stringify(stray[0])} is not a schema of Zod 4.`;
      this.#diagnostics.refuse(
        schema,
        message,
        "Give it one, as in z.string().",
      );
      return {};
    }
    const properties = Object.fromEntries(
      fields.map(([key, field]) => [key, this.convert(field)]),
    );
    const required = fields
      .filter(([, field]) => {
        const alone = { type: "object", shape: { field } } as const;
        return !mayBeEmpty(schema, [field], alone);
      })
      .map(([key]) => key);
    return {
      type: "object",
      properties,
      ...(required.length > 0 && { required }),
      ...(catchall &&
        !joined && {
          additionalProperties: !part.isClosed && this.convert(catchall),
        }),
    };
  }

  #convertRecord(
    { schema, joined }: Target,
    def: Definition<"record">,
  ): Keywords {
    const { keyType, valueType } = def;
    const value = this.convert(valueType);
    const keys = listKeys(def);
    const passesOthers = joined || def.mode === "loose";
    const isNumeric = takesNumbers(keyType);
    const needsKeys = keys && !mayBeEmpty(schema, [valueType], def);
    const start = { type: "object", ...(needsKeys && { required: keys }) };
    if (!passesOthers && !isNumeric) {
      const propertyNames = this.convert(keyType);
      return { ...start, propertyNames, additionalProperties: value };
    }

    if (keys) {
      // The key's schema is not written, but what it would lose is still reported.
      this.convert(keyType);
      if (def.mode === "loose")
        this.#diagnostics.warnIfBefore(5, schema, "rejects other keys here");
      const properties = Object.fromEntries(keys.map((key) => [key, value]));
      return passesOthers
        ? { ...start, properties }
        : {
            ...start,
            propertyNames: { enum: keys },
            additionalProperties: value,
          };
    }
    if (isNumeric)
      this.#diagnostics.warnIfBefore(4, schema, "may reject numbers as keys");
    const pattern = writeKeyPattern(keyType, this.#diagnostics);
    if (pattern === undefined) {
      this.#diagnostics.warn(
        schema,
        `No pattern describes the keys of this record, so the validators do not check ${passesOthers ? "its keys or its values" : "them"}.`,
        "Describe the keys with z.string().regex(), or check them in your handler.",
      );
      return { ...start, additionalProperties: passesOthers || value };
    }
    if (pattern === "") return { ...start, additionalProperties: value };
    return passesOthers
      ? { ...start, patternProperties: { [pattern]: value } }
      : { ...start, propertyNames: { pattern }, additionalProperties: value };
  }

  #convertUnion({ schema, joined }: Target, def: Definition<"union">) {
    const { discriminator: tag, unionFallback } = def;
    const isTagged = tag !== undefined && !unionFallback;
    const options = def.options.filter((option) => !isOnlyAbsent(option));
    if (options.length === 0) return NEVER;
    if (joined && !isTagged && def.options.length > 1) {
      this.#diagnostics.warn(
        schema,
        "The validators let the other side of the intersection add keys to each strict member of this union, while Zod does so only if no other member comes close.",
        "Use z.discriminatedUnion(), or .extend() each member.",
      );
    }
    // A value without a tag goes to the one member that allows an absent tag, or else to the fallback.
    const claimants = options.filter(
      (option) => tag && option._zod.propValues?.[tag]?.has(undefined),
    );
    const owner = claimants.length === 1 ? claimants[0] : undefined;
    const branches = options.map((option) => {
      const part = this.convert(option, joined);
      const needsTag = tag && (owner ? option !== owner : isTagged);
      const added = {
        ...(needsTag && !missesKey(option, tag) && { required: [tag] }),
        // This side allows every key. It must say so, or `unevaluatedProperties` would reject them.
        ...(joined &&
          !reportsUnknownKeys(option) && { additionalProperties: true }),
      };
      return Object.keys(added).length > 0 ? { allOf: [part], ...added } : part;
    });
    const isExclusive = isTagged || schema._zod.traits.has("$ZodXor");
    return { [isExclusive ? "oneOf" : "anyOf"]: branches };
  }

  #convertIntersection(
    { schema, part, joined }: Target,
    { left, right }: Definition<"intersection">,
  ): Keywords {
    this.#lastSteps.push(() => {
      if (schema._zod.version.minor >= 5) return;
      if (!listInner(part).some((inner) => inner.isClosed)) return;
      const behaviour =
        "has rules of its own for unknown keys in an intersection";
      this.#diagnostics.warnIfBefore(5, schema, behaviour);
    });
    return {
      allOf: [this.convert(left, true), this.convert(right, true)],
      ...(!joined &&
        reportsUnknownKeys(schema) && { unevaluatedProperties: false }),
    };
  }

  #addDefault(part: Part, inner: ZodSchema, read: () => unknown): void {
    const text = readConstant(read);
    if (text === undefined) return;
    const value = JSON.parse(text) as JsonValue;
    this.#lastSteps.push(() => {
      // A default is what comes out of a transform, and need not be anything that is sent.
      const isOutput =
        findIssues(inner, JSON.parse(text))?.length !== 0 &&
        listInner(part).some(({ transforms }) => transforms);
      if (!isOutput) part.layers.unshift({ default: value });
    });
  }
}

function listInner(part: Part): Part[] {
  return [...findReachable([part], listChildren)];
}

function toKeywords(value: unknown): Keywords {
  return JSON.parse(JSON.stringify(value)) as Keywords;
}

function isScalar(value: unknown): value is string | number | boolean | null {
  const isPlain = typeof value === "string" || typeof value === "boolean";
  return isPlain || value === null || Number.isFinite(value);
}

/** Whether a schema accepts only `undefined`, which JSON spells by leaving a property out. */
function isOnlyAbsent({ _zod: { def } }: ZodSchema): boolean {
  if (def.type !== "literal") return ["undefined", "void"].includes(def.type);
  return def.values.length === 1 && def.values[0] === undefined;
}

/** Whether a schema is sure to give the very value that it took. */
function keepsValue(schema: ZodSchema): boolean {
  const { def } = schema._zod;
  const rewrites = listChecks(schema).some(
    ({ _zod: { def } }) => def.check === "overwrite" || def.format === "url",
  );
  if (def.coerce || rewrites) return false;
  if (def.type === "pipe")
    return !def.transform && [def.in, def.out].every(keepsValue);
  return /^(?:string|number|boolean|enum|literal|template_literal|any|unknown)$/.test(
    def.type,
  );
}

/** Whether an object's schema complains of a key when it is absent. */
function missesKey(schema: ZodSchema, key: string): boolean {
  return !!findIssues(schema, {})?.some(({ path }) => path?.[0] === key);
}
