import type { DefinitionId } from "../../model/schema.js";
import type { ModelContext } from "../target.js";
import type { Declarations } from "./types/declarations.js";

/** All that an emitter of Python may read. */
export type EmitContext = ModelContext & {
  /** The name of a definition's model or alias, in `types.py`. */
  typeName: (id: DefinitionId) => string;
  declarations: Declarations;
};
