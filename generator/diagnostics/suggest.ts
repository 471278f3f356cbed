import { distance } from "fastest-levenshtein";

/** Gives `Did you mean "x"?` if the word looks like a misspelling of one of the candidates. */
export function didYouMean(
  word: string,
  candidates: Iterable<string>,
): string | undefined {
  let best: string | undefined;
  let limit = word.length > 4 ? 2 : 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) > limit) continue;
    const [typed, meant] = [word.toLowerCase(), candidate.toLowerCase()];
    let edits = distance(typed, meant);
    // Two swapped letters count as one edit.
    if (edits === 2 && sortLetters(typed) === sortLetters(meant)) edits = 1;
    if (edits > limit) continue;
    best = candidate;
    limit = edits - 1;
  }
  return best === undefined
    ? undefined
    : `Did you mean ${JSON.stringify(best)}?`;
}

function sortLetters(word: string): string {
  return word.split("").sort().join("");
}
