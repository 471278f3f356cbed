import { createRequire } from "node:module";
import type * as Scslre from "scslre";
import { choosePatternFlags } from "../../model/patterns.js";
import { listDescendants } from "../../model/schema.js";
import { quote, type RuleFinding, type Subject } from "./rule.js";

export function findSlowPatterns({ module }: Subject): RuleFinding[] {
  return module.definitions
    .flatMap(({ schema }) => listDescendants(schema))
    .flatMap(({ pattern, patternProperties = {}, at }) =>
      [pattern ?? [], Object.keys(patternProperties)]
        .flat()
        .flatMap((source) => {
          const character = findExplodingCharacter(source);
          if (character === undefined) return [];
          return {
            at,
            message: `The pattern ${quote(source)} can take twice as long for each further ${quote(character)} in a text, so a short value can stall a server.`,
            fix: "Let it match each text in one way only, as ^[a-z]+( [a-z]+)*$ does for words.",
          };
        }),
    );
}

/** The character whose repetition makes a pattern backtrack exponentially, if there is one. */
function findExplodingCharacter(source: string): string | undefined {
  // Loaded on first use, since it is large and few schemas have a pattern.
  const { analyse } = createRequire(import.meta.url)("scslre") as typeof Scslre;
  const { reports } = analyse(
    { source, flags: choosePatternFlags(source) },
    { reportTypes: { Move: false } },
  );
  return reports.find(({ exponential }) => exponential)?.character.pick;
}
