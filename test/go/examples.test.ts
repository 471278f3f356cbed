import { cpSync } from "node:fs";
import { join } from "node:path";
import { McpServer } from "@modelcontextprotocol/server";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { notesInMemory } from "../../examples/notes/server.js";
import { generate } from "../../generator/commands/generate.js";
import { probe } from "../../generator/commands/probe.js";
import { verify } from "../../generator/commands/verify.js";
import {
  createFetchHandler,
  serveHttp,
} from "../../runtimes/typescript/runtime/sdk/server.js";
import { listChecks, listPassed } from "../probe/outcomes.js";
import { repository, scratch } from "../support/folders.js";
import {
  addGoModule,
  checkGo,
  describeGo,
  describeStaticcheck,
  runGo,
} from "../support/go.js";
import { run } from "../support/processes.js";
import { startServerProcess } from "../support/servers.js";

const inputs = [join(repository, "schemas/notes")];
const cwd = scratch();
const findProgram = (name) => join(cwd, "bin", name);

describeGo("the examples in Go", () => {
  beforeAll(async () => {
    const copy = (from, to) =>
      cpSync(join(repository, "examples", from), to, { recursive: true });
    copy("notes/go", cwd);
    copy("adapters/go-sdk", join(cwd, "adapter"));
    copy("../bench/go/byhand", join(cwd, "byhand"));
    addGoModule(cwd);
    await generate({ cwd, inputs, out: "generated", language: "go" });
    await runGo(["build", "-o", "bin/", "./..."], cwd);
  });

  describeStaticcheck("with their linters", () => {
    test("pass gofmt, go vet and staticcheck", async () => {
      expect(await checkGo(cwd)).toBe("");
    });
  });

  const servers = {
    async Go() {
      const server = await startServerProcess([findProgram("server"), "0"]);
      onTestFinished(() => server.stop());
      return server.url;
    },
    async TypeScript() {
      const create = () => new McpServer({ name: "notes", version: "1.0.0" });
      const plugins = [notesInMemory()];
      const server = await serveHttp(createFetchHandler(create, { plugins }));
      onTestFinished(() => server.close());
      return server.url.href;
    },
  };

  test.each(Object.keys(servers))("the client calls %s", async (name) => {
    expect(await run(findProgram("client"), [await servers[name]()])).toEqual({
      status: 0,
      stdout:
        "groceries: Oats, lemons, tea\nnovel: ask again later\nnovel has changed\n",
      stderr: "",
    });
  });

  test("the server passes the probe", async () => {
    const report = await probe({ inputs, url: await servers.Go() });
    expect(listChecks("failed", report)).toEqual([]);
    expect(listPassed(report)).toContain("com.example/notes.get result-shape");
  });

  test("the adapter shows what the SDK's own types get wrong", async () => {
    const command = [findProgram("adapter")];
    const { findings } = await verify({ cwd, command });
    const found = findings.map(({ kind }) => kind);
    expect(found).toContain("changes-value");
    expect(found).toContain("accepts-invalid");
  });
});
