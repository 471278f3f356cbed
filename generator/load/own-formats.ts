import { resolve } from "node:path";
import type { Report } from "../diagnostics/report.js";
import {
  isJsonObject,
  type JsonObject,
  type JsonValue,
} from "../model/json.js";
import type { Position } from "../model/position.js";
import { checkFormat } from "./conform.js";
import { createReader, readDocument, type Reader } from "./reader.js";
import type { Document } from "./source.js";

// The small files of our own formats that a flag names: accepted changes and the answers of a mock.

/**
 * Reads a file that a flag or a manifest names, and checks it against its schema. `at` is the
 * place that names it. Undefined if an error was reported.
 */
export async function readOwnFormat(
  reader: Reader,
  file: string,
  format: "accepted" | "answers" | "scenarios",
  at?: Position,
): Promise<Document | undefined> {
  const document = readDocument(reader, resolve(reader.cwd, file), at);
  if (!document) return undefined;
  const { value } = document;
  if (isJsonObject(value) && Number(value["version"]) > 1) {
    reader.report.error(
      document.locate("/version"),
      "This file has a newer format than this mcp-extgen reads.",
      "Upgrade mcp-extgen.",
    );
    return undefined;
  }
  return (await checkFormat(document, format, reader.report))
    ? document
    : undefined;
}

/** An entry in the file that `--accept` names. It accepts every change or finding that matches all of its keys. */
export type Acceptance = {
  rule: string;
  definition?: string;
  pointer?: string;
  reason: string;
  at: Position;
};

type Place = { definition: string; pointer: string };

type Reported = Place & { kind: string; accepted?: string; alsoIn?: Place[] };

/** Reads a list of entries, or a saved report of `verify`. Gives none if no file is named or an error was reported. */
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

/** An entry in a mock's file of answers. */
export type WrittenAnswer = {
  method: string;
  params?: JsonObject;
  kind?: string;
  result?: JsonObject;
  error?: string;
  message?: string;
  data?: JsonValue;
  /** The position of one of its keys. */
  at(key: string): Position;
};

/** Reads a mock's answers. Gives none if no file is named or an error was reported. `watched` collects the file's path. */
export async function loadAnswers(
  cwd: string | undefined,
  file: string | undefined,
  report: Report,
  watched: Set<string>,
): Promise<WrittenAnswer[]> {
  if (file === undefined) return [];
  const reader = createReader(cwd, report, watched);
  const document = await readOwnFormat(reader, file, "answers");
  if (!document) return [];
  const { answers } = document.value as {
    answers: Omit<WrittenAnswer, "at">[];
  };
  return answers.map((entry, index) => ({
    ...entry,
    at: (key) => document.locate(`/answers/${index}/${key}`),
  }));
}
