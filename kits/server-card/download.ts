import { raceWithSignal } from "#runtime/waiting.js";
import { checkLink, type AddressOptions } from "./addresses.js";

const MAX_BYTES = 1024 * 1024;
const MAX_REDIRECTS = 3;
const REDIRECTS = [301, 302, 303, 307, 308];

export type DownloadOptions = AddressOptions & {
  fetch: typeof fetch;
  signal: AbortSignal;
};

type Download = {
  value: unknown;
  /** Where the document was, after any redirects. */
  url: URL;
  /** Whether any redirect led to another origin, even if a later one led back. */
  leftOrigin: boolean;
};

/** Reads the JSON document that `from` links to, checking each redirect as a link of its own. */
export async function download(
  link: URL,
  from: URL,
  mediaType: string,
  options: DownloadOptions,
): Promise<Download> {
  const { fetch, signal } = options;
  let url = link;
  let leftOrigin = false;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    // A name lookup takes no signal. Each waits on its own copy, since Node warns of a signal with many listeners.
    await raceWithSignal(
      checkLink(url, from, options),
      AbortSignal.any([signal]),
    );
    const response = await fetch(url, {
      headers: { accept: mediaType },
      redirect: "manual",
      credentials: "omit",
      signal,
    }).catch((cause: unknown) => {
      signal.throwIfAborted();
      throw new Error(`${url.href} cannot be reached.`, { cause });
    });
    // The caller's `fetch` may follow redirects itself, to any origin.
    leftOrigin ||= url.origin !== link.origin || response.redirected;
    if (response.ok)
      return { value: await readJson(response, url, signal), url, leftOrigin };

    await response.body?.cancel();
    const location = response.headers.get("location");
    if (location === null || !REDIRECTS.includes(response.status)) {
      throw new Error(`${url.href} answered with HTTP ${response.status}.`);
    }
    [from, url] = [url, new URL(location, url)];
  }
  throw new Error(`${link.href} redirects more than ${MAX_REDIRECTS} times.`);
}

async function readJson(
  response: Response,
  url: URL,
  signal: AbortSignal,
): Promise<unknown> {
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      size += chunk.byteLength;
      if (size > MAX_BYTES)
        throw new Error(`${url.href} is larger than ${MAX_BYTES} bytes.`);
      controller.enqueue(chunk);
    },
  });
  const text = await new Response(
    response.body?.pipeThrough(limit, { signal }),
  ).text();
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new Error(`${url.href} is not JSON.`, { cause });
  }
}
