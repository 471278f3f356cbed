import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { repository } from "../support/folders.js";
import { trySamples } from "./output.js";

const installed = (path) =>
  JSON.parse(readFileSync(join(repository, "node_modules", path), "utf8"));

const api = {
  asyncapi: "3.0.0",
  info: { title: "Orders", version: "1", "x-team": "shop" },
  servers: { main: { host: "broker.example.com", protocol: "kafka" } },
  channels: {
    orders: {
      address: "orders",
      messages: {
        placed: {
          payload: { type: "object", properties: { id: { type: "string" } } },
        },
      },
    },
  },
  operations: {
    place: { action: "send", channel: { $ref: "#/channels/orders" } },
  },
};

const projects = [
  {
    name: "AsyncAPI",
    path: "@asyncapi/specs/schemas/3.0.0.json",
    accepts: [api],
    rejects: [
      { ...api, info: { title: "Orders" } },
      { ...api, chanels: {} },
      {
        ...api,
        operations: { place: { ...api.operations.place, action: "post" } },
      },
    ],
  },
  {
    name: "Knip",
    path: "knip/schema.json",
    accepts: [
      {
        entry: ["src/main.ts"],
        rules: { files: "warn" },
        vitest: { config: "v.ts" },
      },
      { workspaces: { "packages/*": { project: "**/*.ts", eslint: false } } },
    ],
    rejects: [{ entry: 1 }, { rules: { files: "loud" } }],
  },
  {
    name: "JSON Schema draft-07",
    path: "ajv/dist/refs/json-schema-draft-07.json",
    accepts: [
      true,
      { type: ["array", "null"], items: [{ not: { minimum: 1 } }] },
    ],
    rejects: [1, { items: [{ not: { type: "text" } }] }],
  },
  {
    name: "MCP Apps",
    path: "@modelcontextprotocol/ext-apps/dist/src/generated/schema.json",
    type: "McpUiOpenLinkRequest",
    accepts: [
      { method: "ui/open-link", params: { url: "https://example.com" } },
    ],
    rejects: [{ method: "ui/open-link", params: {} }],
  },
];

let outcomes;
beforeAll(async () => {
  outcomes = await trySamples(
    projects.map(({ path, type, ...values }) => ({
      // A root is named after its title.
      schema: { ...installed(path), ...(!type && { title: "Subject" }) },
      claims: [{ type: type ?? "Subject", ...values }],
    })),
  );
});

test.each(projects.map(({ name }, index) => [name, index]))(
  "the schema of %s gives code that compiles, and that tells good documents from bad",
  (_, index) => {
    expect(outcomes[index]).toMatchObject({ misjudged: [], complaints: [] });
  },
);
