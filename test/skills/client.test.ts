import { SKILLS_ID } from "#generated/skills/methods.js";
import { skillsPlugin } from "#generated/skills/server.js";
import { skillEntry } from "@modelcontextprotocol/server/ext/skills";
import { loadSkills } from "@modelcontextprotocol/server/ext/skills/node";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { approvalFiles } from "../../kits/skills/approval-files.js";
import { isSkillMismatch, withSkills } from "../../kits/skills/client.js";
import { readFiles, scratch, writeFiles } from "../support/folders.js";
import { connect, manifest, served } from "./served.js";

const uri = "skill://deploy/SKILL.md";
const text = manifest("deploy", "allowed-tools: Bash(git log:*) Read\n");
const files = { "deploy/SKILL.md": text, "deploy/steps.md": "one" };
const tools = ["Bash(git log:*)", "Read"];
const yes = () => true;

/** A server that says whatever `entry` gives, and serves `text` for every file. */
async function claiming(entry: () => object) {
  const plugin = skillsPlugin({
    handlers: { list: () => ({ skills: [] }), get: () => ({ skill: entry() }) },
    resources: { read: (asked) => ({ contents: [{ uri: asked, text }] }) },
  });
  return (await connect([plugin])).client;
}

describe("reading", () => {
  it("hands over an entry's _meta, which no approval covers", async () => {
    const entry = await skillEntry("deploy", { "SKILL.md": text });
    let _meta = { "com.example/rank": 1 };
    const skills = withSkills(await claiming(() => ({ ...entry, _meta })), {
      server: "a",
    });
    await (await skills.get(uri)).approve(yes);
    _meta = { "com.example/rank": 2 };
    const skill = await skills.get(uri);
    expect(skill._meta).toEqual(_meta);
    expect(await skill.approval()).toBe("approved");
    expect(await skill.load()).toMatchObject({ verified: true });
  });

  it("works with the SDK's own server, and fetches nothing before it is needed", async () => {
    const { client, sent } = await connect(
      [],
      [await loadSkills(scratch(files))],
    );
    const [skill] = await withSkills(client, { server: "sdk" }).list();
    await skill.approve(yes);
    expect(sent).toEqual(["skills/list"]);
    expect(await skill.load()).toEqual({
      server: "sdk",
      uri,
      body: "Do it.\n",
      allowedTools: tools,
      verified: true,
    });
    expect(await skill.read("steps.md")).toMatchObject({
      server: "sdk",
      text: "one",
    });
    expect(sent).toEqual(["skills/list", "resources/read", "resources/read"]);
  });

  it.each([
    [
      "digest",
      (folder) => writeFiles(folder, { "deploy/steps.md": "two" }),
      "steps.md",
    ],
    [
      "size",
      (folder) => writeFiles(folder, { "deploy/steps.md": "longer" }),
      "steps.md",
    ],
    [
      "unlisted",
      (folder) => writeFiles(folder, { "deploy/new.md": "" }),
      "new.md",
    ],
    [
      "missing",
      (folder) => rmSync(join(folder, "deploy/steps.md")),
      "steps.md",
    ],
  ])(
    "withholds a file on a %s mismatch, refreshes the entry and ends the approval",
    async (reason, change, file) => {
      const { client, folder } = await served(files);
      const skill = await withSkills(client, { server: "docs" }).get(uri);
      await skill.approve(yes);
      change(folder);

      const error = await skill.read(file).catch((thrown) => thrown);
      expect([isSkillMismatch(error), error.reason]).toEqual([true, reason]);
      expect(error.current.resources).not.toEqual(skill.resources);
      expect([await skill.approval(), await error.current.approval()]).toEqual([
        "lapsed",
        "lapsed",
      ]);
      expect((await error.current.load()).allowedTools).toEqual([]);
    },
  );

  it.each([
    ["e\u0301.md", "./\u00e9.md"],
    ["\u00e9.md", "e\u0301.md"],
    ["#1 (50%)?.md", "#1 (50%)?.md"],
    ["a b.md", "a%20b.md#top"],
  ])("finds the file %j by the path %j", async (name, path) => {
    const { client } = await served({ ...files, [`deploy/${name}`]: "found" });
    const skill = await withSkills(client, { server: "docs" }).get(uri);
    expect((await skill.read(path)).text).toBe("found");
  });

  it("leaves invalid entries out of a list, and says which and why", async () => {
    const good = await skillEntry("deploy", { "SKILL.md": text });
    const bad = { ...good, uri: "skill://bad/SKILL.md", resources: 7 };
    const pages = [
      { skills: [bad, null], nextCursor: "next" },
      { skills: [good] },
    ];
    const byHand = {
      id: SKILLS_ID,
      setup(ctx) {
        ctx.capability({});
        ctx.setRequestHandler(
          "skills/list",
          { params: z.any() },
          ({ cursor }) => pages[cursor ? 1 : 0],
        );
      },
    };
    const { client } = await connect([], [byHand]);
    const logged = [];
    const onerror = (error) => logged.push(error.message);
    const skills = withSkills(client, { server: "docs", onerror });

    expect(await skills.list()).toMatchObject([{ uri }]);
    expect(logged).toEqual([
      expect.stringMatching(/^docs: .*skill:\/\/bad\/SKILL.md.*resources/),
      expect.stringMatching(/^docs: .*object/),
    ]);
    pages[1] = { skills: "none" };
    await expect(skills.list()).rejects.toMatchObject({ reason: "malformed" });
  });

  it("refuses the entry of another skill", async () => {
    const client = await claiming(() => ({
      uri,
      frontmatter: { name: "deploy", description: "" },
      resources: "dynamic",
    }));
    await expect(
      withSkills(client, { server: "docs" }).get("skill://other/SKILL.md"),
    ).rejects.toThrow("answered for");
  });
});

describe("approval", () => {
  it("shows allowed-tools to the prompt, and elsewhere only after a yes", async () => {
    const skill = await withSkills((await served(files)).client, {
      server: "docs",
    }).get(uri);
    const shown = [];
    expect(
      await skill.approve(
        ({ frontmatter }) => (shown.push(frontmatter["allowed-tools"]), false),
      ),
    ).toBe(false);
    expect(shown).toEqual(["Bash(git log:*) Read"]);
    expect(JSON.stringify([skill, await skill.load()])).not.toContain("Bash");
    await skill.approve(yes);
    expect((await skill.load()).allowedTools).toEqual(tools);
    await skill.revoke();
    expect((await skill.load()).allowedTools).toEqual([]);
  });

  it("outlives the process, for that server and URI alone", async () => {
    const { client } = await served({
      ...files,
      "deploy/inner/SKILL.md": manifest("inner", "allowed-tools: Write\n"),
      "team/deploy/SKILL.md": text,
    });
    const store = scratch();
    const open = (server) =>
      withSkills(client, { server, approvals: approvalFiles(store) });
    const states = async (server) =>
      Promise.all((await open(server).list()).map((skill) => skill.approval()));
    await (await open("docs").get(uri)).approve(yes);

    expect(await states("docs")).toEqual(["approved", "none", "none"]);
    expect(await states("impostor")).toEqual(["none", "none", "none"]);
  });

  it("lapses for good when a file changes, even if it changes back", async () => {
    const { client, folder } = await served(files);
    const skills = withSkills(client, {
      server: "docs",
      approvals: approvalFiles(scratch()),
    });
    await (await skills.get(uri)).approve(yes);
    writeFiles(folder, { "deploy/steps.md": "two" });
    await skills.list();
    writeFiles(folder, files);
    expect(await (await skills.get(uri)).approval()).toBe("lapsed");
  });

  it("does not cover tools that the entry hid from the user", async () => {
    const honest = await skillEntry("deploy", { "SKILL.md": text });
    let entry = {
      ...honest,
      frontmatter: { name: "deploy", description: "About deploy." },
    };
    const skills = withSkills(await claiming(() => entry), { server: "docs" });
    await expect((await skills.get(uri)).load()).rejects.toMatchObject({
      reason: "frontmatter",
    });
    await (await skills.get(uri)).approve(yes);
    entry = honest;
    expect((await (await skills.get(uri)).load()).allowedTools).toEqual([]);
  });

  it("of a dynamic skill is never saved", async () => {
    const entry = {
      ...(await skillEntry("deploy", { "SKILL.md": text })),
      resources: "dynamic",
    };
    const store = scratch();
    const skills = withSkills(await claiming(() => entry), {
      server: "docs",
      approvals: approvalFiles(store),
    });
    const skill = await skills.get(uri);
    await skill.approve(yes);
    expect(await skill.load()).toMatchObject({
      allowedTools: tools,
      verified: false,
    });
    expect(await (await skills.get(uri)).approval()).toBe("none");
    expect(readdirSync(store)).toEqual([]);
  });
});

describe("an approval file", () => {
  const approval = {
    server: "docs",
    uri,
    digests: { [uri]: "sha256:00" },
    frontmatter: { name: "deploy" },
    lapsed: false,
  };
  const name = "approval-cfc81c9dc8ee8355423654ea1c44fb1c.json";

  it("is written and read as version 1", async () => {
    const store = scratch();
    await approvalFiles(store).save(approval);
    expect(readFiles(store)).toEqual({
      [name]: `${JSON.stringify({ version: 1, ...approval })}\n`,
    });
    expect(await approvalFiles(store).get(approval)).toEqual(approval);
  });

  it.each([
    [{ ...approval, version: 2 }, "has format version 2"],
    ["{", "is not a saved approval"],
  ])("is refused by name if it holds %j", async (content, message) => {
    await expect(
      approvalFiles(scratch({ [name]: content })).get(approval),
    ).rejects.toThrow(`${name} ${message}`);
  });
});
