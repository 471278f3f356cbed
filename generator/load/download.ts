import type { Report } from "../diagnostics/report.js";
import type { Position } from "../model/position.js";
import { checkSize, LIMITS } from "./limits.js";
import { describeCause } from "./reader.js";

export function isUrl(source: string): boolean {
  return /^https?:\/\//i.test(source);
}

/** Downloads a file. Nothing else in the loader uses the network. Undefined if an error was reported. */
export async function download(
  url: string,
  at: Position,
  report: Report,
): Promise<Uint8Array | undefined> {
  const signal = AbortSignal.timeout(LIMITS.downloadSeconds * 1000);
  try {
    const response = await fetch(url, { signal });
    if (!response.ok) {
      await response.body?.cancel();
      throw new Error(`the server answered ${response.status}`);
    }
    const chunks: Uint8Array[] = [];
    let size = 0;
    const collect = (chunk: Uint8Array) => {
      checkSize((size += chunk.length));
      chunks.push(chunk);
    };
    await response.body?.pipeTo(new WritableStream({ write: collect }));
    return Buffer.concat(chunks);
  } catch (error) {
    const cause = signal.aborted
      ? `it took more than ${LIMITS.downloadSeconds} seconds`
      : describeCause((error as Error).cause ?? error);
    report.error(at, `Cannot download ${url}: ${cause}.`);
    return undefined;
  }
}
