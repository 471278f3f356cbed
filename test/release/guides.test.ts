import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { servePreview } from "../../examples/dashboard/preview/serve.js";
import { describeBrowser } from "../support/browser.js";
import { run } from "../support/processes.js";
import { listCodeBlocks } from "../support/docs.js";
import { installPacked, createOutsideFolder } from "../support/packed.js";
import { describePython, findPythonTool } from "../support/python.js";
import { follow } from "./follow.js";

const timeout = 600_000;
const read = (...path: string[]) => readFileSync(join(...path), "utf8");

let installed: string;
beforeAll(async () => {
  installed = await installPacked();
}, timeout);

/** A folder that holds nothing but the packed package, installed. */
function newFolder() {
  const folder = createOutsideFolder();
  cpSync(installed, folder, { recursive: true, verbatimSymlinks: true });
  return folder;
}

describe("a new user follows the guide", { timeout }, () => {
  test("from an idea to a package of bindings", async () => {
    const home = newFolder();
    await follow("design.md", home);
    expect(read(home, "sdk/dist/words/server.js")).toContain("wordsPlugin");
    expect(read(home, "sdk/dist/words/client.js")).toContain("wordsClient");
    expect(read(home, "sdk/README.md")).toContain("com.example/words.count");
  });

  test("from nothing to a built server", async () => {
    const home = newFolder();
    const project = join(home, "server");
    const printed = await follow(
      "tutorial.md",
      home,
      async (script, stopServers) => {
        if (script.startsWith("npm run dev")) {
          // The project must need neither the generator nor the extension that it came from.
          for (const origin of ["node_modules", "hello"])
            rmSync(join(home, origin), { recursive: true });
        }
        // A reader is slower than the loop, and this test has to wait for it.
        if (script.startsWith("npx tsx src/greet.ts")) {
          const greet = () =>
            run("npx", ["tsx", "src/greet.ts"], { cwd: project });
          await expect.poll(greet, { timeout }).toMatchObject({ status: 0 });
        }
        if (script.startsWith("npm run typecheck"))
          await expect
            .poll(() => read(project, "src/handlers/hello.ts"), { timeout })
            .toContain("count");
        if (script.startsWith("npm run build")) {
          await stopServers();
          await callOverStdio(project);
        }
      },
    );
    expect(printed).toMatch(/pass 7\n. fail 0\n.*todo 1\n/s);
    const [, called] = /^Hello, world!\n(.*?)> typecheck/ms.exec(printed);
    expect(called).toMatch(
      /slow_echo .*"Hello".*clock .*skills .*greeting.*cards .*com.example\/server/s,
    );
    expect(called).not.toContain("failed");

    const handlers = read(project, "src/handlers/hello.ts");
    expect(handlers).toContain(
      "  greet: ({ name }) => ({ greeting: `Hello, ${name}!` }),\n",
    );
    expect(handlers).toContain(
      'throw notImplemented("com.example/hello.count")',
    );
  });

  describeBrowser("to Apps", (newPage) => {
    test("from a plain page to one in React that is bundled ahead", async () => {
      const home = newFolder();
      const page = await newPage();
      let server: string;
      /** Shows the page of the server that is running, and rolls again. */
      async function play(label: RegExp) {
        const { url, close } = await servePreview({
          fetch: async (request) =>
            fetch(server, {
              method: request.method,
              headers: [...request.headers].filter(([name]) =>
                /^(accept|content-type|mcp-.*)$/.test(name),
              ),
              body: (await request.text()) || undefined,
            }),
        });
        onTestFinished(close);
        await page.goto(url.origin);
        const button = page
          .frameLocator("iframe")
          .frameLocator("iframe")
          .getByRole("button", { name: label });
        expect(
          await button.evaluate((shown) => getComputedStyle(shown).fontSize),
        ).toBe("32px");
        const [answer] = await Promise.all([
          page.waitForResponse((response) =>
            /"sides":20/.test(response.request().postData()),
          ),
          button.click(),
        ]);
        const [, value] = /You rolled (\d+)/.exec(await answer.text());
        await expect
          .poll(() => button.innerText(), { timeout })
          .toMatch(new RegExp(` ${value}$`));
      }
      const printed = await follow("ui.md", home, async (code, stopServers) => {
        server ??= /http:\S+\/mcp/.exec(code)?.[0];
        if (code.startsWith("npx tsx server.ts")) await stopServers();
        if (code.startsWith("npm install react")) await play(/^Rolled \d+$/);
        if (code.startsWith("// build-page.ts")) await play(/^Got \d+$/);
      });
      expect(printed).toMatch(/^Rolled \S*\d/m);
      expect(read(home, "page.json")).toContain("Got ");
      expect(read(home, "page.json")).not.toContain("You rolled");
    });
  });

  describePython("in Python", () => {
    test("from pydantic models to a tested server", async () => {
      vi.stubEnv("PATH", `${findPythonTool("")}:${process.env.PATH}`);
      onTestFinished(() => void vi.unstubAllEnvs());
      const home = newFolder();
      const printed = await follow("python.md", home);
      const { Withdrawal } = JSON.parse(read(home, "bank/schema.json")).$defs;
      expect(Withdrawal.properties.tags.default).toEqual([]);
      expect(printed.match(/3 passed/g)).toHaveLength(2);
      expect(read(home, "handlers/bank.py")).toMatch(
        /return types.Balance\(cents=left\)\n\n {4}async def total\(.*raise NotImplementedError\n$/s,
      );
    });
  });

  test("from an SDK's differences to bindings for the next revision", async () => {
    const home = newFolder();
    await follow("sdk.md", home);
    expect(read(home, "bindings/core/validators.py")).toContain("512");
    expect(JSON.parse(read(home, "vectors/core.json")).version).toBe(1);
  });
});

/** Starts a scaffolded server as its README tells an MCP client to, and calls a tool. */
async function callOverStdio(project: string) {
  const [snippet] = listCodeBlocks(read(project, "README.md"), "json");
  const { mcpServers } = JSON.parse(
    snippet.replace("/path/to/server", project),
  );
  const client = new Client(
    { name: "test", version: "1" },
    { versionNegotiation: { mode: "auto" } },
  );
  onTestFinished(() => client.close());
  await client.connect(new StdioClientTransport(mcpServers.server));
  const { content } = await client.callTool({
    name: "slow_echo",
    arguments: { text: "stdio", seconds: 0 },
  });
  expect(content[0].text).toBe("stdio");
}
