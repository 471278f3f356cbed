import { isOfficial, quote, type RuleFinding, type Subject } from "./rule.js";

/** JSON-RPC's own codes, then those of MCP 2026-07-28. */
const MEANINGS = new Map([
  [-32700, "a parse error"],
  [-32600, "an invalid request"],
  [-32601, "an unknown method"],
  [-32602, "invalid params"],
  [-32603, "an internal error"],
  [-32020, "a header mismatch"],
  [-32021, "a missing client capability"],
  [-32022, "an unsupported protocol version"],
]);

/** Any extension may use these two codes, for invalid params and for an internal error. */
const GENERAL = [-32602, -32603];

export function findSharedErrorCodes({
  module,
  model,
}: Subject): RuleFinding[] {
  const earlier = model.modules
    .slice(0, model.modules.indexOf(module))
    .flatMap(({ name, id = name, errors }) =>
      errors.map((error) => ({ id, ...error })),
    );
  return module.errors.flatMap(({ name, code, at }) => {
    const twin = earlier.find((error) => error.code === code);
    if (!twin || GENERAL.includes(code)) return [];
    return {
      at,
      message: `The code ${code} of ${quote(name)} is also that of ${quote(twin.name)} in ${twin.id}, so a client may take one for the other.`,
      fix: "Choose another code for one of them.",
    };
  });
}

export function findReservedErrorCodes({ module }: Subject): RuleFinding[] {
  return module.errors
    .filter(({ code }) => code >= -32768 && code <= -32000)
    .map(({ name, code, at }) => {
      const meaning = MEANINGS.get(code);
      const cause = meaning
        ? `already means ${meaning}`
        : "is in the range that JSON-RPC and MCP reserve";
      const tolerated = GENERAL.includes(code) || isOfficial(module);
      return {
        at,
        message: `The code ${code} of ${quote(name)} ${cause}.`,
        fix: "Choose a code outside -32768 to -32000.",
        level: tolerated ? "warning" : "error",
      };
    });
}
