// This folder holds all that relies on more than the official SDK documents. Each file says which
// gap it fills, and test/runtime/sdk-patches.test.ts has a test that fails once that gap is closed.

/** The error for an SDK that no longer works as a patch assumes. */
export function createSdkError(difference: string): Error {
  return new Error(
    `The installed MCP SDK ${difference}. Install version 2.6 of the SDK, or generate this code again with a newer mcp-extgen.`,
  );
}

/** Throws unless the SDK still has a private part that a patch builds on. */
export function assertPrivatePart(
  owner: object,
  ownerName: string,
  part: string,
): void {
  if (!(part in owner)) throw createSdkError(`has no ${ownerName}.${part}`);
}
