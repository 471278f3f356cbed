import { createFacts } from "../../model/facts.js";
import type { Module } from "../../model/model.js";
import { align, mapBoth, quote, type Both } from "./compare/finding.js";
import type { IndexedVersion } from "./version.js";

// What SEP-3392 asks of an extension that breaks its peers.

/** The revisions that a version names: in its manifest, or as the constants of a `revision` in its settings. */
function listRevisions({ module, lookup }: IndexedVersion): string[] {
  const facts = createFacts(lookup);
  const listed = Object.values(module.settings).flatMap(
    (id) => facts.fieldConstants(lookup(id).schema, "revision") ?? [],
  );
  return [module.revision, ...listed].filter((one) => typeof one === "string");
}

/**
 * Whether the new version has a revision that the old one lacks. Revisions are opaque,
 * but going back to a lower number or an earlier date would mislead the peers that have it.
 */
export function isRevisionRaised(versions: Both<IndexedVersion>): boolean {
  const revisions = mapBoth(versions, listRevisions);
  const isLower = (one: string, other: string) =>
    [one, other].every((text) => /^\d/.test(text)) &&
    one.localeCompare(other, "en", { numeric: true }) < 0;
  return align(revisions).added.some(
    (added) => !revisions.before.some((old) => isLower(added, old)),
  );
}

/** The ways to make a breaking change. There is nothing to suggest once the identifier or the revision is new. */
export function suggestRemedy(
  versions: Both<IndexedVersion>,
): string | undefined {
  const { before, after } = mapBoth(versions, ({ module }) => module);
  if (
    ![before.kind, after.kind].includes("extension") ||
    before.id !== after.id ||
    isRevisionRaised(versions)
  )
    return undefined;
  const holder = after.settingsDeclareRevision ? "settings" : "manifest";
  return [
    "Prefer an additive change, such as an optional field or a setting (SEP-3392).",
    `Otherwise, an Experimental or Beta extension keeps its identifier, sets "revision" in its ${holder} to ${suggestRevision(listRevisions(versions.before))}, and lists the change in its changelog.`,
    "A Stable one may break only along with a new revision of the core.",
    `Use a new identifier, such as ${suggestIdentifier(after)}, only if both behaviours must coexist under one revision of the core.`,
  ].join(" ");
}

function suggestRevision(old: string[]): string {
  return old.every((text) => /^\d{1,9}$/.test(text))
    ? quote(String(Math.max(1, ...old.map(Number)) + 1))
    : "a new value";
}

function suggestIdentifier({ id = "" }: Module): string {
  const [, stem, number = "1"] = /^(.*?)(?:-v(\d+))?$/s.exec(id) ?? [];
  return stem
    ? quote(`${stem}-v${Number(number) + 1}`)
    : `one that ends in "-v2"`;
}
