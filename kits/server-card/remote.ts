import type {
  Input,
  KeyValueInput,
  Remote,
  ServerCard,
} from "#generated/server-card/types.js";
import { checkLink, type AddressOptions } from "./addresses.js";
import { VARIABLE } from "./card.js";

/** A valid card, and the address that it was read from. */
export type FoundCard = {
  card: ServerCard;
  source: URL;
  /**
   * The origin that served the card over HTTPS. It is absent for a card that
   * was embedded in a catalog, or reached by a redirect to another origin.
   */
  verifiedOrigin?: string;
};

/** What a client needs to connect to one of a card's endpoints. */
export type ResolvedRemote = {
  url: URL;
  headers: Record<string, string>;
  /**
   * The endpoint's `extensionsInfo`, if its own origin served the card. Only
   * this copy is safe for a security decision, such as which keys to accept.
   */
  extensionsInfo?: Remote["extensionsInfo"];
};

/** Which of a card's endpoints to use, and the values that it needs. */
export type RemoteOptions = AddressOptions & {
  /** The user's values, by the name of a variable, or of a header that the card gives no value. */
  variables?: Record<string, string>;
  /** One of the card's `remotes`. Default: the first that is Streamable HTTP. */
  remote?: Remote;
};

type Values = ReadonlyMap<string, string>;

/** The address and headers to connect with. The address must pass the same checks as a catalog's links. */
export async function resolveRemote(
  { card, source, verifiedOrigin }: FoundCard,
  options: RemoteOptions = {},
): Promise<ResolvedRemote> {
  const remote =
    options.remote ??
    card.remotes?.find(({ type }) => type === "streamable-http");
  if (!remote)
    throw new Error(
      `The card of ${card.name} has no Streamable HTTP endpoint.`,
    );
  const values = new Map(Object.entries(options.variables ?? {}));
  const inputs = new Map(Object.entries(remote.variables ?? {}));

  const address = remote.url.replace(
    VARIABLE,
    (_, name: string, offset: number) => {
      const value =
        findValue(name, inputs.get(name), values) ?? throwMissing(name);
      // A leading variable is a whole base URL. Any other stays within its own part of the address.
      return offset === 0
        ? value
        : encodeURIComponent(value).replaceAll("%3A", ":");
    },
  );
  if (!URL.canParse(address))
    throw new Error(`The values given do not make ${remote.url} a URL.`);
  const url = new URL(address);
  await checkLink(url, source, options);

  const headers = (remote.headers ?? []).flatMap((header) => {
    const value = fillHeader(header, inputs, values);
    if (value !== undefined && /[^\t\x20-\x7e\x80-\xff]/.test(value)) {
      throw new Error(
        `The value of ${header.name} has a character that a header cannot carry.`,
      );
    }
    return value === undefined ? [] : [[header.name, value] as const];
  });
  const extensionsInfo = url.origin === verifiedOrigin && remote.extensionsInfo;
  return {
    url,
    headers: Object.fromEntries(headers),
    ...(extensionsInfo && { extensionsInfo }),
  };
}

/** A header's value, or nothing for an optional header that cannot be filled in. */
function fillHeader(
  header: KeyValueInput,
  shared: ReadonlyMap<string, Input>,
  values: Values,
): string | undefined {
  const { name, value: template, isRequired } = header;
  if (template === undefined)
    return (
      findValue(name, header, values) ??
      (isRequired ? throwMissing(name) : undefined)
    );

  const inputs = new Map([
    ...shared,
    ...Object.entries(header.variables ?? {}),
  ]);
  const fill = (variable: string) =>
    findValue(variable, inputs.get(variable), values);
  const lacking = [...template.matchAll(VARIABLE)]
    .map(([, variable = ""]) => variable)
    .find((variable) => fill(variable) === undefined);
  if (lacking !== undefined)
    return isRequired ? throwMissing(lacking) : undefined;
  return template.replace(
    VARIABLE,
    (_, variable: string) => fill(variable) ?? "",
  );
}

function findValue(
  name: string,
  input: Input | undefined,
  values: Values,
): string | undefined {
  const value = input?.value ?? values.get(name) ?? input?.default;
  if (value !== undefined && input?.choices?.includes(value) === false) {
    throw new Error(`${name} must be one of: ${input.choices.join(", ")}.`);
  }
  return value;
}

function throwMissing(name: string): never {
  throw new Error(
    `The card needs a value for ${name}. Give it in "variables".`,
  );
}
