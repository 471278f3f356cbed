// The schemas that the benchmarks make up, each of any size.
import { writeFileSync } from "node:fs";
import { join } from "node:path";

export const ID = "com.example/bench";

export const makeObject = (properties: object) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
});

const makeReference = (name: string) => ({ $ref: `#/$defs/${name}` });

/** The request and the result of one method. */
export function makeMethod(name: string, params: object, result: object) {
  return {
    [`${name}Request`]: makeObject({
      method: { const: `${ID}.${name.toLowerCase()}` },
      params: makeObject(params),
    }),
    [`${name}Result`]: makeObject(result),
  };
}

export function writeJson(cwd: string, name: string, value: object): void {
  writeFileSync(join(cwd, name), JSON.stringify(value));
}

/** Writes `old.json` and `new.json`, between which every member of a tagged union has one limit changed. */
export function writeUnions(cwd: string, members: number): void {
  writeJson(cwd, "old.json", makeUnion(members, 100));
  writeJson(cwd, "new.json", makeUnion(members, 50));
}

/** One method that takes and returns the union. Half of its members are written in place, and half have a definition. */
function makeUnion(members: number, shortest: number): object {
  const all = Array.from({ length: members }, (_, index) =>
    makeObject({
      kind: { const: `kind${index}` },
      text: { type: "string", maxLength: shortest + index },
    }),
  );
  const named = all
    .slice(members / 2)
    .map((member, index) => [`Member${index}`, member] as const);
  const event = makeReference("Event");
  return {
    $defs: {
      ...makeMethod("Send", { event }, { event }),
      Event: {
        oneOf: [
          ...all.slice(0, members / 2),
          ...named.map(([name]) => makeReference(name)),
        ],
      },
      ...Object.fromEntries(named),
    },
  };
}

/** Writes `new.json`, in which each method has params and a result of its own, and all results hold one shared type. */
export function writeMethods(cwd: string, count: number): void {
  const id = { type: "string", minLength: 1, maxLength: 64 };
  const methods = Array.from({ length: count }, (_, index) =>
    makeMethod(
      `Read${index}`,
      { id, limit: { type: "integer", minimum: 1, maximum: 100 + index } },
      { item: makeReference("Item"), total: { type: "integer", minimum: 0 } },
    ),
  );
  const Item = makeObject({
    id,
    state: { enum: ["open", "closed"] },
    tags: { type: "array", items: { type: "string" } },
  });
  const $defs = Object.fromEntries(methods.flatMap(Object.entries));
  writeJson(cwd, "new.json", { $defs: { ...$defs, Item } });
}
