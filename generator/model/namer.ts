// Every stage that must keep names apart does so here: the readers, the analysis and each target.

/** Spells a name that is taken in another way. `attempt` counts from 2. */
export type Vary = (wanted: string, attempt: number) => string;

/** `note`, `note_2`, `note_3` */
const addNumber: Vary = (wanted, attempt) =>
  `${wanted.replace(/_$/, "")}_${attempt}`;

/** `Note`, `Note2`, `Note3` */
export const addDigits: Vary = (wanted, attempt) => `${wanted}${attempt}`;

/** `Note`, `Note_`, `Note__` */
export const addUnderscores: Vary = (wanted, attempt) =>
  wanted + "_".repeat(attempt - 1);

/** The first of the spellings that is free, or else a variation of the last one. */
export function findFreeName(
  spellings: string[],
  isTaken: (name: string) => boolean,
  vary: Vary,
): string {
  const wanted =
    spellings.find((each) => !isTaken(each)) ?? spellings.at(-1) ?? "";
  let name = wanted;
  for (let attempt = 2; isTaken(name); attempt++) name = vary(wanted, attempt);
  return name;
}

/** Takes a free name, given its spellings with the best first. No name is given twice. */
export type Namer = (...spellings: string[]) => string;

export type NamerOptions = {
  taken?: Iterable<string> | undefined;
  /** Default: `addNumber`. */
  vary?: Vary;
  /** Two names collide if this gives the same for both. By default, only equal names do. */
  fold?: (name: string) => string;
};

/** A namer for one scope. */
export function createNamer({
  taken = [],
  vary = addNumber,
  fold = (name) => name,
}: NamerOptions = {}): Namer {
  const given = new Set([...taken].map(fold));
  // Each name goes on from its last attempt, or a thousand namesakes would take a million tries.
  const attempts = new Map<string, number>();
  const varyAgain = (wanted: string) => {
    const attempt = (attempts.get(wanted) ?? 1) + 1;
    attempts.set(wanted, attempt);
    return vary(wanted, attempt);
  };
  return (...spellings) => {
    const isTaken = (name: string) => given.has(fold(name));
    const name = findFreeName(spellings, isTaken, varyAgain);
    given.add(fold(name));
    return name;
  };
}

/**
 * Names all the items of one scope in a language's style. An item that is already
 * spelt in that style keeps its name, and the order of the items plays no part.
 */
export function nameAll<Item>(
  items: Item[],
  getSpelling: (item: Item) => string,
  toStyle: (spelling: string) => string,
  options?: NamerOptions,
): Map<Item, string> {
  const claim = createNamer(options);
  const entries = items.map((item) => {
    const spelling = getSpelling(item);
    const name = toStyle(spelling);
    return { item, name, order: `${name === spelling ? 0 : 1}${spelling}` };
  });
  entries.sort((a, b) => (a.order < b.order ? -1 : 1));
  return new Map(entries.map(({ item, name }) => [item, claim(name)]));
}
