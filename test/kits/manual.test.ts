import { expect, onTestFinished, test } from "vitest";
import {
  listening,
  startAuthorizationServer,
} from "../authorization/authorization-server.js";
import { compile } from "../support/compile.js";
import { extractFiles, listCodeBlocks, readDoc } from "../support/docs.js";
import { scratch } from "../support/folders.js";
import { run, runCli, typescriptArgs } from "../support/processes.js";

/** Follows the part of a page before its first section, and gives what the client printed beside what the page says that it prints. */
async function followExample(page: string, env = {}) {
  const free = await listening();
  await free.close();
  const [opening] = page.replace(/\b3000\b/g, `${free.port}`).split(/^## /m);
  const cwd = scratch({
    ...extractFiles(opening),
    "both.js": `await import("./server.ts"); await import("./client.ts"); process.exit();`,
  });
  const [command] = listCodeBlocks(opening, "sh");
  const args = command.trim().split(" ").slice(2);
  expect(await runCli([...args, "--no-format"], { cwd })).toMatchObject({
    status: 0,
    stderr: "",
  });
  expect(await compile(cwd)).toBe("");
  const [stdout] = listCodeBlocks(opening, "text");
  return {
    actual: await run(process.execPath, typescriptArgs("both.js"), {
      cwd,
      env,
    }),
    expected: { status: 0, stdout, stderr: "" },
  };
}

test.each(["skills.md", "events.md", "server-card.md"])(
  "the example in %s compiles, and prints what the page says",
  async (page) => {
    const { actual, expected } = await followExample(readDoc(page));
    expect(actual).toEqual(expected);
  },
);

test("the example in authorization.md gets a token and is let in", async () => {
  const { issuer, close } = await startAuthorizationServer();
  onTestFinished(close);
  const page = readDoc("authorization.md").replaceAll(
    "https://auth.example.com",
    issuer,
  );
  const { actual, expected } = await followExample(page, {
    CLIENT_SECRET: "alice-secret",
  });
  expect(actual).toEqual(expected);
});
