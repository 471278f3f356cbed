import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { validator as compileSchemasafe } from "@exodus/schemasafe";
import * as sdk from "@modelcontextprotocol/core";
import { Ajv2020, type ValidateFunction } from "ajv/dist/2020.js";
import { Compile } from "typebox/schema";
import type { ZodType } from "zod";
import * as core from "#generated/core/validators.js";
import type { Validator } from "#runtime/validation.js";
import { cached } from "../generator/model/cached.js";
import { PUBLISHED } from "./processes.js";
import { compareFigures, type Row } from "./row.js";

const ROUNDS = 100;

type Example = { definition: string; value: unknown };

/** Gives the function that tells whether a value is valid for a definition. */
type Contender = (definition: string) => (value: unknown) => unknown;

const ours: Contender = cached((definition) => {
  const validators = core as Record<string, unknown>;
  const schema = validators[`${definition}Schema`] as Validator<unknown>;
  const { validate } = schema["~standard"];
  return (value) => !validate(value).issues;
});

const zodSchemas = sdk as Record<string, unknown>;

const zod: Contender = cached((definition) => {
  const schema = zodSchemas[`${definition}Schema`] as ZodType;
  return (value) => schema.safeParse(value).success;
});

/** The libraries that compile a schema to code, each in its quickest mode, which gives only a verdict and ignores formats as we do. */
async function compilePeers(): Promise<Record<string, Contender>> {
  const text = await readFile(join(PUBLISHED, "schema.json"), "utf8");
  const schema = JSON.parse(text, (key, value: unknown) =>
    key === "format" && typeof value === "string" ? undefined : value,
  ) as object;
  const select = (definition: string) => ({
    ...schema,
    $ref: `#/$defs/${definition}`,
  });
  const ajv = new Ajv2020({ strict: false }).addSchema(schema, "core");
  return {
    Ajv: cached(
      (definition) =>
        ajv.getSchema(`core#/$defs/${definition}`) as ValidateFunction,
    ),
    TypeBox: cached((definition) => {
      const compiled = Compile(select(definition));
      return (value) => compiled.Check(value);
    }),
    schemasafe: cached(
      (definition) =>
        compileSchemasafe(select(definition), {
          mode: "spec",
          isJSON: true,
        }) as (value: unknown) => boolean,
    ),
  };
}

/** The built-in core's validators beside other libraries' for the published core. */
export async function benchValidators(): Promise<Row[]> {
  // One example lacks the cache hints that our core requires of it. Only valid values are timed.
  const examples = (await readExamples()).filter(({ definition, value }) =>
    ours(definition)(value),
  );
  const inSdk = examples.filter(
    ({ definition, value }) =>
      `${definition}Schema` in zodSchemas && zod(definition)(value),
  );
  const peers = await compilePeers();
  const [thousand, tenThousand] = [
    listTools(examples, 1000),
    listTools(examples, 10_000),
  ];
  const time = (contender: Contender, cases: Example[], passes: number) => () =>
    timeValidation(contender, cases, passes);
  const compare = (
    what: string,
    cases: Example[],
    passes: number,
    others: Record<string, Contender>,
    most: number,
  ) =>
    race(
      `Validating ${what}`,
      time(ours, cases, passes),
      Object.entries(others).map(([name, peer]) => [
        name,
        time(peer, cases, passes),
      ]),
      most,
    );
  return [
    compare(`${examples.length} official examples`, examples, 100, peers, 0.7),
    compare("a list of 1,000 tools", thousand, 10, peers, 0.7),
    race(
      "Validating a list of 10,000 tools",
      time(ours, tenThousand, 1),
      [["1,000", time(ours, thousand, 10)]],
      12,
    ),
    compare(
      `${inSdk.length} official examples`,
      inSdk,
      10,
      { "the SDK's Zod": zod },
      0.1,
    ),
  ];
}

/** A result with copies of the official tools, each an object of its own as it would be off the wire. */
function listTools(examples: Example[], count: number): Example[] {
  const official = examples.filter(({ definition }) => definition === "Tool");
  const tools = Array.from(
    { length: count },
    (_, index) => official[index % official.length]?.value,
  );
  const result = {
    resultType: "complete",
    ttlMs: 0,
    cacheScope: "private",
    tools,
  };
  return [
    {
      definition: "ListToolsResult",
      value: JSON.parse(JSON.stringify(result)),
    },
  ];
}

/** Compares with the fastest peer. Rounds alternate, and each side's best one counts, so that a busy machine treats all alike. */
function race(
  work: string,
  timeOurs: () => number,
  peers: [string, () => number][],
  most: number,
): Row {
  let best = Infinity;
  const others = peers.map(([name, time]) => ({ name, time, best: Infinity }));
  for (let round = 0; round < ROUNDS; round++) {
    best = Math.min(best, timeOurs());
    for (const peer of others) peer.best = Math.min(peer.best, peer.time());
  }
  others.sort((a, b) => a.best - b.best);
  return compareFigures(
    `${work}, against ${others.map(({ name }) => name).join(", which beats ")}`,
    { ours: best, peer: others[0]?.best ?? NaN, unit: " µs" },
    { most },
  );
}

/** The mean time for one example, in microseconds. */
function timeValidation(
  contender: Contender,
  examples: Example[],
  passes: number,
): number {
  const cases = examples.map(({ definition, value }) => ({
    definition,
    accepts: contender(definition),
    value,
  }));
  const start = performance.now();
  for (let pass = 0; pass < passes; pass++) {
    for (const { definition, accepts, value } of cases)
      if (!accepts(value))
        throw new Error(`A valid ${definition} was refused.`);
  }
  return ((performance.now() - start) * 1000) / (passes * cases.length);
}

async function readExamples(): Promise<Example[]> {
  const list = (path: string) => readdir(join(PUBLISHED, path));
  const examples = [];
  for (const definition of await list("examples")) {
    for (const file of await list(`examples/${definition}`)) {
      const value = await readJson(`examples/${definition}/${file}`);
      examples.push({ definition, value });
    }
  }
  return examples;
}

async function readJson(path: string): Promise<unknown> {
  return JSON.parse(await readFile(join(PUBLISHED, path), "utf8"));
}
