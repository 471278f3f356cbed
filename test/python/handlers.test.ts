import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { scaffold } from "../../generator/commands/scaffold.js";
import { scratch } from "../support/folders.js";
import { describePython, runPython } from "../support/python.js";

const shop = {
  "shop/extension.json": {
    id: "com.example/shop",
    schema: "./schema.json",
    methods: {
      "com.example/shop.pay": { params: "Price", results: ["Price"] },
      "com.example/shop.refund": { params: "Price", results: ["Price"] },
    },
  },
  "shop/schema.json": {
    $defs: {
      Price: { type: "object", properties: { cents: { type: "integer" } } },
    },
  },
};

/** Generates with these files in place, and gives the handler file as it is then. */
async function addStubs(files) {
  const cwd = scratch({ ...shop, ...files });
  const { warnings } = await generate({
    cwd,
    inputs: ["./shop"],
    language: "python",
    out: "bindings",
    handlers: "handlers",
    cache: false,
  });
  const text = readFileSync(join(cwd, "handlers/shop.py"), "utf8");
  return { cwd, text, warnings };
}

const IMPORT = "from bindings.shop.server import ShopExtension\n";

describePython("a handler class", () => {
  async function expectComplete(cwd, name) {
    const program = `from handlers.shop import ${name}; print(${name}().identifier)`;
    const { stdout, stderr } = await runPython(["-c", program], { cwd });
    expect(stdout, stderr).toBe("com.example/shop\n");
  }

  test("is written where there is none", async () => {
    const { cwd, text } = await addStubs({});
    expect(text.match(/raise NotImplementedError/g)).toHaveLength(2);
    await expectComplete(cwd, "ShopHandlers");
  });

  test("gains a stub in its own style, and keeps every other byte", async () => {
    const head = [
      '\ufeff"""Café: async def refund(self)"""',
      "from mcp.server.mcpserver import Context",
      "from bindings.shop.server import (",
      "\tShopExtension as Base,  # ours",
      ")",
      "",
    ].join("\r\n");
    const body = [
      "class Till(Base):",
      "\tasync def pay(self, params, context):",
      '\t\tasync def refund(): return """',
      'def refund():"""',
      "\t\t# To do.",
      "",
    ].join("\r\n");
    const tail = "\r\n# The end.\r\ntill = None";
    const { cwd, text } = await addStubs({
      "handlers/shop.py": head + body + tail,
    });
    const [before, after] = text.split(body);
    expect(before.startsWith(head)).toBe(true);
    expect(after).toMatch(
      /^\r\n\tasync def refund\(.*\r\n\t\traise NotImplementedError\r\n\r\n# The end.\r\ntill = None$/s,
    );
    expect(text).not.toMatch(/[^\r]\n|context: Context\b/);
    await expectComplete(cwd, "Till");
  });
});

test.each(["\n", "\r"])(
  "a file with the line break %j and none at its end gains a stub",
  async (lineBreak) => {
    const source = `${IMPORT}class Till(ShopExtension):\n  pay = None`;
    const { text } = await addStubs({
      "handlers/shop.py": source.replaceAll("\n", lineBreak),
    });
    expect(text.split(lineBreak).join("/")).toMatch(
      /\/ {2}pay = None\/\/ {2}async def refund\(.*\/ {4}raise NotImplementedError\/$/,
    );
  },
);

test("a handler that is inherited or assigned gets no stub", async () => {
  const source = `${IMPORT}from .mixins import Refunds
class Payments:
    pay = None
class Till(Payments, Refunds, ShopExtension):
    pass
`;
  const { text, warnings } = await addStubs({
    "handlers/shop.py": source,
    "handlers/mixins.py": "class Refunds:\n    async def refund(self): ...\n",
  });
  expect([text, warnings]).toEqual([source, []]);
});

test.each([
  [
    "has a base from elsewhere",
    "class Till(shared.Refunds, ShopExtension):\n    pay = None\n",
  ],
  ["is on one line", "class Till(ShopExtension): pass\n"],
  ["is not there", "till = None\n"],
])("the stub is printed if the class %s", async (_, body) => {
  const { text, warnings } = await addStubs({
    "handlers/shop.py": IMPORT + body,
  });
  expect(text).toBe(IMPORT + body);
  expect(JSON.stringify(warnings)).toMatch(/Paste this.*async def refund\(/);
});

test("a helper or an attribute with a handler's name is reported, and an import is reused", async () => {
  const { text, warnings } = await addStubs({
    "handlers/shop.py": `${IMPORT}from bindings.shop import types
class Till(ShopExtension):
    def pay(self):
        self.refund: int = 0
`,
  });
  expect(warnings.map(({ at, message }) => [at.line, message])).toEqual([
    [4, expect.stringContaining("com.example/shop.pay")],
    [5, expect.stringContaining("com.example/shop.refund")],
  ]);
  expect(text).toContain("params: types.Price");
  expect(text.match(/import types/g)).toHaveLength(1);
});

test("a file with a syntax error is refused with the place", async () => {
  const adding = addStubs({ "handlers/shop.py": `${IMPORT}\nclass Till(:\n` });
  await expect(adding).rejects.toThrow(/shop\.py:3:12.*not valid Python/s);
});

test.each([
  [["tasks:postgres"], 'The extra "postgres" of tasks is TypeScript'],
  [["./shop", "oauth-client-credentials"], "advertise it and check no token"],
])("a scaffold with %s is refused", async (inputs, message) => {
  const options = { cwd: scratch(shop), folder: "server", language: "python" };
  await expect(scaffold({ ...options, inputs })).rejects.toThrow(message);
});
