import { CORE_KINDS } from "../../core.js";
import { getFields, type Fields } from "../../extension.js";

// The SDK holds what a tool, prompt or resource returns to the shape of a complete result.
// So a result of another kind travels inside an empty one, and the middleware takes it out.

/** The SDK's check of a tool's result drops symbols, so this key is text. */
const CARRIED = "mcp-extgen/result";

/** A result of an extension's kind, in a form that any callback of the SDK may return. */
export type CallbackResult = {
  resultType: string;
  content: [];
  contents: [];
  messages: [];
};

export function carry(result: { resultType: string }): CallbackResult {
  const carrier: CallbackResult = {
    // The SDK would refuse an `input_required` for the kinds of request in it.
    resultType:
      result.resultType === "input_required" ? CARRIED : result.resultType,
    content: [],
    contents: [],
    messages: [],
  };
  return Object.assign(carrier, { [CARRIED]: result });
}

/** The result that `carry` put inside this one, if it did. */
export function unpackCarried(result: Fields): Fields | undefined {
  return CORE_KINDS.includes(result["resultType"] ?? "complete")
    ? undefined
    : getFields(result, CARRIED);
}

/** A result without the empty `content` that the SDK gives to every tool's. */
export function removePadding(result: Fields): Fields {
  const { content, ...rest } = result;
  return Array.isArray(content) && content.length === 0 ? rest : result;
}
