import {
  chmodSync,
  existsSync,
  lstatSync,
  readdirSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import {
  Client,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { McpServer } from "@modelcontextprotocol/server";
import * as prettier from "prettier";
import { expect, onTestFinished, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { card, shop } from "../generate/sample.js";
import { compile } from "../support/compile.js";
import { readFiles, scratch, writeFiles } from "../support/folders.js";
import { runCli } from "../support/processes.js";

const FILE = "src/handlers/shop.ts";
const project = (more, files) =>
  scratch({
    ...shop(),
    "mcp-extgen.config.json": {
      inputs: ["shop"],
      out: "out",
      handlers: "src/handlers",
      format: false,
      ...more,
    },
    ...files,
  });

async function connect(cwd) {
  const { shopPlugin, createFetchHandler, serveHttp } = await import(
    join(cwd, "out/shop/server.ts")
  );
  const { shopClient } = await import(join(cwd, "out/shop/client.ts"));
  const { shopHandlers: handlers } = await import(join(cwd, FILE));
  const info = { name: "shop", version: "1.0.0" };
  const plugins = [shopPlugin({ handlers })];
  const server = await serveHttp(
    createFetchHandler(() => new McpServer(info), { plugins }),
  );
  const client = new Client(info, { versionNegotiation: { mode: "auto" } });
  onTestFinished(() => client.close().then(server.close));
  await client.connect(new StreamableHTTPClientTransport(server.url));
  return shopClient(client);
}

test("a filled handler outlives a new method, whose stub is in the user's style and fails by name", async () => {
  const style = { useTabs: true, singleQuote: true, semi: false };
  const cwd = project({ format: true }, { ".prettierrc": style });
  await generate({ cwd });
  const stubbed = readFiles(cwd)[FILE];
  const filled = stubbed
    .replace(/throw .*/, "return {}")
    .replace(/import { notImplemented.*\n/, "");
  writeFiles(cwd, { [FILE]: filled, ...shop(["buy", "sell"]) });

  const { stubs } = await generate({ cwd });
  expect(stubs).toEqual([{ path: FILE, methods: ["com.example/shop.sell"] }]);
  const text = readFiles(cwd)[FILE];
  expect(await prettier.format(text, { ...style, parser: "typescript" })).toBe(
    text,
  );
  expect(await compile(cwd)).toBe("");
  const client = await connect(cwd);
  expect(await client.buy()).toMatchObject({ resultType: "complete" });
  await expect(client.sell()).rejects.toThrow(
    /com.example\/shop.sell.* not implemented/,
  );
});

test("--check reports a missing stub, and an orphan is only a warning", async () => {
  const cwd = project();
  await generate({ cwd });
  writeFiles(cwd, { [FILE]: "export const shopHandlers = { rent() {} };" });
  const before = readFiles(cwd);
  expect(await runCli(["generate", "--check"], { cwd })).toEqual({
    status: 1,
    stdout: expect.stringMatching(
      /^no stub +src\/handlers\/shop.ts: com.example\/shop.buy\n/,
    ),
    stderr: expect.stringMatching(
      /^src\/handlers\/shop.ts:1:31: warning: .*orphan/,
    ),
  });
  expect(readFiles(cwd)).toEqual(before);
});

test("a document and an extension whose kit has the handlers get no file", async () => {
  const cwd = project({ inputs: ["shop", "tasks", "card.json"] }, card);
  await generate({ cwd });
  expect(readdirSync(join(cwd, "src/handlers"))).toEqual(["shop.ts"]);
});

test.each([
  [{}, "shop", ["shop.ts"]],
  [{ handlers: true }, "shop", undefined],
  [{ extras: { all: { handlers: true } } }, "shop", ["shop.ts"]],
  [{ extras: { all: { handlers: true } } }, "shop:all", undefined],
])(
  "the manifest alone says whether a kit has the handlers: %j as %s",
  async (keys, input, expected) => {
    const manifest = "shop/extension.json";
    const kit = { files: ["./kit.ts"], ...keys };
    const cwd = project(
      { inputs: [input] },
      {
        [manifest]: { ...shop()[manifest], kit },
        "shop/kit.ts": "// Pass this to shopPlugin.\nexport const store = {};",
      },
    );
    await generate({ cwd });
    const folder = join(cwd, "src/handlers");
    expect(existsSync(folder) ? readdirSync(folder) : undefined).toEqual(
      expected,
    );
  },
);

test("an edit keeps the file's mode and the link to it", async () => {
  const cwd = project(
    { handlers: "." },
    { "real.ts": "const shopHandlers = {};" },
  );
  symlinkSync("real.ts", join(cwd, "shop.ts"));
  chmodSync(join(cwd, "real.ts"), 0o600);
  await generate({ cwd });
  expect(readFiles(cwd)["real.ts"]).toContain("buy()");
  expect(lstatSync(join(cwd, "shop.ts")).isSymbolicLink()).toBe(true);
  expect(statSync(join(cwd, "real.ts")).mode & 0o777).toBe(0o600);
});

test.each([
  ["does not parse", "const shopHandlers = {"],
  ["not UTF-8", Buffer.from("const shopHandlers = {}; // é", "latin1")],
])("nothing is written when the error is: %s", async (message, content) => {
  const cwd = project({}, { [FILE]: content });
  const before = readFiles(cwd);
  await expect(generate({ cwd })).rejects.toThrow(message);
  expect(readFiles(cwd)).toEqual(before);
});
