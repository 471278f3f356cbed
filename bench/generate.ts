import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  COMMAND,
  compareCosts,
  GENERATE,
  PUBLISHED_SCHEMA,
  resolveInRepository,
  runInScratch,
  runInterleaved,
  runJson2ts,
  runNode,
  type Cost,
} from "./processes.js";
import type { Row } from "./row.js";
import { startWatch } from "./watch.js";

const ROUNDS = 9;

/** Writes a validator for each definition, as Ajv's documentation shows. */
const AJV_STANDALONE = `
  const [, ajvFolder, file] = process.argv;
  const fs = require("node:fs");
  const Ajv = require(ajvFolder + "/2020.js");
  const standalone = require(ajvFolder + "/standalone");
  const schema = JSON.parse(fs.readFileSync(file, "utf8"));
  const ajv = new Ajv({ strict: false, validateFormats: false, code: { source: true, esm: true } });
  ajv.addSchema(schema, "core");
  const names = Object.keys(schema.$defs).map((name) => [name, "core#/$defs/" + name]);
  fs.writeFileSync("ajv.js", standalone(ajv, Object.fromEntries(names)));`;

const TO_JSON_SCHEMA = [
  resolveInRepository(
    "node_modules/ts-json-schema-generator/bin/ts-json-schema-generator.js",
  ),
  ...["--path", "typescript/schema.ts", "--out", "converted.json"],
];

/** The built command beside its peers, each as a process of its own. */
export function benchGenerate(): Promise<Row[]> {
  return runInScratch(async (cwd) => {
    mkdirSync(join(cwd, "prettier"));
    writeFileSync(join(cwd, "prettier/.prettierrc"), '{ "singleQuote": true }');
    for (const source of ["json", "typescript"]) {
      runNode(cwd, [
        COMMAND,
        "new",
        "com.example/hello",
        source,
        "--source",
        source,
      ]);
    }
    const generateAfresh = (folder: string, ...flags: string[]) => {
      for (const name of ["generated", "cache"]) {
        rmSync(join(cwd, folder, name), { recursive: true, force: true });
      }
      return runNode(join(cwd, folder), [...GENERATE, ...flags]);
    };
    const core = ["--core", PUBLISHED_SCHEMA, "--out", "generated"];

    const watch = await startWatch(join(cwd, "watched"));
    const costs = await runInterleaved(ROUNDS, {
      json2ts: () => runJson2ts(cwd),
      fromJson: () => generateAfresh("json"),
      converter: () => runNode(cwd, TO_JSON_SCHEMA),
      converted: () => runJson2ts(cwd, "converted.json"),
      fromTypeScript: () => generateAfresh("typescript"),
      ajv: () =>
        runNode(cwd, [
          "--eval",
          AJV_STANDALONE,
          resolveInRepository("node_modules/ajv/dist"),
          PUBLISHED_SCHEMA,
        ]),
      published: () => generateAfresh(".", ...core),
      withPrettier: () => generateAfresh("prettier", ...core),
      node: () => runNode(cwd, ["--eval", ""]),
      version: () => runNode(cwd, [COMMAND, "--version"]),
      save: watch.save,
    }).finally(watch.stop);
    return [
      compareCosts(
        "The first run after new, against json2ts on the published core",
        costs.fromJson,
        costs.json2ts,
        0.5,
      ),
      compareCosts(
        "The same from schema.ts, against ts-json-schema-generator and json2ts",
        costs.fromTypeScript,
        addCosts(costs.converter, costs.converted),
        1,
      ),
      compareCosts(
        "The published core, against json2ts",
        costs.published,
        costs.json2ts,
        0.65,
      ),
      compareCosts(
        "The same with Prettier, against json2ts and Ajv",
        costs.withPrettier,
        addCosts(costs.json2ts, costs.ajv),
        0.9,
      ),
      compareCosts(
        "A save in --watch, against json2ts",
        costs.save,
        costs.json2ts,
        0.25,
      ),
      compareCosts("--version, against bare Node", costs.version, costs.node),
    ];
  });
}

function addCosts(first: Cost, second: Cost): Cost {
  return {
    seconds: first.seconds + second.seconds,
    cpuSeconds: first.cpuSeconds + second.cpuSeconds,
    mebibytes: Math.max(first.mebibytes, second.mebibytes),
  };
}
