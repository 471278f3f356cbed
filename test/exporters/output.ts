import { join } from "node:path";
import { generate } from "../../generator/commands/generate.js";
import { scratch } from "../support/folders.js";
import { checkClaims, type Claim } from "../types/claims.js";
import { accepts } from "../validators/build.js";

/** A schema with values to try. Both the type and the validator must agree with each claim. */
export type Sample = { schema: unknown; claims: Claim[] };

/** Generates each sample from a file, compiles the output and runs it. Gives what went wrong with each. */
export async function trySamples(samples: Sample[]) {
  const cwd = scratch(
    Object.fromEntries(samples.map(({ schema }, i) => [`${i}.json`, schema])),
  );
  const outcomes = [];
  for (const [index, { claims }] of samples.entries()) {
    const { warnings } = await generate({
      cwd,
      inputs: [{ input: `${index}.json`, name: "sample" }],
      out: `${index}`,
      format: false,
    });
    const output = await import(join(cwd, `${index}/sample/validators.ts`));
    const misjudged = claims.flatMap((claim) => {
      const isValid = (value) => accepts(output[`${claim.type}Schema`], value);
      return [
        ...(claim.accepts ?? []).filter((value) => !isValid(value)),
        ...(claim.rejects ?? []).filter(isValid),
      ];
    });
    outcomes.push({
      warnings: warnings.map(({ message }) => message),
      misjudged,
    });
  }
  const complaints = await checkClaims(
    cwd,
    samples.map(({ claims }) => claims),
  );
  return outcomes.map((outcome, i) => ({
    ...outcome,
    complaints: complaints[i],
  }));
}
