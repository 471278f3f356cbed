import { readdirSync } from "node:fs";
import { Readable } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { readFiles, writeFiles } from "../support/folders.js";
import { loadFrom, loadManifest } from "./loading.js";
import { sha256, startOrigin } from "./origin.js";

const TEXT = '{\n  "title": "Pinned"\n}\n';
const HASH = sha256(TEXT);
const COPY = `pinned-${HASH.slice(0, 12)}.json`;
const pinned = (source, hash = HASH, files = {}) =>
  loadManifest({ schema: { source, sha256: hash } }, files);

test("a URL is downloaded once, into a file beside the manifest", async () => {
  const origin = await startOrigin(TEXT);
  const first = await pinned(origin.url);
  const second = await loadFrom(first.cwd, ["."]);
  expect([first.document.value, second.document.value]).toEqual([
    { title: "Pinned" },
    { title: "Pinned" },
  ]);
  expect(readFiles(first.cwd)[COPY]).toBe(TEXT);
  expect(origin.requests).toBe(1);
});

test("a URL that ends in .yaml is read as YAML", async () => {
  const { url } = await startOrigin("title: Pinned");
  const { document } = await pinned(
    url.replace("json", "yaml?raw=1"),
    sha256("title: Pinned"),
  );
  expect(document.value).toEqual({ title: "Pinned" });
});

test.each([
  ["a plain URL", (url) => url, "needs its sha256"],
  ["a pin with no hash", (source) => ({ source }), "needs its sha256"],
  ["an empty hash", (source) => ({ source, sha256: "" }), "to fill it in"],
])("%s is refused without a request", async (_, schema, cause) => {
  const origin = await startOrigin(TEXT);
  const { said } = await loadManifest({ schema: schema(origin.url) });
  expect(said).toEqual([expect.stringContaining(cause)]);
  expect(origin.requests).toBe(0);
});

test.each([
  ["other content", "{}", `has changed: its sha256 is ${sha256("{}")}`],
  [
    "an error status",
    (response) => response.writeHead(404).end(TEXT),
    "the server answered 404",
  ],
  [
    "a dropped connection",
    (response) => response.write("{", () => response.destroy()),
    "Cannot download",
  ],
  [
    "an endless body",
    (response) =>
      new Readable({
        read() {
          this.push(Buffer.alloc(1 << 20));
        },
      }).pipe(response),
    "larger than 32 MiB",
  ],
])(
  "a download with %s stops the run and leaves no file",
  async (_, answer, cause) => {
    const { said, cwd } = await pinned((await startOrigin(answer)).url);
    expect(said).toEqual([expect.stringContaining(cause)]);
    expect(readdirSync(cwd).sort()).toEqual(["extension.json", "schema.json"]);
  },
);

test("a download that stalls is given up", async () => {
  const timeout = vi
    .spyOn(AbortSignal, "timeout")
    .mockReturnValue(AbortSignal.timeout(300));
  onTestFinished(() => timeout.mockRestore());
  const { url } = await startOrigin((response) => response.write("{"));
  expect((await pinned(url)).said).toEqual([
    expect.stringContaining("it took more than 30 seconds"),
  ]);
  expect(timeout).toHaveBeenLastCalledWith(30_000);
});

test("an edited copy stops the run, and is not downloaded over", async () => {
  const origin = await startOrigin(TEXT);
  const { cwd } = await pinned(origin.url);
  writeFiles(cwd, { [COPY]: "{}" });
  expect((await loadFrom(cwd, ["."])).said).toEqual([
    expect.stringContaining(`${COPY} has changed`),
  ]);
  expect(origin.requests).toBe(1);
});

test.each([
  ["as it was", TEXT, HASH],
  ["checked out with CRLF", TEXT.replaceAll("\n", "\r\n"), HASH],
  ["with a hash in capitals", TEXT, HASH.toUpperCase()],
])("a local file %s matches its pin", async (_, text, hash) => {
  expect(
    (await pinned("s.json", hash, { "s.json": text })).document.value,
  ).toEqual({ title: "Pinned" });
});

test("a changed local file stops the run at the hash", async () => {
  const { said } = await pinned("s.json", HASH, { "s.json": `${TEXT} ` });
  expect(said).toEqual([
    expect.stringMatching(
      /^extension.json:1:56: error: s.json has changed.*mcp-extgen update/,
    ),
  ]);
});
