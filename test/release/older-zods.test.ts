import { describe } from "vitest";
import { testZodVersion } from "../sources/zod-oracle.js";

/** ZOD names other installed copies of Zod. */
const VERSIONS = process.env.ZOD?.split(" ") ?? [
  "zod-4.2",
  "zod-4.3",
  "zod-4.4",
  "zod-4.5",
];

describe.each(VERSIONS)("on %s", (version) => testZodVersion(version));
