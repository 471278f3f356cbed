/** What a web page of another origin may do. */
export type CorsRule = {
  /** One origin, or `*` for a document that anyone may read. */
  origin: string;
  methods: string;
  /** The request's headers that the page may send. Default: those that it asks for. */
  headers?: string;
  /** The response's headers that the page may read. */
  exposed: string;
};

/** A response with the headers that let the page read it. */
export function allowOrigin(given: Response, rule: CorsRule): Response {
  // The headers of a response may be read-only.
  const response = new Response(given.body, given);
  const { headers } = response;
  headers.set("access-control-allow-origin", rule.origin);
  headers.set("access-control-allow-methods", rule.methods);
  headers.set("access-control-expose-headers", rule.exposed);
  if (rule.headers) headers.set("access-control-allow-headers", rule.headers);
  if (rule.origin !== "*") headers.append("vary", "origin");
  return response;
}

/** The answer to a browser's preflight, if the request is one. */
export function answerPreflight(
  request: Request,
  rule: CorsRule,
): Response | undefined {
  if (request.method !== "OPTIONS") return undefined;
  const headers = {
    "access-control-allow-headers":
      request.headers.get("access-control-request-headers") ?? "",
    "access-control-max-age": "7200",
    vary: "access-control-request-headers",
  };
  return allowOrigin(new Response(null, { status: 204, headers }), rule);
}

/** Serves a document that a page of any origin may read, such as a Server Card. `document` is the answer to a GET. */
export function servePublicly(
  request: Request,
  document: Response,
  headers = "*",
): Response {
  const rule = { origin: "*", methods: "GET", headers, exposed: "ETag" };
  const { method } = request;
  if (method === "GET") return allowOrigin(document, rule);
  if (method === "HEAD") return allowOrigin(new Response(null, document), rule);
  const allow = "GET, HEAD, OPTIONS";
  return (
    answerPreflight(request, rule) ??
    allowOrigin(new Response(null, { status: 405, headers: { allow } }), rule)
  );
}
