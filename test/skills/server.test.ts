import { skillsClient } from "#generated/skills/client.js";
import { SkillsClient } from "@modelcontextprotocol/client/ext/skills";
import { createHash } from "node:crypto";
import {
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { z } from "zod";
import { skillsFolder } from "../../kits/skills/server.js";
import { scratch, writeFiles } from "../support/folders.js";
import { connect, manifest, served } from "./served.js";

const notFound = { code: -32602 };

describe("a folder of skills", () => {
  it("gives the SDK's own client the exact bytes of every kind of file", async () => {
    const files = {
      "SKILL.md": `\uFEFF${manifest("odd").replaceAll("\n", "\r\n")}`,
      "logo.png": new Uint8Array([0x89, 0x50, 0, 0xff, 0xfe]),
      "références/naïve #1 (50%) it's a+b,c@d&e=f;g:h$[i]?^|.md": "é\r\n\0",
      empty: "",
    };
    const { client } = await served(
      Object.fromEntries(
        Object.entries(files).map(([path, content]) => [
          `odd/${path}`,
          content,
        ]),
      ),
      { directoryRead: true },
    );
    const sdk = new SkillsClient(client);
    const [skill] = (await sdk.list()).skills;

    expect(client.getServerCapabilities()).toMatchObject({ resources: {} });
    expect(skill.resources).toHaveLength(4);
    for (const { uri, digest } of skill.resources) {
      const expected = Buffer.from(
        files[decodeURIComponent(uri.slice("skill://odd/".length))],
      );
      expect(Buffer.from((await sdk.read(skill, uri)).bytes)).toEqual(expected);
      expect(digest).toBe(
        `sha256:${createHash("sha256").update(expected).digest("hex")}`,
      );
    }
    const [listed] = (
      await sdk.readDirectory("skill://odd/r%C3%A9f%C3%A9rences")
    ).resources;
    expect(skill.resources.map(({ uri }) => uri)).toContain(listed.uri);
  });

  it("is the same with what macOS, Windows and editors leave in it, and through a link to it", async () => {
    const clean = { "a/SKILL.md": manifest("a") };
    const strays = [
      ".DS_Store",
      "a/._SKILL.md",
      "a/Thumbs.db",
      "a/Desktop.ini",
      "a/Icon\r",
      "a/SKILL.md~",
      "a/~$form.docx",
      "a/__pycache__/x.pyc",
      "__MACOSX/a/SKILL.md",
    ];
    const link = join(scratch(), "link");
    symlinkSync(
      scratch({
        ...clean,
        ...Object.fromEntries(strays.map((path) => [path, "x"])),
      }),
      link,
    );
    const list = ({ client }) => skillsClient(client).list({});
    expect(await list(await connect([skillsFolder(link)]))).toEqual(
      await list(await served(clean)),
    );
  });

  it("may be empty, and names no path to a client when it goes", async () => {
    const { client, folder, logged } = await served(
      {},
      { directoryRead: true },
    );
    const skills = skillsClient(client);
    expect((await skills.list({})).skills).toEqual([]);
    rmSync(folder, { recursive: true });
    const uri = "skill://a/SKILL.md";
    for (const call of [
      () => skills.list({}),
      () => skills.get({ uri }),
      () => skills.readDirectory({ uri }),
      () => client.readResource({ uri }),
      () => client.listResources(),
    ]) {
      const error = await call().catch((thrown) => thrown);
      expect(error.code).toBe(-32603);
      expect(error.message).not.toContain(folder);
    }
    expect(logged).toContainEqual(expect.stringContaining(folder));
  });

  it("finds a file by either Unicode form of its name", async () => {
    const { client } = await served({
      "a/SKILL.md": manifest("a"),
      "a/e\u0301.md": "found",
    });
    const { contents } = await client.readResource({
      uri: "skill://a/%C3%A9.md",
    });
    expect(contents[0].text).toBe("found");
  });

  it("shows no way to a skill that has broken", async () => {
    const { client, folder } = await served(
      { "team/a/SKILL.md": manifest("a"), "team/b/SKILL.md": manifest("b") },
      { directoryRead: true },
    );
    writeFiles(folder, { "team/a/SKILL.md": "" });
    const { resources } = await skillsClient(client).readDirectory({
      uri: "skill://team",
    });
    expect(resources.map(({ name }) => name)).toEqual(["b"]);
  });

  it("pages its listing, with nested skills listed on their own and inside their parent", async () => {
    const paths = ["a", "a/inner", "team/a", "z"];
    const { client } = await served(
      Object.fromEntries(
        paths.map((path) => [
          `${path}/SKILL.md`,
          manifest(path.split("/").at(-1)),
        ]),
      ),
      { pageSize: 3 },
    );
    const pages = [];
    for await (const { skills } of skillsClient(client).list.pages({}))
      pages.push(skills);

    expect(pages.map((skills) => skills.length)).toEqual([3, 1]);
    expect(pages.flat().map(({ uri }) => uri)).toEqual(
      paths.map((path) => `skill://${path}/SKILL.md`),
    );
    expect(pages[0][0].resources).toHaveLength(2);
    await expect(
      skillsClient(client).list({ cursor: "nonsense" }),
    ).rejects.toMatchObject(notFound);
  });

  it("reads directories exactly when directoryRead is set", async () => {
    const files = {
      "team/a/SKILL.md": manifest("a"),
      "team/a/docs/b.ts": "",
      "team/private.txt": "",
    };
    const read = async (client, uri) =>
      (
        await client.request(
          { method: "resources/directory/read", params: { uri } },
          z.any(),
        )
      ).resources;
    const [on, off] = [
      await served(files, { directoryRead: true }),
      await served(files),
    ];

    expect(await read(on.client, "skill://team")).toEqual([
      { uri: "skill://team/a", name: "a", mimeType: "inode/directory" },
    ]);
    expect(await read(on.client, "skill://team/a/docs")).toEqual([
      {
        uri: "skill://team/a/docs/b.ts",
        name: "b.ts",
        mimeType: "text/typescript",
      },
    ]);
    await expect(
      read(on.client, "skill://team/a/SKILL.md"),
    ).rejects.toMatchObject(notFound);
    await expect(read(off.client, "skill://team/a")).rejects.toMatchObject({
      status: 404,
    });
  });

  it("follows a change that keeps a file's size and modification time", async () => {
    const folder = scratch({
      "a/SKILL.md": manifest("a"),
      "a/note.txt": "old",
    });
    // A minute on, the files count as settled, so their digests are remembered.
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 60_000 });
    onTestFinished(() => vi.useRealTimers());
    const sdk = new SkillsClient(
      (await connect([skillsFolder(folder)])).client,
    );
    const note = async () =>
      (await sdk.read((await sdk.get("skill://a/SKILL.md")).skill, "note.txt"))
        .text;
    expect(await note()).toBe("old");

    const { atime, mtime } = statSync(join(folder, "a/note.txt"));
    writeFiles(folder, { "a/note.txt": "new" });
    utimesSync(join(folder, "a/note.txt"), atime, mtime);
    expect(await note()).toBe("new");
  });

  it("stops serving a skill that breaks, says so once, and serves the others", async () => {
    const { client, folder, logged } = await served({
      "a/SKILL.md": manifest("a"),
      "b/SKILL.md": manifest("b"),
    });
    writeFiles(folder, { "a/SKILL.md": "no frontmatter" });
    expect((await skillsClient(client).list({})).skills).toMatchObject([
      { uri: "skill://b/SKILL.md" },
    ]);
    await expect(
      skillsClient(client).get({ uri: "skill://a/SKILL.md" }),
    ).rejects.toMatchObject(notFound);
    expect(logged).toEqual([
      expect.stringContaining(join(folder, "a/SKILL.md")),
    ]);
  });

  it("lets nothing outside a skill be read", async () => {
    const outer = scratch({
      "secret.txt": "x",
      "skills/loose.txt": "x",
      "skills/a/SKILL.md": manifest("a"),
      "skills/a/.env": "x",
      "skills/a/docs/secret.txt": "",
    });
    const { client } = await connect([skillsFolder(join(outer, "skills"))]);
    const refuses = (path) =>
      expect(
        client.readResource({ uri: `skill://${path}` }),
        path,
      ).rejects.toMatchObject(notFound);
    for (const path of [
      "loose.txt",
      "a/../loose.txt",
      "a/../../secret.txt",
      "a/%2E%2E/loose.txt",
      "a/..%2F..%2Fsecret.txt",
      "a/..%5Cloose.txt",
      "a/.env",
      "a/%00",
      "a/%",
    ])
      await refuses(path);

    renameSync(join(outer, "skills/a/docs"), join(outer, "moved"));
    symlinkSync(outer, join(outer, "skills/a/docs"));
    symlinkSync(join(outer, "secret.txt"), join(outer, "skills/a/link.txt"));
    await refuses("a/docs/secret.txt");
    await refuses("a/link.txt");
  });
});

describe("a server does not start with", () => {
  const many = Object.fromEntries(
    Array.from({ length: 512 }, (_, index) => [`a/${index}`, ""]),
  );
  it.each([
    [
      "no frontmatter",
      { "a/SKILL.md": "# A" },
      /a\/SKILL.md: .*must begin with/,
    ],
    [
      "broken YAML",
      { "a/SKILL.md": manifest("a", "x: a: b\n") },
      /a\/SKILL.md: .*line 4/,
    ],
    [
      "a name that is not its folder's",
      { "a/SKILL.md": manifest("b") },
      /a\/SKILL.md: .*name/,
    ],
    [
      "a manifest in lower case",
      { "a/skill.md": manifest("a") },
      /a\/skill.md: must be named SKILL.md/,
    ],
    [
      "a manifest that Notepad named",
      { "team/a/SKILL.md.txt": manifest("a") },
      /a\/SKILL.md.txt: must be named SKILL.md/,
    ],
    [
      "a manifest in UTF-16",
      { "a/SKILL.md": Buffer.from(`\uFEFF${manifest("a")}`, "utf16le") },
      /a\/SKILL.md: .*UTF-8/,
    ],
    [
      "a skill as the folder itself",
      { "SKILL.md": manifest("a") },
      /SKILL.md: serve the folder that holds/,
    ],
    [
      "too many files",
      { "a/SKILL.md": manifest("a"), ...many },
      /a: has 513 files, and the limit is 512/,
    ],
  ])("%s", async (_, files, message) => {
    await expect(served(files)).rejects.toThrow(message);
  });

  it("no folder", async () => {
    await expect(
      connect([skillsFolder(join(scratch(), "typo"))]),
    ).rejects.toThrow("typo: is not a folder");
  });

  it("too many bytes or a link, and names both", async () => {
    const folder = scratch({
      "a/SKILL.md": manifest("a"),
      "a/big": "",
      "b/SKILL.md": manifest("b"),
    });
    truncateSync(join(folder, "a/big"), 16 * 1024 * 1024);
    symlinkSync(join(folder, "a/SKILL.md"), join(folder, "b/link"));
    await expect(connect([skillsFolder(folder)])).rejects.toThrow(
      /b\/link: links .*\n.*a: has \d+ bytes, and the limit is 16777216/,
    );
  });
});
