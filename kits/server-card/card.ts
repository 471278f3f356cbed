import type {
  Input,
  KeyValueInput,
  Remote,
  ServerCard,
} from "#generated/server-card/types.js";
import { ServerCardSchema } from "#generated/server-card/validators.js";
import type { Validator } from "#runtime/validation.js";

export const CARD_MEDIA_TYPE = "application/mcp-server-card+json";
export const CATALOG_MEDIA_TYPE = "application/ai-catalog+json";
export const CATALOG_PATH = "/.well-known/ai-catalog.json";
export const VARIABLE = /\{([A-Za-z_]\w*)\}/g;

/** A card must not have these fields, since their values may depend on who asks. */
const LIVE_ONLY = ["tools", "resources", "prompts", "capabilities"];
const SECRET_NAME =
  /(^|[-_])(authorization|cookie|token|secret|password|api[-_]?key)$/i;
/** A `_meta` key with a prefix. */
const IDENTIFIER =
  /^[a-z]([a-z\d-]*[a-z\d])?(\.[a-z]([a-z\d-]*[a-z\d])?)*\/([a-z\d]([\w.-]*[a-z\d])?)?$/i;
const VERSION_RANGE = /^[\^~<>=*]|\|\|| - |^[\d.]+\.[x*](\.|$)/i;

/** Returns the value if it is valid. Otherwise it throws an error that names each issue. */
export function parse<T>(
  schema: Validator<T>,
  value: unknown,
  what: string,
): T {
  const result = schema["~standard"].validate(value);
  if ("value" in result) return result.value;
  throw createInvalidError(
    what,
    result.issues.map(({ path, message }) =>
      `${path.join(".")} ${message}`.trim(),
    ),
  );
}

/**
 * Returns the value if it is a card that is safe to publish. Otherwise it
 * throws an error that names each issue, and repeats no secret.
 */
export function parseServerCard(value: unknown): ServerCard {
  const card = parse(ServerCardSchema, value, "Server Card");
  const issues = [
    ...LIVE_ONLY.filter((key) => key in card).map(
      (key) => `${key} must be left to the live server`,
    ),
    ...(VERSION_RANGE.test(card.version)
      ? ["version must be one version, not a range"]
      : []),
    ...findUrlIssues("websiteUrl", card.websiteUrl),
    ...findUrlIssues("repository.url", card.repository?.url),
    ...(card.icons ?? []).flatMap(({ src }, index) =>
      findUrlIssues(`icons.${index}.src`, src),
    ),
    ...(card.remotes ?? []).flatMap((remote, index) =>
      findRemoteIssues(`remotes.${index}`, remote),
    ),
  ];
  if (issues.length > 0) throw createInvalidError("Server Card", issues);
  return card;
}

function createInvalidError(what: string, issues: string[]): Error {
  return new Error(`Invalid ${what}: ${issues.join("; ")}`);
}

function isLiteral(text: string | undefined): boolean {
  return Boolean(text) && text?.search(VARIABLE) === -1;
}

/** A template is not yet a URL, so it is read as text. */
function findUrlIssues(path: string, url = ""): string[] {
  const query = new URLSearchParams(/\?([^#]*)/.exec(url)?.[1]);
  const hasCredentials =
    /^\w+:\/\/[^/?#]*@/.test(url) ||
    [...query].some(
      ([name, value]) => SECRET_NAME.test(name) && isLiteral(value),
    );
  return hasCredentials ? [`${path} must not hold credentials`] : [];
}

/**
 * Fills in the variables whose values the card itself gives. Those are as
 * public as the rest of the card, so they are checked for secrets too.
 */
function prefill(
  template: string,
  variables: Record<string, Input> = {},
): string {
  const inputs = new Map(Object.entries(variables));
  return template.replace(
    VARIABLE,
    (variable, name: string) =>
      (inputs.get(name)?.value ?? inputs.get(name)?.default) || variable,
  );
}

function findRemoteIssues(path: string, remote: Remote): string[] {
  const { url, variables, headers = [], extensionsInfo = {} } = remote;
  return [
    ...findUrlIssues(`${path}.url`, prefill(url, variables)),
    ...findVariableIssues(path, variables),
    ...headers.flatMap((header, index) =>
      findHeaderIssues(`${path}.headers.${index}`, header, variables),
    ),
    ...Object.entries(extensionsInfo).flatMap(([id, info]) =>
      findInfoIssues(`${path}.extensionsInfo.${id}`, id, info),
    ),
  ];
}

function findInfoIssues(path: string, id: string, info: unknown): string[] {
  if (!IDENTIFIER.test(id))
    return [
      `${path} must be named by an extension's identifier, such as com.example/notes`,
    ];
  return holdsPrivateKey(info) ? [`${path} must hold only public keys`] : [];
}

/** In a JSON Web Key, `d` is the private half of a pair, and `k` is a shared secret. */
function holdsPrivateKey(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  if ("kty" in value && ("d" in value || "k" in value)) return true;
  return Object.values(value).some(holdsPrivateKey);
}

function findHeaderIssues(
  path: string,
  header: KeyValueInput,
  shared: Remote["variables"],
): string[] {
  const { name, value = "", variables } = header;
  return [
    ...findSecretIssues(path, {
      ...header,
      isSecret: header.isSecret === true || SECRET_NAME.test(name),
      value: prefill(value, { ...shared, ...variables }),
    }),
    ...findVariableIssues(path, variables),
  ];
}

function findVariableIssues(
  path: string,
  variables: Record<string, Input> = {},
): string[] {
  return Object.entries(variables).flatMap(([name, input]) => [
    ...findSecretIssues(`${path}.variables.${name}`, input),
    ...findUrlIssues(`${path}.variables.${name}`, input.value ?? input.default),
  ]);
}

function findSecretIssues(path: string, input: Input): string[] {
  const isGivenAway = [
    input.value,
    input.default,
    ...(input.choices ?? []),
  ].some(isLiteral);
  return input.isSecret && isGivenAway
    ? [
        `${path} is secret, so its value must come from the user, through a {variable}`,
      ]
    : [];
}
