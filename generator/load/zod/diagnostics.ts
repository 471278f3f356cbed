import type { Diagnostic } from "../../diagnostics/report.js";
import { ancestors, findCall } from "./calls.js";
import { describeVersion, type ZodCheck, type ZodSchema } from "./schema.js";

export const IN_HANDLER = "Do that in your handler.";

/** The range of Zod that the official SDK allows. */
export const ZOD = { major: 4, oldestMinor: 2 };
export const UPGRADE = "Use Zod 4.5 or a later 4.x.";

/** Collects what is lost in reading a module, each with the position of the call that caused it. */
export class Diagnostics {
  readonly all: Diagnostic[] = [];

  warn(made: ZodSchema | ZodCheck, message: string, fix: string): void {
    this.#add("warning", made, message, fix);
  }

  refuse(made: ZodSchema, message: string, fix: string): void {
    this.#add("error", made, message, fix);
  }

  /** Warns of something that Zod corrected in a later minor version, which the validators follow. */
  warnIfBefore(
    minor: number,
    schema: ZodSchema,
    behaviour: string,
    made: ZodSchema | ZodCheck = schema,
  ): void {
    if (schema._zod.version.minor >= minor) return;
    const message = `${describeVersion(schema)} ${behaviour}, unlike the validators.`;
    this.warn(made, message, UPGRADE);
  }

  /** A schema that a package made has no position, so it takes that of the author's schema around it. */
  #add(
    severity: Diagnostic["severity"],
    made: ZodSchema | ZodCheck,
    message: string,
    fix: string,
  ): void {
    const at = [...ancestors, made].map(findCall).findLast(Boolean)?.call;
    this.all.push({ severity, ...(at && { at }), message, fix });
  }
}
