import {
  specTypeSchemas,
  type Client,
  type StandardSchemaV1,
} from "@modelcontextprotocol/client";
import { CORE_REQUESTS, findListKey } from "../../core.js";

// The SDK's schemas remove the fields that they do not know from a tool, a resource and a prompt.
// `listTools` and its like go through `request`, which uses the caller's schema if it is given one.

/** Separately generated outputs share the key. */
const PATCHED = Symbol.for("mcp-extgen.listedFields");

type Patched = {
  request(message: { method: string }, ...rest: unknown[]): unknown;
  [PATCHED]?: true;
};

/** Makes a client's lists keep every field that the server sent. */
export function keepListedFields(client: Client): void {
  const owner = client as Patched;
  if (owner[PATCHED]) return;
  owner[PATCHED] = true;
  const request = owner.request.bind(owner);
  owner.request = (message, ...rest) => {
    const list = findListKey(message.method);
    if (!list || "~standard" in Object(rest[0]))
      return request(message, ...rest);
    const name = `${CORE_REQUESTS[`${list}/list`]}Result` as const;
    return request(message, keepUnknownFields(specTypeSchemas[name]), ...rest);
  };
}

/** A schema that checks as another does, and gives the value back whole. */
function keepUnknownFields({
  "~standard": standard,
}: StandardSchemaV1): StandardSchemaV1 {
  const validate = async (value: unknown) => {
    const outcome = await standard.validate(value);
    return outcome.issues ? outcome : { value };
  };
  return { "~standard": { version: 1, vendor: "mcp-extgen", validate } };
}
