// What the runner learns by watching the author's code run. `instrument.ts`
// makes that code call the functions of `watcher`.
import type { Position } from "../../model/position.js";
import { isZodSchema, type ZodCheck, type ZodSchema } from "./schema.js";

/** In `z.string().min(1)`, `start` is at `z` and `call` at `min`. */
type Call = { start: Position; call: Position };

type Callable = (...values: unknown[]) => unknown;

const calls = new WeakMap<ZodSchema | ZodCheck, Call>();
const variables = new WeakMap<ZodSchema, string>();
/** For a schema that a function returned, that function and then its arguments. */
const recipes = new WeakMap<ZodSchema, unknown[]>();
let computedValues = 0;

/** The schemas that are being converted, from the outermost in. */
export const ancestors: ZodSchema[] = [];

export const watcher = {
  /** Notes the call that first gave a schema, and each of its checks. */
  noteCall<T>(value: T, call: string): T {
    if (!isZodSchema(value)) return value;
    for (const made of [value, ...(value._zod.def.checks ?? [])]) {
      if (!calls.has(made)) calls.set(made, JSON.parse(call) as Call);
    }
    return value;
  },

  /** Calls a plain function, and notes how it made a schema. */
  callFunction(callee: Callable, ...values: unknown[]): unknown {
    const value = callee(...values);
    if (isZodSchema(value)) recipes.set(value, [callee, ...values]);
    return value;
  },

  /** Notes the names of a module's variables. */
  noteVariables(values: Record<string, unknown>): void {
    for (const [name, value] of Object.entries(values)) {
      if (isZodSchema(value) && !variables.has(value))
        variables.set(value, name);
    }
  },

  /** Zod hides whether a default is a function, so such a function is made to count its calls. */
  watchFallback(value: unknown): unknown {
    if (typeof value !== "function") return value;
    return new Proxy(value as Callable, {
      apply(target, self, values: unknown[]) {
        computedValues++;
        return target.apply(self, values);
      },
    });
  },
};

export function findCall(made: ZodSchema | ZodCheck): Call | undefined {
  return calls.get(made);
}

export function findVariable(schema: ZodSchema): string | undefined {
  return variables.get(schema);
}

/**
 * Finds an enclosing schema that the same function made from the same arguments. A
 * function that calls itself inside `z.lazy` makes such copies without end.
 */
export function findOriginal(schema: ZodSchema): ZodSchema | undefined {
  const recipe = recipes.get(schema);
  if (!recipe) return undefined;
  return ancestors.find((outer) => {
    const other = recipes.get(outer);
    return (
      other?.length === recipe.length &&
      other.every((item, index) => Object.is(item, recipe[index]))
    );
  });
}

/** A default as JSON text. Undefined if it is computed, and so may differ in the next run. */
export function readConstant(read: () => unknown): string | undefined {
  const before = computedValues;
  try {
    // A package's code is not watched, so its computed default shows only when two reads give different values.
    const [first, second] = [read(), read()].map((one) => JSON.stringify(one));
    return computedValues === before && first === second ? first : undefined;
  } catch {
    return undefined;
  }
}
