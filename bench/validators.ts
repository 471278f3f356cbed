import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import * as sdk from "@modelcontextprotocol/core";
import { Ajv2020 } from "ajv/dist/2020.js";
import type { ZodType } from "zod";
import * as core from "#generated/core/validators.js";
import type { Validator } from "#runtime/validation.js";
import { PUBLISHED } from "./processes.js";
import type { Row } from "./row.js";

const ROUNDS = 60;
const PASSES = 100;

type Example = { definition: string; value: unknown };
type Validate = (value: unknown) => unknown;
type Contender = (definition: string) => Validate;

/** The built-in core's validators beside Ajv and the SDK's Zod schemas, on the official examples. */
export async function benchValidators(): Promise<Row[]> {
  const examples = await readExamples();
  const validators = core as Record<string, unknown>;
  const zodSchemas = sdk as Record<string, unknown>;
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  ajv.addSchema((await readJson("schema.json")) as object, "core");

  const ours: Contender = (definition) =>
    (validators[`${definition}Schema`] as Validator<unknown>)["~standard"]
      .validate;
  const compiled: Contender = (definition) =>
    ajv.getSchema(`core#/$defs/${definition}`) as Validate;
  const zod: Contender = (definition) => {
    const schema = zodSchemas[`${definition}Schema`] as ZodType;
    return (value) => schema.safeParse(value);
  };

  const inSdk = examples.filter(
    ({ definition }) => `${definition}Schema` in zodSchemas,
  );
  return [
    race(examples, ours, { name: "Ajv", contender: compiled, most: 0.5 }),
    race(inSdk, ours, {
      name: "the SDK's Zod",
      contender: zod,
      most: 0.1,
    }),
  ];
}

/** Rounds alternate, and each side's best one counts, so that a busy machine treats both alike. */
function race(
  examples: Example[],
  ours: Contender,
  peer: { name: string; contender: Contender; most: number },
): Row {
  let [ourTime, peerTime] = [Infinity, Infinity];
  for (let round = 0; round < ROUNDS; round++) {
    ourTime = Math.min(ourTime, timeValidators(examples, ours));
    peerTime = Math.min(peerTime, timeValidators(examples, peer.contender));
  }
  const ratio = ourTime / peerTime;
  return {
    work: `Validating ${examples.length} official examples, against ${peer.name}`,
    ours: `${ourTime.toFixed(2)} µs`,
    peer: `${peerTime.toFixed(2)} µs`,
    ratio,
    target: `at most ${peer.most} times`,
    met: ratio <= peer.most,
  };
}

function timeValidators(examples: Example[], contender: Contender): number {
  const cases = examples.map(({ definition, value }) => ({
    validate: contender(definition),
    value,
  }));
  const start = process.cpuUsage();
  for (let pass = 0; pass < PASSES; pass++) {
    for (const { validate, value } of cases) validate(value);
  }
  const { user, system } = process.cpuUsage(start);
  return (user + system) / (PASSES * cases.length);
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
