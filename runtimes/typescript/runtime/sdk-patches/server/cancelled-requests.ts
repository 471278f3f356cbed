import type {
  RequestId,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";

// The SDK sends no response to a cancelled request. Its transport for sessions waits for one all
// the same, so it would keep the request's stream open, and its record, until the session ends.

/** Ends the stream of a cancelled request, and forgets it. */
export function forgetRequest(
  transport: WebStandardStreamableHTTPServerTransport,
  id: RequestId,
): void {
  transport.closeSSEStream(id);
  (
    transport as object as { _requestToStreamMapping: Map<RequestId, string> }
  )._requestToStreamMapping.delete(id);
}
