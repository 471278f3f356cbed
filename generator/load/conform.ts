import type { DefinedError } from "ajv";
import type { Report } from "../diagnostics/report.js";
import { didYouMean } from "../diagnostics/suggest.js";
import { extendPointer, splitPointer } from "../model/json.js";
import { preview } from "../text/display.js";
import type { Format } from "./format-schemas.js";
import type { Document } from "./source.js";

/** What messages call a file, by the name of its schema. */
const FORMATS: Record<Format, string> = {
  extension: "The manifest",
  config: "The config file",
  answers: "The file of answers",
  scenarios: "The file of scenarios",
  accepted: "The file of accepted changes",
};

/** The parts of our own schemas that messages draw on. Editors show `patternErrorMessage` too. */
type SchemaHints = { properties?: object; patternErrorMessage?: string };

type FormatIssue = {
  pointer: string;
  message: string;
  fix?: string | undefined;
};

/** Checks a file in one of our own formats against that format's schema, and reports each issue once. */
export async function checkFormat(
  document: Document,
  format: Format,
  report: Report,
): Promise<boolean> {
  // Loaded on first use, since a run on built-ins alone checks no file.
  const { getValidator } = await import("./format-validators.js");
  const validate = getValidator(format);
  if (validate(document.value)) return true;
  const errors = validate.errors as DefinedError[];

  const issues = new Map<string, FormatIssue>();
  for (const error of errors) {
    const issue = explain(error, FORMATS[format], errors);
    if (issue && !issues.has(issue.pointer)) {
      issues.set(issue.pointer, issue);
    }
  }
  const placed = [...issues.values()]
    .map((issue) => ({ ...issue, at: document.locate(issue.pointer) }))
    .sort((a, b) => a.at.line - b.at.line || a.at.column - b.at.column);
  for (const { at, message, fix } of placed) report.error(at, message, fix);
  return false;
}

const TYPE_NAMES: Record<string, string> = {
  string: "a string",
  integer: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
};

function explain(
  error: DefinedError,
  root: string,
  all: DefinedError[],
): FormatIssue | undefined {
  const { instancePath: pointer, data } = error;
  const hints = error.parentSchema as SchemaHints;
  const known = Object.keys(hints.properties ?? {});
  const subject = nameSubject(pointer) ?? root;
  const found = preview(data);
  switch (error.keyword) {
    case "if":
    case "propertyNames":
      return undefined;
    case "additionalProperties": {
      const key = error.params.additionalProperty;
      const keys = known.filter((key) => key !== "$schema");
      return {
        pointer: extendPointer(pointer, key),
        message: `${subject} has an unknown key, ${JSON.stringify(key)}.`,
        fix: didYouMean(key, known) ?? `The keys are ${keys.join(", ")}.`,
      };
    }
    case "required": {
      const key = error.params.missingProperty;
      // A misspelt key is both unknown and missing. It is reported only as unknown, where it stands.
      const misspelt = all.some(
        (other) =>
          other.keyword === "additionalProperties" &&
          other.instancePath === pointer &&
          didYouMean(other.params.additionalProperty, [key]),
      );
      if (misspelt) return undefined;
      return {
        pointer: extendPointer(pointer, key),
        message: `${subject} needs the key "${key}".`,
      };
    }
    case "type": {
      const types = [error.params.type].flat();
      const expected = types.map((type) => TYPE_NAMES[type]).join(" or ");
      const listable = types.includes("array") && typeof data === "string";
      return {
        pointer,
        message: `${subject} must be ${expected}, not ${found}.`,
        fix: listable ? `Write [${found}].` : undefined,
      };
    }
    case "enum": {
      const allowed = error.params.allowedValues as unknown[];
      const words = allowed.filter((value) => typeof value === "string");
      return {
        pointer,
        message: `${subject} must be one of ${allowed.join(", ")}, not ${found}.`,
        fix: typeof data === "string" ? didYouMean(data, words) : undefined,
      };
    }
    case "minItems":
    case "minLength":
      return error.propertyName === undefined
        ? { pointer, message: `${subject} must not be empty.` }
        : { pointer: `${pointer}/`, message: `${subject} has an empty key.` };
    case "uniqueItems": {
      const index = Math.max(error.params.i, error.params.j);
      return {
        pointer: extendPointer(pointer, index),
        message: `${subject} lists ${preview((data as unknown[])[index])} twice.`,
      };
    }
    default:
      return {
        pointer,
        message: `${subject} cannot be ${found}.`,
        fix: hints.patternErrorMessage,
      };
  }
}

function nameSubject(pointer: string): string | undefined {
  const keys = splitPointer(pointer);
  const key = keys.pop();
  if (key === undefined) return undefined;
  return /^\d+$/.test(key) && keys.length > 0
    ? `Entry ${Number(key) + 1} of ${JSON.stringify(keys.at(-1))}`
    : JSON.stringify(key);
}
