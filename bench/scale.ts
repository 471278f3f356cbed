import { readdirSync, readFileSync } from "node:fs";
import { generateAfresh, type Language } from "./languages.js";
import {
  COMMAND,
  compareCosts,
  PUBLISHED_SCHEMA,
  runInScratch,
  runInterleaved,
  runNode,
  type Cost,
} from "./processes.js";
import type { Row } from "./row.js";
import { writeJson } from "./schemas.js";
import { HARD_WORK } from "./tools.js";

/** `write` makes the input, some number of times as large as the usual one. */
type Work = {
  what: string;
  write: (cwd: string, times: number) => void;
  run: (cwd: string) => Cost;
  growths?: Growth[];
};

/** How much larger the input is, and the most by which the time may then grow. */
type Growth = { times: number; most: number };

const TEN: Growth = { times: 10, most: 12 };
const FIFTY: Growth = { times: 50, most: 50 };

const CORE = ["--core", "old.json"];

const generateCore = (language: Language): Work => ({
  what: `${language} for the core`,
  write: writeVersions,
  run: (cwd) => generateAfresh(cwd, CORE, language),
});

const WORK: Work[] = [
  {
    what: "the first run after new",
    write: writeStarters,
    run: (cwd) => generateAfresh(cwd, readdirSync(cwd).filter(isStarter)),
  },
  { ...generateCore("TypeScript"), growths: [TEN, FIFTY] },
  {
    ...generateCore("TypeScript"),
    what: "the same in a project that uses Prettier",
    write(cwd, times) {
      writeVersions(cwd, times);
      writeJson(cwd, ".prettierrc", { singleQuote: true });
    },
  },
  { ...generateCore("Python"), growths: [TEN, FIFTY] },
  generateCore("Go"),
  generateCore("Rust"),
  {
    what: "diff on the core",
    write: writeVersions,
    run: (cwd) => runNode(cwd, [COMMAND, "diff", "old.json", "new.json"]),
    growths: [FIFTY],
  },
  {
    what: "vectors for the core",
    write: writeVersions,
    run: (cwd) =>
      runNode(cwd, [COMMAND, "vectors", ...CORE, "--out", "vectors"]),
    growths: [FIFTY],
  },
  ...HARD_WORK,
];

/** Each command on many times its usual input, beside that input. */
export async function benchScale(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const { what, write, run, growths = [TEN] } of WORK) {
    const measure = (times: number, rounds: number) =>
      runInScratch(async (cwd) => {
        write(cwd, times);
        return (await runInterleaved(rounds, { cost: () => run(cwd) })).cost;
      });
    const one = await measure(1, 3);
    for (const { times, most } of growths) {
      const many = await measure(times, 1);
      const row = compareCosts(`${times} times ${what}`, many, one, most);
      rows.push({
        ...row,
        target: `${row.target}, under 1 GiB`,
        met: row.met && many.mebibytes < 1024,
      });
    }
  }
  return rows;
}

function writeStarters(cwd: string, count: number): void {
  for (let index = 0; index < count; index++)
    runNode(cwd, [
      COMMAND,
      "new",
      `com.example/hello${index}`,
      `hello${index}`,
    ]);
}

const isStarter = (name: string) => name.startsWith("hello");

/** In the new version, each copy's tools and resources have one more optional field. */
function writeVersions(cwd: string, count: number): void {
  const $defs = copyCore(count);
  writeJson(cwd, "old.json", { $defs });
  for (const [name, { properties }] of Object.entries($defs)) {
    if (properties && /^(Copy\d+)?(Tool|Resource)$/.test(name))
      properties["added"] = { type: "string" };
  }
  writeJson(cwd, "new.json", { $defs });
}

type Definitions = Record<string, { properties?: Record<string, object> }>;

/** Each copy after the first has names and methods of its own. */
function copyCore(count: number): Definitions {
  const text = readFileSync(PUBLISHED_SCHEMA, "utf8");
  const entries = Array.from({ length: count }, (_, index) => {
    const tag = index === 0 ? "" : `Copy${index}`;
    const { $defs } = JSON.parse(text, (key, value: unknown) => {
      if (key === "$ref" && typeof value === "string")
        return value.replace("$defs/", `$&${tag}`);
      const { const: name } = Object(value) as { const?: string };
      return key === "method" && name
        ? { type: "string", const: name + tag }
        : value;
    }) as { $defs: Definitions };
    return Object.entries($defs).map(
      ([name, schema]) => [tag + name, schema] as const,
    );
  });
  return Object.fromEntries(entries.flat());
}
