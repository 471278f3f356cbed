/**
 * The drafts, oldest first. `unstated` is for a file with no `$schema`: it is
 * 2020-12, but also accepts the older syntax for tuples, which some exporters
 * write.
 */
const DRAFTS = [
  "draft-04",
  "draft-06",
  "draft-07",
  "draft/2019-09",
  "draft/2020-12",
  "unstated",
] as const;

export type Draft = (typeof DRAFTS)[number];

/** The draft that brought each keyword which can reject a value, if that is later than draft-04. */
const INTRODUCED = new Map<string, Draft>([
  ["const", "draft-06"],
  ["contains", "draft-06"],
  ["propertyNames", "draft-06"],
  ["if", "draft-07"],
  ["then", "draft-07"],
  ["else", "draft-07"],
  ["dependentRequired", "draft/2019-09"],
  ["dependentSchemas", "draft/2019-09"],
  ["minContains", "draft/2019-09"],
  ["maxContains", "draft/2019-09"],
  ["unevaluatedItems", "draft/2019-09"],
  ["unevaluatedProperties", "draft/2019-09"],
  ["prefixItems", "draft/2020-12"],
]);

/** The draft that a `$schema` names, if it is one that can be read. */
export function findDraft(uri: string): Draft | undefined {
  const path = /^https?:\/\/json-schema\.org\/(.*?)\/?schema#?$/.exec(uri)?.[1];
  return path === "" ? "unstated" : DRAFTS.find((draft) => draft === path);
}

export function isOlder(draft: Draft, than: Draft): boolean {
  return DRAFTS.indexOf(draft) < DRAFTS.indexOf(than);
}

export function lacksKeyword(draft: Draft, keyword: string): boolean {
  return isOlder(draft, INTRODUCED.get(keyword) ?? "draft-04");
}

/** Up to draft-07, a `$ref` stands for the whole schema object that holds it. */
export function refHidesSiblings(draft: Draft): boolean {
  return isOlder(draft, "draft/2019-09");
}
