import { expect, test } from "vitest";
import { probe } from "../../generator/commands/probe.js";
import { scratch } from "../support/folders.js";
import { startBareServer } from "./bare-server.js";
import { listChecks } from "./outcomes.js";

const ID = "com.example/all";
const PICK = `${ID}.pick`;
const holding = (name) => ({
  type: "object",
  properties: { [name]: { type: "string" } },
});

test.each([
  [false, { extensions: { [ID]: {} } }],
  ["experimental", {}],
])(
  "a probe finds what a server does wrong under each key that changes core calls, with legacy %j",
  async (legacy, onInitialize) => {
    const cwd = scratch({
      "extension.json": {
        id: ID,
        schema: "./schema.json",
        requires: ["tasks"],
        legacy,
        extends: { "tools/call": { params: "Ticket" } },
        fields: { tool: "Price" },
        inputRequests: { [PICK]: { params: "From", result: "From" } },
      },
      "schema.json": {
        $defs: {
          Ticket: holding("ticket"),
          Price: holding("price"),
          From: holding("from"),
        },
      },
    });
    const { url } = await startBareServer(({ method }, { result }) => {
      const answers = {
        initialize: { capabilities: onInitialize },
        "server/discover": {
          ...result,
          capabilities: { extensions: { [ID]: {} } },
        },
        "tools/list": { tools: [{ name: "a", price: 5 }] },
        "tools/call": {
          resultType: "input_required",
          inputRequests: { a: { method: PICK, params: { from: 1 } } },
        },
      };
      return { result: answers[method] };
    });
    const calls = [{ method: "tools/call", params: { name: "a" } }];
    const failures = listChecks(
      "failed",
      await probe({ cwd, inputs: ["."], url, calls }),
    );
    expect(failures.map((line) => line.split(":")[0])).toEqual([
      `${ID} requires`,
      "io.modelcontextprotocol/tasks advertised",
      `${PICK} input-request`,
      "tools/call undeclared",
      "tools/call bad-params",
      "tools/list fields",
      `${ID} legacy`,
    ]);
  },
);
