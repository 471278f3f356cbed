/** The requests that a server of 2026-07-28 answers with one result, each with the stem of its types' names. */
export const CORE_REQUESTS = {
  "server/discover": "Discover",
  "tools/list": "ListTools",
  "tools/call": "CallTool",
  "prompts/list": "ListPrompts",
  "prompts/get": "GetPrompt",
  "resources/list": "ListResources",
  "resources/templates/list": "ListResourceTemplates",
  "resources/read": "ReadResource",
  "completion/complete": "Complete",
} as const;

export type CoreMethod = keyof typeof CORE_REQUESTS;

export const CORE_METHODS = Object.keys(CORE_REQUESTS) as CoreMethod[];

/** The only methods that may answer `input_required`. */
export const ASKING_METHODS = [
  "tools/call",
  "prompts/get",
  "resources/read",
] as const;

/** The methods whose complete results carry cache hints. */
export const CACHEABLE_METHODS: readonly CoreMethod[] = [
  "server/discover",
  "tools/list",
  "prompts/list",
  "resources/list",
  "resources/templates/list",
  "resources/read",
];

export type AskingMethod = (typeof ASKING_METHODS)[number];

export const CORE_KINDS: readonly unknown[] = ["complete", "input_required"];

export const LISTS = ["tools", "resources", "prompts"] as const;

/** The key under which a list method's result has its entries. */
export function findListKey(
  method: string,
): (typeof LISTS)[number] | undefined {
  return LISTS.find((list) => method === `${list}/list`);
}
