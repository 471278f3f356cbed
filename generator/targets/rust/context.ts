import type { Report } from "../../diagnostics/report.js";
import type {
  DeclarationId,
  Declarations,
} from "../../plan/declarations/declarations.js";
import { dropUnfitDefaults } from "../../plan/declarations/fit.js";
import { planDeclarations } from "../../plan/declarations/plan.js";
import { nameDeclarations } from "../shared/declaration-names.js";
import type { ModelContext } from "../target.js";
import { nameModules, TYPE_STYLE } from "./names.js";

/** All that an emitter of Rust may read. */
export type EmitContext = ModelContext & {
  declarations: Declarations;
  /** A module's name in Rust, which is also its folder. */
  getFolder: (module: string) => string;
  getName: (id: DeclarationId) => string;
  /** Takes a free name for a type in a module. */
  claim: (module: string, wanted: string) => string;
};

/** serde_json refuses half of a surrogate pair, and reserves one key. */
const UNREADABLE = /\p{Cs}|^\$serde_json::private::RawValue$/u;

export function createContext({
  model,
  lookup,
  report,
}: ModelContext & { report?: Report }): EmitContext {
  const declarations = planDeclarations(model, lookup);
  dropUnfitDefaults(declarations, {
    language: "Rust",
    unreadable: UNREADABLE,
    lookup,
    report,
  });
  return {
    model,
    lookup,
    declarations,
    getFolder: nameModules(model),
    ...nameDeclarations(model, declarations, TYPE_STYLE),
  };
}
