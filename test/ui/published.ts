import manifest from "../../schemas/ui/extension.json" with { type: "json" };
import { scratch } from "../support/folders.js";

export const PUBLISHED_SCHEMA = "@modelcontextprotocol/ext-apps/schema.json";

/** Makes a folder with the built-in's manifest over the installed package's schema. */
export function writePublishedUi() {
  return scratch({
    "extension.json": { ...manifest, schema: PUBLISHED_SCHEMA, kit: undefined },
  });
}
