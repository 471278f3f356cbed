import type { Lookup } from "../../model/lookup.js";
import type { Module, Notification, Result } from "../../model/model.js";
import type { DefinitionId } from "../../model/schema.js";
import type { Case, Gap } from "../../values/cases/case-list.js";
import type { Sampler } from "../../values/sampler.js";

/** Where the values of a suite travel. */
type Subject = {
  /**
   * What each value is:
   * - `params`, `notification`: the `params` of a request or a notification, with `method` and `from`.
   * - `result`: the `result` of a response, with `method` and `kind`.
   * - `filter`: what the extension adds to the `notifications` of `subscriptions/listen`, with `method`.
   * - `added-params`: what it adds to the params of a core method, with `method`.
   * - `fields`: what it adds to a listed tool, resource or prompt, with `place`.
   * - `settings`: one side's entry in `capabilities.extensions`, with `from`.
   * - `meta`: the value under a `_meta` key, with `key` and `place`.
   * - `error`: the `data` of a declared error, with `code`.
   * - `document`: a value of a document's definition.
   */
  subject:
    | "params"
    | "result"
    | "notification"
    | "filter"
    | "added-params"
    | "fields"
    | "settings"
    | "meta"
    | "error"
    | "document";
  method?: string;
  /** The `resultType`, under a core that has result kinds. */
  kind?: string;
  /** The roles that send the value. */
  from?: string[];
  place?: string;
  key?: string;
  code?: number;
};

/**
 * One use of a definition. Only the first use of each holds the cases. An extension's suites try
 * only the outermost rules of a core definition, since `core.json` has the rest.
 */
export type Suite = Subject & {
  module: string;
  definition: string;
  /** For a later use, the index of the suite that has the cases. */
  sameAs?: number;
  cases: Case[];
  gaps: Gap[];
};

/** The content of one file that `vectors` writes. */
export type VectorFile = {
  /** Rises when a key is removed or changes its meaning. */
  version: 1;
  name: string;
  id?: string;
  seed: number;
  suites: Suite[];
};

export function makeSuites(
  module: Module,
  sampler: Sampler,
  lookup: Lookup,
  onProgress?: (step: string) => void,
): Suite[] {
  const used = listUses(module).flatMap(([id, subject]) =>
    id === undefined ? [] : { id, subject },
  );
  const firstUses = new Map<DefinitionId, number>();
  return used.map(({ id, subject }, index) => {
    const { module, name } = lookup(id);
    onProgress?.(`Sampling ${name} (${index + 1} of ${used.length})`);
    const first = firstUses.get(id) ?? index;
    firstUses.set(id, first);
    const cases =
      first === index
        ? sampler.cases(id)
        : { sameAs: first, cases: [], gaps: [] };
    return { ...subject, module, definition: name, ...cases };
  });
}

type Use = [DefinitionId | undefined, Subject];

function listUses(module: Module): Use[] {
  if (module.kind === "document") {
    return module.definitions
      .filter(({ origin }) => origin === "declared")
      .map(({ id }) => [id, { subject: "document" }]);
  }
  const params = (subject: Subject["subject"], message: Notification): Use => [
    message.params,
    { subject, method: message.method, from: message.from },
  ];
  const results = (owner: { method: string; results: Result[] }) =>
    owner.results.map(({ definition, kind }): Use => [
      definition,
      { subject: "result", method: owner.method, ...(kind && { kind }) },
    ]);
  return [
    ...[...module.methods, ...module.inputRequests].flatMap((method) => [
      params("params", method),
      ...results(method),
    ]),
    ...module.notifications.map((message) => params("notification", message)),
    ...module.extends.flatMap((addition): Use[] => [
      ...results(addition),
      [
        addition.params?.definition,
        { subject: "added-params", method: addition.method },
      ],
      [addition.filter, { subject: "filter", method: addition.method }],
    ]),
    ...module.fields.map(({ definition, place }): Use => [
      definition,
      { subject: "fields", place },
    ]),
    ...Object.entries(module.settings).map(([role, id]): Use => [
      id,
      { subject: "settings", from: [role] },
    ]),
    ...module.meta.map(({ definition, place, key }): Use => [
      definition,
      { subject: "meta", place, key },
    ]),
    ...module.errors.map(({ data, code }): Use => [
      data,
      { subject: "error", code },
    ]),
  ];
}

/** Prints JSON with one line for each case, so that a small change to a schema is a small change to the file. */
export function printVectors({ suites, ...head }: VectorFile): string {
  const open = (value: object) => JSON.stringify(value).slice(0, -1);
  const list = (items: string[], indent: string) =>
    items.length === 0
      ? "[]"
      : `[\n${items.map((item) => `${indent}  ${item}`).join(",\n")}\n${indent}]`;
  const lines = (items: object[]) =>
    list(
      items.map((item) => JSON.stringify(item)),
      "  ",
    );
  const printed = suites.map(
    ({ cases, gaps, ...subject }) =>
      `${open(subject)},"cases":${lines(cases)},"gaps":${lines(gaps)}}`,
  );
  return `${open(head)},"suites":${list(printed, "")}}\n`;
}
