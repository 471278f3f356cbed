export type Level = "breaking" | "caution" | "safe";

/** The way a value travels. `result` also stands for notifications. */
export type Direction = "params" | "result";

/** Whether the new version accepts more values than the old one, fewer, or may do both. */
export type Effect = "more" | "fewer" | "both";

/** Who is hurt by staying on the old version: the value's sender or receiver, or code that imports the bindings. */
export type Victim = "sender" | "receiver" | "both" | "source" | "nobody";

export type Rule = {
  /** The rule that reports the same edit, undone. */
  opposite: string;
  hurts: Victim;
  /** Who is hurt in a result, where that differs. */
  hurtsInResult?: Victim;
  summary: string;
} & Record<Direction, Level>;

const BREAKING = { params: "breaking", result: "breaking" } as const;
const CAUTION = { params: "caution", result: "caution" } as const;
const SAFE = { params: "safe", result: "safe", hurts: "nobody" } as const;
const FEWER = {
  params: "breaking",
  result: "caution",
  hurts: "sender",
} as const;
const MORE = { params: "safe", result: "caution", hurts: "receiver" } as const;

// prettier-ignore
export const RULES = {
  "method-added":            { ...SAFE, opposite: "method-removed", summary: "A method is added." },
  "handler-required":        { ...CAUTION, hurts: "source", opposite: "handler-required", summary: "A server that is built on the bindings needs another handler before it starts." },
  "method-removed":          { ...BREAKING, hurts: "sender", opposite: "method-added", summary: "A method is removed or renamed." },
  "method-moved":            { ...BREAKING, hurts: "both", opposite: "method-moved", summary: "A request becomes an input request, or the reverse." },
  "notification-added":      { ...SAFE, opposite: "notification-removed", summary: "A notification is added." },
  "notification-removed":    { ...BREAKING, hurts: "both", opposite: "notification-added", summary: "A notification is removed or renamed." },
  "input-request-added":     { ...BREAKING, hurts: "receiver", opposite: "input-request-removed", summary: "An extension gains a kind of input request. Safe under a new identifier or revision." },
  "input-request-removed":   { ...BREAKING, hurts: "sender", opposite: "input-request-added", summary: "An extension loses a kind of input request." },
  "sender-added":            { ...CAUTION, hurts: "receiver", opposite: "sender-removed", summary: "Another role may send a message." },
  "sender-removed":          { ...BREAKING, hurts: "sender", opposite: "sender-added", summary: "A role may no longer send a message." },
  "result-kind-added":       { ...BREAKING, hurts: "receiver", opposite: "result-kind-removed", summary: "A method gains a result kind. Safe under a new identifier or revision." },
  "result-kind-removed":     { ...BREAKING, hurts: "both", opposite: "result-kind-added", summary: "A method loses a result kind." },
  "declaration-required":    { ...BREAKING, hurts: "sender", opposite: "declaration-waived", summary: "`clientMustDeclare` becomes true." },
  "declaration-waived":      { ...SAFE, opposite: "declaration-required", summary: "`clientMustDeclare` becomes false." },
  "switch-added":            { ...BREAKING, hurts: "sender", opposite: "switch-removed", summary: "A method now depends on a server setting (`when`)." },
  "switch-removed":          { ...CAUTION, hurts: "receiver", opposite: "switch-added", summary: "A method no longer depends on a setting, so every server must have it." },
  "name-header-added":       { ...BREAKING, hurts: "sender", opposite: "name-header-removed", summary: "A param must now be sent as `Mcp-Name`." },
  "name-header-removed":     { ...BREAKING, hurts: "receiver", opposite: "name-header-added", summary: "A param is no longer sent as `Mcp-Name`." },
  "caching-added":           { ...SAFE, opposite: "caching-removed", summary: "A method becomes cacheable." },
  "caching-removed":         { ...CAUTION, hurts: "sender", opposite: "caching-added", summary: "A method is no longer cacheable." },
  "stream-added":            { ...SAFE, opposite: "stream-removed", summary: "A method streams another notification." },
  "stream-removed":          { ...CAUTION, hurts: "sender", opposite: "stream-added", summary: "A method no longer streams a notification." },
  "error-added":             { ...CAUTION, hurts: "receiver", opposite: "error-removed", summary: "An error is declared, in the manifest or as a definition with a constant code." },
  "error-removed":           { ...CAUTION, hurts: "both", opposite: "error-added", summary: "An error is no longer declared." },
  "error-code-changed":      { ...BREAKING, hurts: "both", opposite: "error-code-changed", summary: "An error has another code." },
  "meta-key-added":          { ...SAFE, opposite: "meta-key-removed", summary: "A `_meta` key is added." },
  "meta-key-removed":        { ...BREAKING, hurts: "sender", hurtsInResult: "receiver", opposite: "meta-key-added", summary: "A `_meta` key is removed or renamed." },
  "capability-added":        { ...CAUTION, hurts: "sender", opposite: "capability-removed", summary: "A server must advertise another core capability." },
  "capability-removed":      { ...CAUTION, hurts: "receiver", opposite: "capability-added", summary: "A server need no longer advertise a core capability." },
  "requirement-added":       { ...BREAKING, hurts: "both", opposite: "requirement-removed", summary: "Both sides must now also support another extension." },
  "requirement-removed":     { ...CAUTION, hurts: "both", opposite: "requirement-added", summary: "Another extension is no longer required, so a peer may lack it." },
  "legacy-added":            { ...SAFE, opposite: "legacy-removed", summary: "The extension is now offered on `initialize` connections, or under another capability there." },
  "legacy-removed":          { ...BREAKING, hurts: "both", opposite: "legacy-added", summary: "It is no longer offered there, or no longer under the same capability." },
  "revision-changed":        { ...CAUTION, hurts: "both", opposite: "revision-changed", summary: "The manifest has another `revision`, which old peers do not negotiate. Going back is breaking." },
  "identifier-changed":      { ...CAUTION, hurts: "both", opposite: "identifier-changed", summary: "The extension has a new identifier, which old peers do not negotiate." },

  "field-added":             { ...SAFE, opposite: "field-removed", summary: "An optional field is added." },
  "field-removed":           { ...BREAKING, hurts: "sender", hurtsInResult: "receiver", opposite: "field-added", summary: "An optional field is removed or renamed." },
  "required-field-added":    { ...BREAKING, hurts: "sender", opposite: "required-field-removed", summary: "A required field is added." },
  "required-field-removed":  { ...BREAKING, hurts: "both", hurtsInResult: "receiver", opposite: "required-field-added", summary: "A required field is removed or renamed." },
  "closed-field-added":      { ...BREAKING, hurts: "receiver", opposite: "closed-field-removed", summary: "An optional field is added to an object that was closed." },
  "closed-field-removed":    { ...BREAKING, hurts: "both", opposite: "closed-field-added", summary: "An optional field is removed, and the object is closed." },
  "field-made-required":     { ...FEWER, result: "breaking", opposite: "field-made-optional", summary: "An optional field becomes required." },
  "field-made-optional":     { ...MORE, result: "breaking", opposite: "field-made-required", summary: "A required field becomes optional." },
  "object-closed":           { ...FEWER, opposite: "object-opened", summary: "Unknown fields are now rejected." },
  "object-opened":           { ...MORE, opposite: "object-closed", summary: "Unknown fields are now accepted." },
  "type-changed":            { ...BREAKING, hurts: "both", opposite: "type-changed", summary: "One JSON type takes the place of another." },
  "value-changed":           { ...BREAKING, hurts: "both", opposite: "value-changed", summary: "The two versions share no value, as when one constant replaces another." },
  "type-added":              { ...MORE, opposite: "type-removed", summary: "Another JSON type is accepted, such as `null`." },
  "type-removed":            { ...FEWER, opposite: "type-added", summary: "One of several JSON types is no longer accepted." },
  "enum-value-added":        { ...MORE, opposite: "enum-value-removed", summary: "An enum gains a value." },
  "enum-value-removed":      { ...FEWER, opposite: "enum-value-added", summary: "An enum loses a value." },
  "union-member-added":      { ...MORE, opposite: "union-member-removed", summary: "A union gains a member." },
  "union-member-removed":    { ...FEWER, opposite: "union-member-added", summary: "A union loses a member." },
  "constraint-tightened":    { ...FEWER, opposite: "constraint-loosened", summary: "A bound tightens, or a pattern, an enum or `integer` is imposed." },
  "constraint-loosened":     { ...MORE, opposite: "constraint-tightened", summary: "A bound loosens, a pattern widens, or a pattern, an enum or `integer` is lifted." },
  "condition-added":         { ...FEWER, opposite: "condition-removed", summary: "A `not`, `if`, `contains` or `dependentSchemas` is added." },
  "condition-removed":       { ...CAUTION, hurts: "receiver", opposite: "condition-added", summary: "One of those is removed." },
  "format-changed":          { ...CAUTION, hurts: "both", opposite: "format-changed", summary: "A `format` changes. Some validators enforce it." },
  "default-changed":         { ...CAUTION, hurts: "both", opposite: "default-changed", summary: "A `default` changes, and with it the meaning of an absent field." },
  "unclassified":            { ...CAUTION, params: "breaking", hurts: "both", opposite: "unclassified", summary: "Another change that may reject a value, as when a pattern is replaced by one that is not wider." },

  "definition-added":        { ...SAFE, opposite: "definition-removed", summary: "A definition that nothing uses is added." },
  "definition-removed":      { ...CAUTION, hurts: "source", opposite: "definition-added", summary: "A definition that nothing used is removed." },
  "definition-renamed":      { ...CAUTION, hurts: "source", opposite: "definition-renamed", summary: "A definition has another name." },
  "name-changed":            { ...CAUTION, hurts: "source", opposite: "name-changed", summary: "A method, an error or the extension has another name in code." },
  "deprecation-added":       { ...SAFE, opposite: "deprecation-removed", summary: "Something is marked as deprecated." },
  "deprecation-removed":     { ...SAFE, opposite: "deprecation-added", summary: "Something is no longer marked as deprecated." },
  "obligation-added":        { ...CAUTION, hurts: "both", opposite: "obligation-removed", summary: "A description gains a sentence with MUST, SHOULD, SHALL, REQUIRED or RECOMMENDED." },
  "obligation-removed":      { ...CAUTION, hurts: "both", opposite: "obligation-added", summary: "A description loses such a sentence." },
  "prose-changed":           { ...SAFE, opposite: "prose-changed", summary: "Titles, examples or the rest of the descriptions change. Reported once for the whole schema." },
} as const satisfies Record<string, Rule>;

/** The stable id of a rule. */
export type RuleId = keyof typeof RULES;

export const LEVELS: readonly Level[] = ["breaking", "caution", "safe"];

export function findWorstLevel(levels: Level[]): Level {
  return LEVELS.find((level) => levels.includes(level)) ?? "safe";
}

/** Whether all that a rule reports is that more values are accepted. */
export function loosens(id: RuleId): boolean {
  return RULES[id].hurts === "receiver" && RULES[id].params === "safe";
}

export function tightens(id: RuleId): boolean {
  return loosens(RULES[id].opposite);
}

/**
 * The effect of the rules whose level does not show it. Removing a field is breaking, for
 * example, although the schema then accepts more.
 */
const ONE_WAY: Partial<Record<RuleId, Effect>> = {
  "field-added": "fewer",
  "field-removed": "more",
  "required-field-added": "fewer",
  "required-field-removed": "more",
  "closed-field-added": "more",
  "closed-field-removed": "fewer",
  "condition-added": "fewer",
  "condition-removed": "more",
};

export function findUsualEffect(id: RuleId): Effect {
  if (loosens(id)) return "more";
  return tightens(id) ? "fewer" : (ONE_WAY[id] ?? "both");
}

/** Whether an edit breaks peers whichever way the value travels, and so does its undoing. */
export function isIncompatible(id: RuleId): boolean {
  return [RULES[id], RULES[RULES[id].opposite]].every(
    ({ params, result }) => params === "breaking" && result === "breaking",
  );
}

/** Whether a rule about schemas reports a change in the values that are accepted. */
export function changesValues(id: RuleId): boolean {
  return !/^(prose|obligation|deprecation|format|default|definition)-/.test(id);
}
