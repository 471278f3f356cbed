import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { probe } from "../../generator/commands/probe.js";
import { repository, scratch } from "../support/folders.js";
import { startBareServer, makeError } from "./bare-server.js";
import { listPassed, listChecks } from "./outcomes.js";

const NOTES = "com.example/notes";
const GET = `${NOTES}.get`;

/** Probes the bare server with a manifest over the notes schema. */
async function probeWith(manifest, spoil, calls = []) {
  const schema = join(repository, "schemas/notes/schema.json");
  const settings = { server: "NotesSettings" };
  const folder = scratch({
    "extension.json": { id: NOTES, schema, settings, ...manifest },
  });
  const { url, requests } = await startBareServer(spoil);
  return { ...(await probe({ inputs: [folder], url, calls })), requests };
}

describe("_meta in a result", () => {
  const keys = { [NOTES]: "NotesToolMeta" };
  const meta = { result: keys, content: keys, resourceContents: keys };
  const places = {
    [GET]: [{ id: "a" }, (_meta) => ({ note: null, _meta })],
    "tools/call": [
      { name: "café" },
      (_meta) => ({ content: [{ type: "text", text: "", _meta }] }),
    ],
    "prompts/get": [
      { name: "a" },
      (_meta) => ({
        messages: [
          { role: "user", content: { type: "text", text: "", _meta } },
        ],
      }),
    ],
    "resources/read": [
      { uri: "a://b" },
      (_meta) => ({ contents: [{ uri: "a://b", text: "", _meta }] }),
    ],
  };
  const answer = (method, _meta) => {
    const [params, makeBody] = places[method];
    const hints = { resultType: "complete", ttlMs: 0, cacheScope: "private" };
    const spoil = (request, sound) =>
      request.method === method && (sound.result || method !== GET)
        ? { result: { ...hints, ...makeBody(_meta) } }
        : undefined;
    return probeWith({ meta }, spoil, [{ method, params }]);
  };

  test.each(Object.keys(places))(
    "is held to its definition in %s",
    async (method) => {
      const sound = await answer(method, { [NOTES]: { version: 1 } });
      expect(listChecks("failed", sound)).toEqual([]);
      expect(listPassed(sound)).toContain(`${NOTES} meta`);
      const spoilt = await answer(method, { [NOTES]: { version: "one" } });
      expect(listChecks("failed", spoilt)).toEqual([
        expect.stringContaining(
          `came in a result of ${method}. Not a valid NotesToolMeta`,
        ),
      ]);
    },
  );

  test("must have keys that the specification allows", async () => {
    const report = await answer(GET, { "no key!": 1, "com.other/fine": 1 });
    expect(listChecks("failed", report)).toEqual([
      expect.stringMatching(/^no key! meta: .* cannot be a key of _meta/),
    ]);
  });
});

describe("an Mcp-Name that contradicts the body", () => {
  const manifest = { methods: { [GET]: { nameHeader: "id" } } };

  test("fails a server that serves it", async () => {
    expect(listChecks("failed", await probeWith(manifest))).toEqual([
      `${GET} name-header: An Mcp-Name that contradicts "id" got a result, not -32020.`,
    ]);
  });

  test("passes one that refuses it with status 400", async () => {
    const report = await probeWith(
      manifest,
      ({ headers, params, id }, _, response) => {
        if (headers["mcp-name"] !== "other" || params.id === "other")
          return undefined;
        response.writeHead(400, { "Content-Type": "application/json" });
        response.end(
          JSON.stringify({ jsonrpc: "2.0", id, ...makeError(-32020) }),
        );
        return null;
      },
    );
    expect(listChecks("failed", report)).toEqual([]);
    expect(listPassed(report)).toContain(`${GET} name-header`);
  });
});

describe("a revision", () => {
  const advertise =
    (revision) =>
    ({ method }, { result }) =>
      method === "server/discover"
        ? {
            result: {
              ...result,
              capabilities: {
                extensions: { [NOTES]: { version: 1, revision } },
              },
            },
          }
        : undefined;

  test.each([
    [undefined, "2", 'revision "2", and the manifest has the first revision'],
    ["2", undefined, 'the first revision, and the manifest has revision "2"'],
    ["2", 2, 'revision 2, and the manifest has revision "2"'],
  ])(
    "%j fails a server that has %j, and nothing else is sent",
    async (revision, theirs, text) => {
      const report = await probeWith({ revision }, advertise(theirs));
      expect(listChecks("failed", report)).toEqual([
        expect.stringContaining(text),
      ]);
      expect(report.requests.map(({ method }) => method)).toEqual([
        "server/discover",
      ]);
    },
  );

  test("is declared, and a server that serves any other fails", async () => {
    const report = await probeWith({ revision: "2" }, advertise("2"));
    expect(report.requests[0].params._meta).toMatchObject({
      "io.modelcontextprotocol/clientCapabilities": {
        extensions: { [NOTES]: { revision: "2" } },
      },
    });
    expect(listChecks("failed", report)).toEqual([
      `${GET} revision: A client of another revision got a result, not -32021.`,
    ]);
  });
});
