import { cached } from "../../model/cached.js";
import { listModules } from "../../model/lookup.js";
import type {
  DeclarationId,
  Declarations,
  Field,
  Struct,
} from "../../plan/declarations/declarations.js";
import { planDeclarations } from "../../plan/declarations/plan.js";
import type { ModelContext } from "../target.js";
import { nameFields, nameTypes, toNamespaceName } from "./names.js";

/** All that an emitter of Python may read. */
export type EmitContext = ModelContext & {
  declarations: Declarations;
  /** The name of a definition's or a struct's model or alias, in `types.py`. */
  typeName: (id: DeclarationId) => string;
  /** All the fields of a struct's model. */
  listAttributes: (struct: Struct) => Attribute[];
};

/** A field with its name in Python. */
export type Attribute = Field & { name: string };

export function createContext({ model, lookup }: ModelContext): EmitContext {
  const declarations = planDeclarations(model, lookup);
  const namespaces = listModules(model).map(({ name }) =>
    toNamespaceName(name, "types"),
  );
  return {
    model,
    lookup,
    declarations,
    typeName: nameTypes(model, declarations),
    listAttributes: cached(({ fields }: Struct) => {
      // Pydantic cannot hold a key with half of a surrogate pair, so that stays an unknown key.
      const held = fields.filter(({ key }) => !/\p{Cs}/u.test(key));
      const names = nameFields(
        held.map(({ key }) => key),
        namespaces,
      );
      return held.map((field) => ({
        ...field,
        name: names.get(field.key) ?? field.key,
      }));
    }),
  };
}
