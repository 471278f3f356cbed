import { getOwn, type JsonObject, type JsonValue } from "../../model/json.js";
import type { DefinitionId } from "../../model/schema.js";
import type { EmitContext } from "../../targets/go/context.js";
import type { GoFile } from "../../targets/go/file.js";
import { printJsonText, printString } from "../../targets/go/text.js";
import { listFields } from "../../targets/go/types.js";

export type Sample = { definition: DefinitionId; value: JsonObject };

/** A pointer to a sample value. A struct is a literal, and the rest goes through the project's `parse`. */
export function printSample(
  { definition, value }: Sample,
  file: GoFile,
  context: EmitContext,
): string {
  const printParsed = (type: string, json: JsonValue) =>
    `parse[${type}](${printJsonText(JSON.stringify(json))})`;
  const spelt = listFields(definition, file, context)?.flatMap((field) => {
    const { key, name, required, initial, isScalar } = field;
    const json = getOwn(value, key);
    if (json === undefined) return [];
    if (isScalar && required) {
      const literal =
        typeof json === "string" ? printString(json) : JSON.stringify(json);
      return `${name}: ${literal}`;
    }
    // An optional tag is sent without being set.
    if (isScalar && initial !== undefined) return "";
    const slot = field.spell();
    if (!slot) return [];
    const parsed = printParsed(slot.value, json);
    if (slot.presence === "optional")
      return `${name}: ${file.use("generated/mcpext/wire")}.Some(*${parsed})`;
    return `${name}: ${slot.declared === slot.value ? "*" : ""}${parsed}`;
  });
  return spelt?.length === Object.keys(value).length
    ? `&${file.type(definition)}{${spelt.filter(Boolean).join(", ")}}`
    : printParsed(file.type(definition), value);
}
