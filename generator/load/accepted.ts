import type { Report } from "../diagnostics/report.js";
import type { Position } from "../model/position.js";
import { readOwnFormat } from "./own-format.js";
import { createReader } from "./reader.js";

/** An entry in the file that `--accept` names. It names every change or finding that agrees with the keys it has. */
export type Acceptance = {
  rule: string;
  definition?: string;
  pointer?: string;
  reason: string;
  at: Position;
};

type Place = { definition: string; pointer: string };

type Reported = Place & { kind: string; accepted?: string; alsoIn?: Place[] };

/** Reads a list of entries, or a saved report of `verify`. No entries without a file, or if a fault was reported. */
export async function loadAccepted(
  cwd: string | undefined,
  file: string | undefined,
  report: Report,
): Promise<Acceptance[]> {
  if (file === undefined) return [];
  const reader = createReader(cwd, report);
  const document = await readOwnFormat(reader, file, "accepted");
  if (!document) return [];
  const { accepted = [], findings = [] } = document.value as {
    accepted?: Omit<Acceptance, "at">[];
    findings?: Reported[];
  };
  return [
    ...accepted.map((entry, index) => ({
      ...entry,
      at: document.locate(`/accepted/${index}`),
    })),
    ...findings.flatMap(({ kind, accepted, alsoIn = [], ...own }, index) =>
      [own, ...alsoIn].map(({ definition, pointer }, nth) => ({
        rule: kind,
        definition,
        pointer,
        reason: accepted ?? "It is in the baseline.",
        at: document.locate(
          `/findings/${index}${nth > 0 ? `/alsoIn/${nth - 1}` : ""}`,
        ),
      })),
    ),
  ];
}
