import { type Position } from "../model/position.js";

export type Diagnostic = {
  severity: "error" | "warning";
  /** Absent only when no file is the cause, as with a wrong flag. */
  at?: Position;
  /** The cause. */
  message: string;
  /** What to do about it. */
  fix?: string;
  /** The rule under which `lint` lists this warning as a finding. */
  rule?: string;
};

/** Bad input or usage. It carries every diagnostic of the run, warnings included. */
export class InputError extends Error {
  override name = "InputError";
  readonly diagnostics: Diagnostic[];

  constructor(diagnostics: Diagnostic[]) {
    super(diagnostics.map(describe).join("\n"));
    this.diagnostics = diagnostics;
  }
}

/** Collects diagnostics, so that a run reports all of them and not only the first. */
export type Report = {
  diagnostics: Diagnostic[];
  error(at: Position | undefined, message: string, fix?: string): void;
  warn(
    at: Position | undefined,
    message: string,
    fix?: string,
    rule?: string,
  ): void;
  hasErrors(): boolean;
  /** Throws an `InputError` if any error was reported. */
  stopOnErrors(): void;
};

export function createReport(): Report {
  const diagnostics: Diagnostic[] = [];
  const seen = new Set<string>();
  const add =
    (severity: Diagnostic["severity"]) =>
    (
      at: Position | undefined,
      message: string,
      fix?: string,
      rule?: string,
    ) => {
      const diagnostic = {
        severity,
        ...(at && { at }),
        message,
        ...(fix && { fix }),
        ...(rule && { rule }),
      };
      const text = describe(diagnostic);
      if (!seen.has(text)) diagnostics.push(diagnostic);
      seen.add(text);
    };
  const hasErrors = () =>
    diagnostics.some(({ severity }) => severity === "error");
  return {
    diagnostics,
    error: add("error"),
    warn: add("warning"),
    hasErrors,
    stopOnErrors() {
      if (hasErrors()) throw new InputError(diagnostics);
    },
  };
}

/** Adds diagnostics to a report, which drops those that it already has. */
export function relay(diagnostics: Diagnostic[], report: Report): void {
  for (const { severity, at, message, fix } of diagnostics) {
    report[severity === "error" ? "error" : "warn"](at, message, fix);
  }
}

export function describePosition({ file, line, column }: Position): string {
  return `${file}:${line}:${column}`;
}

function describe({ severity, at, message, fix }: Diagnostic): string {
  const place = at ? `${describePosition(at)}: ` : "";
  return `${place}${severity}: ${message}${fix ? ` ${fix}` : ""}`;
}

/** Makes an `InputError` with one diagnostic, for input that ends the run at once. */
export function refuse(
  message: string,
  fix?: string,
  at?: Position,
): InputError {
  return new InputError([
    { severity: "error", ...(at && { at }), message, ...(fix && { fix }) },
  ]);
}
