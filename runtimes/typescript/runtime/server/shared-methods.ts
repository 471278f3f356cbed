// Two extensions may define one method, as two versions of one design do. The request's declaration
// then chooses the plugin that serves it.

import { getOwn } from "../extension.js";
import { invalidParams, MISSING_CAPABILITY, rpcError } from "./errors.js";
import {
  declaresOtherRevision,
  describeMissingDeclaration,
  describeRequired,
  type Negotiation,
} from "./negotiation.js";
import type { Plugin } from "./plugin.js";

/** A plugin that defines a method or a notification, and is switched on for a request. */
export type Candidate = { plugin: Plugin; clientMustDeclare: boolean };

/** The one of several candidates that serves a request, or undefined if there is none. Throws if the request does not tell. */
export function chooseCandidate<Given extends Candidate>(
  method: string,
  candidates: readonly Given[],
  negotiation: Negotiation,
): Given | undefined {
  if (candidates.length <= 1) return candidates[0];
  // Without a session, a legacy request only counts as declaring whatever it uses.
  const declared = negotiation.legacy?.stateless
    ? []
    : candidates.filter(({ plugin }) =>
        getOwn(negotiation.extensions, plugin.id),
      );
  // A client must declare what an extension requires, so that declaration is not its choice.
  const chosen = declared.filter(
    ({ plugin: { id } }) =>
      !declared.some(({ plugin }) => plugin.requires?.includes(id)),
  );
  if (chosen.length === 1) return chosen[0];
  if (chosen.length > 1) {
    const { names, data } = describeAmbiguity(chosen);
    throw invalidParams(
      `The method "${method}" is ambiguous: the request declares ${names}, which each define it. Declare only one`,
      data,
    );
  }

  // Such a candidate refuses the request itself, with an error that names both revisions.
  const revised = candidates.find(({ plugin }) =>
    declaresOtherRevision(plugin.id, negotiation),
  );
  if (revised) return revised;
  const open = candidates.filter(({ clientMustDeclare }) => !clientMustDeclare);
  if (open.length === 1) return open[0];
  const { names, data } = describeAmbiguity(candidates);
  const message = describeMissingDeclaration(
    `one of the extensions ${names}`,
    negotiation.legacy,
    `, which each define "${method}"`,
  );
  throw rpcError(MISSING_CAPABILITY, message, {
    ...describeRequired(data.extensions[0] ?? "", negotiation),
    ...data,
  });
}

function describeAmbiguity(candidates: readonly Candidate[]) {
  const extensions = candidates.map(({ plugin }) => plugin.id);
  return {
    names: extensions.map((id) => `"${id}"`).join(" and "),
    data: { reason: "ambiguous", extensions },
  };
}
