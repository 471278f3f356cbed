import { getFields, type Fields } from "../../extension.js";

// The SDK lists only the fields of a tool or a prompt that it knows, but it passes `_meta` on whole.
// So the fields that an extension adds are kept in `_meta`, and moved to the entry when it is listed.

const WAITING = "mcp-extgen/fields";

/** The `_meta` of a definition, with fields that are to be listed. */
export function stowFields(definition: object, fields: object): Fields {
  const _meta = getFields(definition, "_meta");
  return { ..._meta, [WAITING]: { ...getFields(_meta, WAITING), ...fields } };
}

/** A listed entry with its stowed fields in their place. */
export function unstowFields<Entry extends Fields>(entry: Entry): Entry {
  const { [WAITING]: waiting, ...rest } = getFields(entry, "_meta") ?? {};
  if (!waiting) return entry;
  const _meta = Object.keys(rest).length > 0 ? rest : undefined;
  return { ...(waiting as Fields), ...entry, _meta };
}
