// Writes the fixtures with a built checkout of a release: tsx test/compatibility/record.ts CHECKOUT
// Users hold data like this, so the files of a release never change.
import { spawnSync } from "node:child_process";
import {
  cpSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import {
  listFileKeys,
  listFlags,
  importFrom,
  listJsonCommands,
  listLibraryExports,
  listModelKeys,
  listOutputExports,
} from "./offered.js";

const checkout = resolve(process.argv[2]);
const fixtures = join(import.meta.dirname, "fixtures");
const temporary = mkdtempSync(join(tmpdir(), "mcp-extgen-"));
const cli = (args) =>
  spawnSync(process.execPath, [join(checkout, "dist/cli/main.js"), ...args], {
    cwd: fixtures,
    encoding: "utf8",
  }).stdout;

const manual = spawnSync(
  "git",
  ["grep", "-h", "", "README.md", "docs", ":!docs/architecture.md"],
  { cwd: checkout, encoding: "utf8" },
).stdout;
const codeInManual = manual.match(/```.*?```|`[^`\n]+`/gs).join(" ");
const shownNames = new Set(codeInManual.match(/[\w$]+/g));

/** A file of the runtime or of a kit is promised only if the manual names it. */
function isPromised(heading) {
  // The manual imports the runtime only on the SDK, and types and validators are the same on both hosts.
  if (/^h3-mcp (runtime\/|.*\/(types|validators)\.ts$)/.test(heading))
    return false;
  const inner = /(runtime|kit)\/.*\./.exec(heading)?.[0];
  return (
    !inner ||
    [`${inner}js`, `${inner}ts`].some((name) => manual.includes(name)) ||
    /kit\/(server|client)\.ts$/.test(heading)
  );
}

const exported = {
  ...listLibraryExports(checkout),
  ...(await listOutputExports(checkout, "sdk", join(temporary, "sdk"))),
  ...(await listOutputExports(checkout, "h3-mcp", join(temporary, "h3-mcp"))),
};
const promised = Object.entries(exported)
  .filter(([heading]) => isPromised(heading))
  .map(([heading, names]) => [
    heading,
    names.filter((name) => shownNames.has(name.replace("type:", ""))),
  ])
  .filter(([, names]) => names.length > 0);
const offer = {
  ...(await listFlags(checkout)),
  ...listFileKeys(checkout),
  ...(await listModelKeys(checkout)),
  ...Object.fromEntries(promised),
};
const lines = Object.entries(offer).map(
  ([heading, names]) => `${JSON.stringify(heading)}: ${JSON.stringify(names)}`,
);
writeFileSync(join(fixtures, "offer.json"), `{\n${lines.join(",\n")}\n}\n`);

const server = ["--import", "tsx", join(checkout, "test/probe/notes-stdio.ts")];
for (const [name, args] of Object.entries(listJsonCommands(checkout, server))) {
  writeFileSync(join(fixtures, `${name}.json`), cli(args));
}

for (const command of ["generate", "vectors"]) {
  cli([command, "./old", "--out", join(temporary, command)]);
  const list = readFileSync(join(temporary, command, ".mcp-extgen-files"));
  writeFileSync(join(fixtures, `${command}.mcp-extgen-files`), list);
}
cpSync(join(temporary, "vectors/old.json"), join(fixtures, "vectors.json"));

const from = (path) => importFrom(checkout, path);
const { savedTaskFiles } = await from("kits/tasks/saved-files.ts");
await savedTaskFiles(join(fixtures, "saved-tasks")).save({
  taskId: "00000000-0000-4000-8000-000000000001",
  tool: "build",
  key: "nightly",
});

const { approvalFiles } = await from("kits/skills/approval-files.ts");
const { withSkills } = await from("kits/skills/client.ts");
const { skillsFolder } = await from("kits/skills/server.ts");
const { createFetchHandler, serveHttp } = await from(
  "generated/skills/server.ts",
);
const sdk = (name) =>
  from(`node_modules/@modelcontextprotocol/${name}/dist/index.mjs`);
const { McpServer } = await sdk("server");
const { Client, StreamableHTTPClientTransport } = await sdk("client");
const info = { name: "docs", version: "1" };
const { url, close } = await serveHttp(
  createFetchHandler(() => new McpServer(info), {
    plugins: [skillsFolder(join(fixtures, "skills"))],
  }),
);
const client = new Client(info, { versionNegotiation: { mode: "auto" } });
await client.connect(new StreamableHTTPClientTransport(url));
const approvals = approvalFiles(join(fixtures, "approvals"));
const [skill] = await withSkills(client, { server: "docs", approvals }).list();
await skill.approve(() => true);
await client.close();
await close();

rmSync(temporary, { recursive: true });
