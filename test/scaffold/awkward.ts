const object = (properties = {}, required = Object.keys(properties)) => ({
  type: "object",
  properties,
  required,
});
const text = { type: "string" };
const message = (method: string, params?: object) =>
  object({ method: { const: method }, ...(params && { params }) });
const get = (name: string, params?: object) => ({
  GetRequest: message(`com.example/${name}.get`, params),
  GetResult: object(),
});

/** Each extension's definitions, then the rest of its manifest. */
const extensions = {
  quiet: [
    { TickNotification: message("notifications/com.example/quiet.tick") },
  ],
  "2d": [get("2d")],
  default: [get("default", { $ref: "../gated/schema.json#/$defs/Client" })],
  tasks: [get("tasks", object({ _meta: object({ "com.example/key": text }) }))],
  gated: [
    {
      ...get("gated"),
      TickNotification: message("notifications/com.example/gated.tick"),
      Server: object({ on: object({ level: text }) }, []),
      Client: object({ language: { ...text, pattern: "^[a-z]{2}$" } }),
    },
    {
      settings: { server: "Server", client: "Client" },
      methods: {
        "com.example/gated.get": {
          when: "on",
          streams: ["notifications/com.example/gated.tick"],
        },
      },
    },
  ],
  unsampled: [
    {
      ...get("unsampled", { $ref: "#/$defs/Impossible" }),
      Impossible: object({ code: { ...text, pattern: "^(?=a)(?=b)" } }),
    },
  ],
  create: [get("create")],
  renamed: [get("renamed"), { name: "地図" }],
  kitted: [get("kitted"), { kit: { files: ["./kit.js"], handlers: true } }],
};

/** Extensions whose names and shapes a template could trip over. */
export const awkward = Object.fromEntries([
  ...Object.entries(extensions).flatMap(([name, [$defs, manifest]]) => [
    [`specs/${name}/schema.json`, { $defs }],
    [
      `specs/${name}/extension.json`,
      { id: `com.example/${name}`, schema: "./schema.json", ...manifest },
    ],
  ]),
  [
    "specs/kitted/kit.js",
    `import { kittedPlugin } from "#generated/kitted/server.js";
     export const kitted = () => kittedPlugin({ handlers: { get: () => ({}) } });`,
  ],
]);

export const awkwardInputs = Object.keys(extensions).map(
  (name) => `specs/${name}`,
);
