import { expect, test } from "vitest";
import { loadFiles, loadManifest } from "./loading.js";

const SCHEMA = { a: { b: 1 }, list: ["x", "y", { z: 1 }] };

/** The first operation is on line 4 of the manifest, and each other on the next line. */
function patch(patches, schema = SCHEMA) {
  const operations = patches.map((entry) => `- ${JSON.stringify(entry)}`);
  const manifest = [
    "name: sample",
    "schema: s.json",
    "patches:",
    ...operations,
  ];
  return loadFiles({ "m.yaml": manifest.join("\n"), "s.json": schema });
}

test.each([
  [{ op: "add", path: "/a/c~1d", value: null }, { a: { b: 1, "c/d": null } }],
  [{ op: "add", path: "/a/b", value: 2 }, { a: { b: 2 } }],
  [{ op: "add", path: "/list/1", value: 0 }, { list: ["x", 0, "y", { z: 1 }] }],
  [{ op: "add", path: "/list/-", value: 0 }, { list: ["x", "y", { z: 1 }, 0] }],
  [{ op: "remove", path: "/a/b" }, { a: {} }],
  [{ op: "remove", path: "/list/0" }, { list: ["y", { z: 1 }] }],
  [{ op: "replace", path: "/list/1", value: 0 }, { list: ["x", 0, { z: 1 }] }],
  [
    { op: "replace", path: "", value: { a: 1 } },
    { a: 1, list: undefined },
  ],
  [{ op: "copy", from: "/a", path: "/a/c" }, { a: { b: 1, c: { b: 1 } } }],
  [
    { op: "move", from: "/list/0", path: "/list/1/w" },
    { list: ["y", { z: 1, w: "x" }] },
  ],
  [{ op: "test", path: "", value: { list: SCHEMA.list, a: { b: 1 } } }, {}],
])("%j changes the schema as RFC 6902 says", async (operation, changed) => {
  const { document, said } = await patch([operation]);
  expect(said).toEqual([]);
  expect(document.value).toEqual({ ...SCHEMA, ...changed });
});

test.each([
  [{ op: "test", path: "/a/b", value: 2 }, "/a/b is 1, not 2"],
  [
    { op: "replace", path: "/lists/0", value: 2 },
    'nothing at /lists. Did you mean "list"?',
  ],
  [{ op: "remove", path: "/a/gone" }, "if the patch is no longer needed"],
  [{ op: "remove", path: "/list/length" }, "nothing at /list/length"],
  [{ op: "remove", path: "" }, "the whole schema cannot be removed"],
  [{ op: "add", path: "/list/4", value: 1 }, 'no place "4"'],
  [{ op: "add", path: "/list/01", value: 1 }, 'no place "01"'],
  [{ op: "add", path: "/a/b/c", value: 1 }, "/a/b is 1, which has no members"],
  [{ op: "move", from: "/a", path: "/a/c" }, "cannot move into itself"],
  [
    { op: "add", path: "/__proto__/polluted", value: 1 },
    "nothing at /__proto__",
  ],
  [
    { op: "add", path: "/constructor/prototype/polluted", value: 1 },
    "nothing at /constructor",
  ],
])("%j stops the run at the operation", async (operation, cause) => {
  const { document, said } = await patch([
    { op: "test", path: "/a/b", value: 1 },
    operation,
  ]);
  expect(document).toBeUndefined();
  expect(said).toEqual([
    expect.stringContaining(`m.yaml:5:3: error: This "${operation.op}" fails`),
  ]);
  expect(said[0]).toContain(cause);
});

test("__proto__ and constructor are keys like any other", async () => {
  const { document } = await patch(
    [
      { op: "replace", path: "/constructor/type", value: "number" },
      { op: "add", path: "/__proto__", value: {} },
      { op: "add", path: "/__proto__/polluted", value: 1 },
    ],
    { constructor: { type: "string" } },
  );
  expect(JSON.stringify(document.value)).toBe(
    '{"constructor":{"type":"number"},"__proto__":{"polluted":1}}',
  );
  expect({}.polluted).toBeUndefined();
});

test.each([
  [[{ op: "replace", path: "/a/b", value: 1 }], "warning"],
  [[{ op: "add", path: "/a", value: { b: 1 } }], "warning"],
  [[{ op: "add", path: "/list/-", value: "y" }], "warning"],
  [
    [
      { op: "test", path: "/a/b", value: 0 },
      { op: "replace", path: "/a/b", value: 1 },
    ],
    "error",
  ],
])("%j says that it is no longer needed", async (patches, severity) => {
  expect((await patch(patches)).said).toEqual([
    expect.stringMatching(`^m.yaml:4:3: ${severity}: .*no longer needed`),
  ]);
});

test("a member stands where it was written, in the manifest or the schema", async () => {
  const { document } = await patch([
    { op: "add", path: "/list/0", value: { new: 1 } },
    { op: "remove", path: "/list/2" },
    { op: "move", from: "/a/b", path: "/c" },
  ]);
  expect(
    ["/list/0/new", "/list/1", "/list/2/z", "/c"].map(document.locate),
  ).toEqual([
    { file: "m.yaml", line: 4, column: 41 },
    { file: "s.json", line: 6, column: 5 },
    { file: "s.json", line: 9, column: 7 },
    { file: "s.json", line: 3, column: 5 },
  ]);
});

test("copies cannot grow a schema past the limits", async () => {
  const doubling = Array.from({ length: 60 }, (_, n) => ({
    op: "copy",
    from: "",
    path: `/k${n}`,
  }));
  expect((await patch(doubling)).said).toEqual([
    expect.stringContaining("past the limits"),
  ]);
});

test("a patch names its file when there are several", async () => {
  const operation = { op: "add", path: "/title", value: "B" };
  const withFile = (file) =>
    loadManifest(
      { schema: ["schema.json", "b.json"], patches: [{ ...operation, file }] },
      { "b.json": {} },
    );
  const { source } = await withFile("b.json");
  expect(source.documents.map(({ value }) => value)).toEqual([
    {},
    { title: "B" },
  ]);
  expect((await withFile(undefined)).said).toEqual([
    expect.stringContaining('Set "file" to schema.json or b.json.'),
  ]);
});

test("a core can be patched", async () => {
  const manifest = {
    schema: "s.json",
    patches: [{ op: "remove", path: "/list" }],
  };
  const { core } = await loadFiles(
    { "m.json": manifest, "s.json": SCHEMA },
    [],
    { core: "m.json" },
  );
  expect(core.documents[0].value).toEqual({ a: { b: 1 } });
});
