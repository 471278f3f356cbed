// `npm run dev` and `npm run inspect` of a scaffolded project, with the real Inspector.
// `UPDATE_SCREENSHOT=1` rewrites the picture in the tutorial.
import { execFileSync, spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { newExtension, scaffold } from "../../generator/index.js";
import { describeBrowser } from "../support/browser.js";
import { repository, writeFiles } from "../support/folders.js";
import {
  createOutsideFolder,
  npmInstall,
  readOutput,
} from "../support/packed.js";
import { freePort } from "./follow.js";

const patience = { timeout: 120_000 };
const home = createOutsideFolder();
const project = join(home, "server");

beforeAll(async () => {
  await newExtension({ cwd: home, id: "com.example/hello" });
  await scaffold({ cwd: home, folder: "server", inputs: ["hello", "ui"] });
  await npmInstall(project);
});

/** Starts an npm script in a process group of its own, as a terminal does. */
function startScript(name, env) {
  const npm = spawn("npm", ["run", name], {
    cwd: project,
    env: { ...process.env, npm_config_prefer_offline: "true", ...env },
    stdio: ["ignore", "pipe", "pipe"],
    detached: true,
  });
  let unread = "";
  for (const stream of [npm.stdout, npm.stderr])
    stream.on("data", (chunk) => (unread += chunk));
  const listProcesses = () =>
    execFileSync("ps", ["-A", "-o", "pgid=", "-o", "stat=", "-o", "args="])
      .toString()
      .split("\n")
      .filter((line) => new RegExp(`^ *${npm.pid} +[^Z ]`).test(line));
  onTestFinished(() => {
    if (listProcesses().length > 0) process.kill(-npm.pid, "SIGKILL");
  });
  /** Waits for this in the output, and forgets the output so far. */
  async function waitFor(pattern) {
    await expect.poll(() => unread, patience).toMatch(pattern);
    const [found] = unread.match(pattern);
    unread = "";
    return found;
  }
  return { pid: npm.pid, listProcesses, waitFor };
}

function edit(path, before, after) {
  const text = readFileSync(join(project, path), "utf8");
  expect(text).toContain(before);
  writeFileSync(join(project, path), text.replace(before, after));
}

test("the loop reports each mistake, serves each cure, and ends with Ctrl+C", async () => {
  const env = { PORT: await freePort() };
  const dev = startScript("dev", env);
  await dev.waitFor(/Listening.*Wrote|Wrote.*Listening/s);

  edit("extensions/hello/schema.json", '"$defs"', '"$defs" ?');
  await dev.waitFor(/schema\.json:\d+:\d+: error/);
  edit("extensions/hello/schema.json", '"$defs" ?', '"$defs"');
  await dev.waitFor(/Wrote/);

  const handlers = (value) => ({
    "src/handlers/hello.ts": `export const helloHandlers = { greet: () => ({ greeting: ${value} }) };`,
  });
  writeFiles(project, handlers("?"));
  await dev.waitFor(/hello\.ts:1:\d+: ERROR/);
  writeFiles(project, handlers('"Hi"'));
  await dev.waitFor(/Listening/);

  edit("src/clock.ts", "import type { appTools }", "import { appTools }");
  await dev.waitFor(/ui\.ts:1:\d+: .*import type/);
  edit("src/clock.ts", "import { appTools }", "import type { appTools }");
  await dev.waitFor(/Listening/);

  const call = () =>
    readOutput("npm", ["run", "client"], { cwd: project, env });
  expect(await call()).toContain('"greeting":"Hi"');
  edit(
    "extensions/hello/schema.json",
    '"greeting": {',
    '"greeting": { "minLength": 3,',
  );
  await dev.waitFor(/Wrote.*Listening/s);
  expect(await call()).toMatch(/hello\.greet failed/);

  process.kill(-dev.pid, "SIGINT");
  await expect.poll(dev.listProcesses, patience).toEqual([]);
});

describeBrowser("in the Inspector", (newPage) => {
  test("an App is seen, called and changed, and the loop ends with npm", async () => {
    const PORT = await freePort();
    const dev = startScript("dev", { PORT });
    const inspect = startScript("inspect", {
      PORT,
      CLIENT_PORT: await freePort(),
      MCP_SANDBOX_PORT: "0",
      MCP_APP_ORIGIN_PORT: "0",
      MCP_AUTO_OPEN_ENABLED: "false",
      MCP_STORAGE_DIR: join(home, "inspector"),
      MCP_INSPECTOR_SECRET_STORE: "memory",
      // This is the server's setting, and must not move the Inspector.
      HOST: "127.0.0.2",
    });
    await dev.waitFor(/Listening/);
    const page = await newPage();
    await page.goto(await inspect.waitFor(/http:\/\/127\.0\.0\.1:\d+\?\S+/));
    await page.getByRole("switch", { name: "Connect" }).click({ force: true });
    await page.getByText("Apps", { exact: true }).click();
    await page.getByRole("button", { name: "clock" }).click();
    await page.getByRole("textbox", { name: "timeZone" }).fill("Asia/Tokyo");
    await page.getByRole("button", { name: "Open App" }).click();

    const view = page.frameLocator("iframe").frameLocator("iframe");
    const time = view.getByText("in Asia/Tokyo");
    await time.evaluate((shown) => shown.replaceChildren());
    await view.getByRole("button").click();
    await time.waitFor();
    if (process.env.UPDATE_SCREENSHOT)
      await page.screenshot({ path: join(repository, "docs/inspector.png") });

    async function reopen() {
      await dev.waitFor(/Listening/);
      await page.getByRole("button", { name: "Back to Input" }).click();
      await page.getByRole("button", { name: "Open App" }).click();
      await time.waitFor();
    }
    edit("src/clock.css", "2rem", "21px");
    await reopen();
    expect(
      await time.evaluate((shown) => getComputedStyle(shown).fontSize),
    ).toBe("21px");

    writeFiles(project, {
      "src/dot.svg":
        '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>',
    });
    edit(
      "src/clock.ts",
      "await app",
      'import src from "./dot.svg";\ndocument.body.append(Object.assign(new Image(), { src }));\nawait app',
    );
    await reopen();
    expect(
      await view
        .locator("img")
        .evaluate((image) => image.decode().then(() => image.naturalWidth)),
    ).toBe(7);

    // An editor's stop button signals npm alone.
    process.kill(dev.pid, "SIGTERM");
    process.kill(-inspect.pid, "SIGINT");
    for (const { listProcesses } of [dev, inspect])
      await expect.poll(listProcesses, patience).toEqual([]);
  });
});
