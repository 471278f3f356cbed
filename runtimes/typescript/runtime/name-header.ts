export const NAME_HEADER = "mcp-name";

const PLAIN = /^[!-~](?:[\t -~]*[!-~])?$/;
const ENCODED = /^=\?base64\?.*\?=$/;

export function isHeaderValue(
  param: unknown,
): param is string | number | boolean {
  return ["string", "number", "boolean"].includes(typeof param);
}

/** A param as the value of `Mcp-Name`: in Base64 where a header cannot hold it as it is. */
export function encodeName(
  param: string | number | boolean,
  always = false,
): string {
  const text = String(param);
  if (!always && PLAIN.test(text) && !ENCODED.test(text)) return text;
  const bytes = Array.from(new TextEncoder().encode(text), (byte) =>
    String.fromCharCode(byte),
  );
  return `=?base64?${btoa(bytes.join(""))}?=`;
}
