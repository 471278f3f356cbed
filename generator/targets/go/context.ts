import type { Report } from "../../diagnostics/report.js";
import { cached } from "../../model/cached.js";
import type {
  DeclarationId,
  Declarations,
} from "../../plan/declarations/declarations.js";
import { dropUnfitDefaults } from "../../plan/declarations/fit.js";
import { planDeclarations } from "../../plan/declarations/plan.js";
import { nameDeclarations } from "../shared/declaration-names.js";
import type { ModelContext } from "../target.js";
import { namePackages, TYPE_STYLE } from "./names.js";

/** All that an emitter of Go may read. */
export type EmitContext = ModelContext & {
  declarations: Declarations;
  /** The import path of the output folder. */
  root: string;
  /** A module's package, which is also its folder. */
  getPackage: (module: string) => string;
  getName: (id: DeclarationId) => string;
  /** Takes a free name in the package of a module's types. */
  claim: (module: string, wanted: string) => string;
  /** The variable in that package that holds its embedded schema. */
  getSchemaName: (module: string) => string;
};

export function createContext(
  { model, lookup, report }: ModelContext & { report?: Report },
  root: string,
): EmitContext {
  const declarations = planDeclarations(model, lookup);
  dropUnfitDefaults(declarations, { language: "Go", lookup, report });
  const { getName, claim } = nameDeclarations(model, declarations, TYPE_STYLE);
  return {
    model,
    lookup,
    declarations,
    root,
    getPackage: namePackages(model),
    getName,
    claim,
    getSchemaName: cached((module: string) => claim(module, "Schema")),
  };
}
