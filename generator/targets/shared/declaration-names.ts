import { assignIdentifiers } from "../../model/identifiers.js";
import { listModules } from "../../model/lookup.js";
import type { Model } from "../../model/model.js";
import {
  addDigits,
  createNamer,
  nameAll,
  type Namer,
} from "../../model/namer.js";
import type {
  DeclarationId,
  Declarations,
} from "../../plan/declarations/declarations.js";

/** How a language spells the names of types. */
export type TypeStyle = {
  /** A definition's identifier as a type's name. */
  spell: (identifier: string) => string;
  /** A name that starts with another, which stays as it is. */
  extend: (name: string, ...words: string[]) => string;
  /** What every module declares beside its types. */
  taken: string[];
};

/**
 * Names each declaration, and gives each module's scope for the names that come after. A definition
 * keeps its name, so it chooses first. What is written inside one is named after its place.
 */
export function nameDeclarations(
  model: Model,
  { all }: Declarations,
  { spell, extend, taken }: TypeStyle,
) {
  const getIdentifier = assignIdentifiers(model);
  const names = new Map<DeclarationId, string>();
  const scopes = new Map<string, Namer>();
  for (const { name, definitions } of listModules(model)) {
    const ids = definitions.map(({ id }) => id);
    const own = nameAll(ids, getIdentifier, spell, { taken, vary: addDigits });
    for (const [id, each] of own) names.set(id, each);
    scopes.set(
      name,
      createNamer({ taken: [...taken, ...own.values()], vary: addDigits }),
    );
  }
  const claim = (module: string, wanted: string) =>
    scopes.get(module)?.(wanted) ?? wanted;
  for (const { id, module, definition, path } of all.values()) {
    if (path.length > 0)
      names.set(
        id,
        claim(module, extend(names.get(definition) ?? "", ...path)),
      );
  }
  return { getName: (id: DeclarationId) => names.get(id) ?? id, claim };
}
