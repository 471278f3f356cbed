import type { DefinitionId } from "../../model/schema.js";
import type { ModelContext } from "../target.js";

export type { OutputFile } from "../../output-file.js";

export type EmitOptions = {
  /** The server framework that plugins are written for. Users set it with `--target`. */
  host: "sdk" | "h3-mcp";
  importExtension: "js" | "ts" | "none";
  /** Import the runtime from this prefix, and copy neither it nor the kits. */
  runtimeImport?: string;
  /** The folders of the output that are imported from the runtime package, and not written. */
  packaged?: string[];
  /** Whether the validators also implement Standard JSON Schema. */
  jsonSchema?: boolean;
};

/** All that an emitter of TypeScript may read. */
export type EmitContext = ModelContext &
  EmitOptions & {
    /** The name of a definition's type. */
    typeName: (id: DefinitionId) => string;
  };
