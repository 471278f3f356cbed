// In dist/, `build-command.ts` replaces this module with the code that Ajv compiles here, so that a run does not load Ajv.
import type { ValidateFunction } from "ajv";
import { compileFormats, type Format } from "./format-schemas.js";

const ajv = compileFormats();

export function getValidator(format: Format): ValidateFunction {
  return ajv.getSchema(format) as ValidateFunction;
}
