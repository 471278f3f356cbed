import { isFields, getOwn, type Fields } from "./extension.js";
import type { Issue, Validation, Validator } from "./validation.js";

/** A message's validator, and the fields of the JSON-RPC envelope that its schema spells out. */
type Entry<Message> = {
  schema: Validator<Message>;
  envelope?: ("jsonrpc" | "id")[];
};

/** The validator of whole JSON-RPC messages from one role. It chooses an entry by `method`. */
export function createMessageValidator<Message>(
  entries: Record<string, Entry<Message>>,
): Validator<Message> {
  const validate = (value: unknown): Validation<Message> => {
    if (!isFields(value))
      return { issues: [{ message: "must be an object", path: [] }] };
    const { method } = value;
    const entry = typeof method === "string" && getOwn(entries, method);
    const issues = entry
      ? findIssues(value, entry)
      : [describeUnknownMethod(entries)];
    return issues ? { issues } : { value: value as Message };
  };
  return { "~standard": { version: 1, vendor: "mcp-extgen", validate } };
}

/** Whether a value is one message, with or without an envelope that its schema leaves out. */
export function fitsMessage(value: unknown, entry: Entry<unknown>): boolean {
  return isFields(value) && !findIssues(value, entry);
}

/** If a schema does not declare `jsonrpc`, that field is removed before the check. So is `id`, unless the schema declares it. */
function findIssues(
  message: Fields,
  { schema, envelope = [] }: Entry<unknown>,
): readonly Issue[] | undefined {
  const hidden = envelope.includes("id") ? ["jsonrpc"] : ["jsonrpc", "id"];
  const seen = envelope.includes("jsonrpc")
    ? message
    : Object.fromEntries(
        Object.entries(message).filter(([key]) => !hidden.includes(key)),
      );
  return schema["~standard"].validate(seen).issues;
}

function describeUnknownMethod(entries: object): Issue {
  const known = Object.keys(entries).map((method) => JSON.stringify(method));
  return { message: `must be one of ${known.join(", ")}`, path: ["method"] };
}
