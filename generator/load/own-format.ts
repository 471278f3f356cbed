import { resolve } from "node:path";
import { isJsonObject } from "../model/json.js";
import type { Position } from "../model/position.js";
import { checkFormat } from "./conform.js";
import { readDocument, type Reader } from "./reader.js";
import type { Document } from "./source.js";

/** Reads a file that a flag or a manifest names, and holds it to its schema. `at` is the place that names it. Undefined if a fault was reported. */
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
