import { printValue } from "../../generator/targets/typescript/text.js";
import { compile } from "../support/compile.js";
import { writeFiles } from "../support/folders.js";

/** Values that a generated type must accept, and values that must be compile errors. */
export type Claim = { type: string; accepts?: unknown[]; rejects?: unknown[] };

/**
 * Compiles a folder from `build` in one run, with a list of claims for each
 * of its cases. Gives each case's complaints; one about no case counts against all.
 */
export async function checkClaims(folder: string, cases: Claim[][]) {
  for (const [index, claims] of cases.entries()) {
    writeFiles(folder, { [`${index}/claims.ts`]: claimsFile(claims) });
  }
  const complaints = (await compile(folder, { types: [] }))
    .split(/\n(?! )/)
    .filter(Boolean);
  return cases.map((_, index) =>
    complaints.filter(
      (line) => line.startsWith(`${index}/`) || !/^\d+\//.test(line),
    ),
  );
}

function claimsFile(claims: Claim[]) {
  const lines = claims.flatMap(({ type, accepts = [], rejects = [] }) => {
    const use = (value) => `use<types.${type}>(${printValue(value)});`;
    return [
      ...accepts.map(use),
      ...rejects.map((value) => `// @ts-expect-error\n${use(value)}`),
    ];
  });
  return [
    `import type * as types from "./sample/types.js";`,
    "declare function use<T>(value: T): void;",
    "export type { types, use };",
    ...lines,
  ].join("\n");
}
