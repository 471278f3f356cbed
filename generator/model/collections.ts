/** Adds an item to the list that a map holds for a key. */
export function append<Key, T>(groups: Map<Key, T[]>, key: Key, item: T): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

/** The starts and all that `next` leads to from them, each once, nearest first. */
export function findReachable<Item>(
  starts: Iterable<Item>,
  next: (item: Item) => Iterable<Item>,
): Set<Item> {
  const reached = new Set(starts);
  // The loop also visits what it adds.
  for (const item of reached) {
    for (const further of next(item)) reached.add(further);
  }
  return reached;
}
