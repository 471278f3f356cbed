/** Adds an item to the list that a map holds for a key. */
export function append<Key, T>(groups: Map<Key, T[]>, key: Key, item: T): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

/** Finds everything that `next` leads to from the starts, and the starts themselves. The nearest come first. */
export function findReachable<Item>(
  starts: Iterable<Item>,
  next: (item: Item) => Iterable<Item>,
): Set<Item> {
  const reached = new Set(starts);
  // A set's iterator also visits the items that are added during the loop.
  for (const item of reached) {
    for (const further of next(item)) reached.add(further);
  }
  return reached;
}
