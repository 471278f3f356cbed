import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** The published core's folder, which is read in place. */
export const PUBLISHED = fileURLToPath(
  new URL("../../shared/published/core/2026-07-28", import.meta.url),
);

export const PUBLISHED_SCHEMA = join(PUBLISHED, "schema.json");
