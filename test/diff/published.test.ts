import { expect, test } from "vitest";
import { diff } from "../../generator/commands/diff.js";
import { formatMarkdown } from "../../generator/tools/diff/markdown.js";
import { describePlace } from "../../generator/tools/diff/summary.js";
import { describeShared, shared } from "../support/availability.js";
import { writePublishedUi } from "../ui/published.js";

const published = (path: string) => shared("published", path, "schema.json");

/** Each built-in, its published schema, and the corrections that its documentation lists. */
const BUILT_INS = [
  {
    name: "core",
    schema: published("core/2026-07-28"),
    corrections: [
      "constraint-loosened ElicitResult.content.*",
      "constraint-loosened JSONValue",
      "type-added JSONValue",
    ],
  },
  { name: "tasks", schema: published("tasks/current"), corrections: [] },
  {
    name: "server-card",
    schema: published("server-card"),
    corrections: [
      "definition-added AiCatalog",
      "definition-added ServerCardEntry",
      "field-added Remote.extensionsInfo",
    ],
  },
  {
    name: "ui",
    schema: writePublishedUi(),
    // The published file repeats these wherever they are used.
    repeated: [/containerDimensions/i, /McpUiStyles|\.variables\./],
    corrections: ["closed-field-added McpUiResourceTeardownParams.reason"],
  },
];

const describeChange = (change) => `${change.rule} ${describePlace(change)}`;

describeShared("published schemas", () => {
  test.each(BUILT_INS)(
    "the built-in $name differs only by its corrections",
    async ({ name, schema, corrections, repeated = [] }) => {
      const { changes } = await diff({ old: schema, new: name });
      // Ours have their own descriptions, and mark what the specification deprecates.
      const others = changes.filter(
        ({ rule }) => !/^(prose-|obligation-|deprecation-added)/.test(rule),
      );
      const found = others.map(describeChange);
      const isRepeated = (change) =>
        repeated.some((place) => place.test(change));
      expect(found.filter((change) => !isRepeated(change)).sort()).toEqual(
        corrections.toSorted(),
      );
    },
  );

  test("2025-11-25 against 2026-07-28 has what the specification's changelog says of the schema", async () => {
    const { changes, failed, remedy, advice } = await diff({
      old: published("core/2025-11-25"),
      new: published("core/2026-07-28"),
    });
    const listMethods = (rule: string, pointer = "") => {
      const found = changes.filter(
        (change) => change.rule === rule && change.pointer === pointer,
      );
      return [...new Set(found.flatMap(({ methods }) => methods))]
        .sort()
        .join(" ");
    };
    const cacheable =
      "prompts/list resources/list resources/read resources/templates/list tools/list";
    const lasting =
      "completion/complete prompts/get prompts/list resources/list resources/read resources/templates/list tools/call tools/list";
    // prettier-ignore
    const changelog = [
      ["method-removed", "", "initialize logging/setLevel ping resources/subscribe resources/unsubscribe tasks/cancel tasks/get tasks/list tasks/result"],
      ["notification-removed", "", "notifications/elicitation/complete notifications/initialized notifications/roots/list_changed notifications/tasks/status"],
      ["method-added", "", "server/discover subscriptions/listen"],
      ["method-moved", "", "elicitation/create roots/list sampling/createMessage"],
      ["result-kind-added", "", "prompts/get resources/read tools/call"],
      ["required-field-added", "/resultType", lasting],
      ["required-field-added", "/_meta/io.modelcontextprotocol~1protocolVersion", lasting],
      ["required-field-added", "/_meta/io.modelcontextprotocol~1clientCapabilities", lasting],
      ["required-field-added", "/ttlMs", cacheable],
      ["required-field-added", "/cacheScope", cacheable],
      ["required-field-removed", "/elicitationId", "elicitation/create"],
    ];
    expect(
      changelog.map(([rule, pointer]) => [
        rule,
        pointer,
        listMethods(rule, pointer),
      ]),
    ).toEqual(changelog);
    expect(changes.map(describeChange)).toEqual(
      expect.arrayContaining([
        "field-added ClientCapabilities.extensions",
        "field-added ServerCapabilities.extensions",
        "field-added CallToolRequestParams._meta.io.modelcontextprotocol/logLevel",
        "field-removed ServerCapabilities.tasks",
        "constraint-loosened CallToolResult.structuredContent",
      ]),
    );
    expect({ failed, remedy }).toEqual({ failed: true, remedy: undefined });

    const checklist = formatMarkdown({ version: 1, changes, advice });
    const readSection = (heading: string) =>
      checklist.split("\n## ").find((text) => text.startsWith(heading));
    for (const work of [
      "`server/discover`",
      "`subscriptions/listen`",
      "(-32020)",
      "(-32021)",
      "(-32022)",
    ]) {
      expect(readSection("What to build")).toContain(work);
      expect(readSection("What needs no action")).not.toContain(work);
    }
    expect(readSection("What the text requires")).toContain(
      "In `DiscoverRequest`:\n  - Now says: Servers MUST implement `server/discover`.",
    );
    expect(readSection("# Migration notes")).toContain("`schema.ts`");
  });

  test("the two Tasks schemas keep their methods, and differ in a few ways", async () => {
    const { changes, warnings } = await diff({
      old: published("tasks/previous"),
      new: published("tasks/current"),
    });
    const wire = changes.filter(
      ({ methods, rule }) =>
        methods.length > 0 && !/^(prose|obligation)-/.test(rule),
    );
    const kinds = wire.map(({ level, rule, pointer }) =>
      `${level} ${rule} ${pointer}`.trim(),
    );
    expect([...new Set(kinds)].sort()).toEqual([
      "breaking constraint-tightened /inputResponses/*",
      "breaking field-removed /_meta/io.modelcontextprotocol~1related-task",
      "breaking field-removed /_meta/progressToken",
      "breaking required-field-added /error/code",
      "breaking required-field-added /error/message",
      "caution constraint-tightened /inputRequests/*",
      "caution constraint-tightened /pollIntervalMs",
      "caution constraint-tightened /ttlMs",
      "caution object-opened",
      "safe field-added /_meta/io.modelcontextprotocol~1serverInfo",
      "safe field-added /_meta/io.modelcontextprotocol~1subscriptionId",
      "safe field-added /error/data",
      "safe object-opened",
    ]);
    // The other definitions are only repeated inside those that methods use.
    const unrouted = changes.filter(
      ({ methods, level }) => methods.length === 0 && level === "breaking",
    );
    expect(new Set(unrouted.map(({ definition }) => definition))).toEqual(
      new Set(["CreateTaskResult"]),
    );
    expect(warnings).toEqual([]);
  });
});
