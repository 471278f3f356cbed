// What the suite's core scenarios ask of a server. It is copied into a scaffolded project, and uses only the SDK.
import { setTimeout as sleep } from "node:timers/promises";
import {
  acceptedContent,
  completable,
  createRequestStateCodec,
  fromJsonSchema,
  inputRequired,
  inputResponse,
  McpServer,
  ResourceTemplate,
} from "@modelcontextprotocol/server";
import { z } from "zod";

const states = createRequestStateCodec({ key: crypto.randomUUID() });

export const serverOptions = {
  capabilities: { logging: {}, resources: { subscribe: true } },
  requestState: { verify: states.verify },
};

/** The handler's `notify`, once there is a handler. */
export const changes = { notify: undefined };

const text = (text) => ({ type: "text", text });
const say = (words) => ({ content: [text(words)] });
const fromUser = (...contents) => ({
  messages: contents.map((content) => ({ role: "user", content })),
});
// No scenario decodes these, so each is only its format's signature.
const image = {
  type: "image",
  mimeType: "image/png",
  data: btoa("\x89PNG\r\n\x1a\n"),
};
const audio = {
  type: "audio",
  mimeType: "audio/wav",
  data: btoa("RIFF\x04\0\0\0WAVE"),
};
const embedded = (uri) => ({
  type: "resource",
  resource: { uri, mimeType: "text/plain", text: "A page." },
});

const form = (properties, message = "Fill this in.") =>
  inputRequired.elicit({
    message,
    requestedSchema: { type: "object", properties },
  });
const nameForm = form({ name: { type: "string" } });
const confirmForm = form({ ok: { type: "boolean" } });
const sample = (words) =>
  inputRequired.createMessage({ ...fromUser(text(words)), maxTokens: 100 });

/** Asks until each question has an answer, and then says the answers. */
function ask(inputRequests, { mcpReq }) {
  const answers = Object.keys(inputRequests).map((key) =>
    inputResponse(mcpReq.inputResponses, key),
  );
  return answers.some(({ kind }) => kind === "missing")
    ? inputRequired({ inputRequests })
    : say(JSON.stringify(answers));
}

/** Asks one round of questions after another. The number of the round travels in the request's state. */
async function askInRounds(rounds, ctx) {
  const asked = ctx.mcpReq.requestState();
  const isAnswered = asked && "content" in ask(rounds[asked.round], ctx);
  const round = (asked?.round ?? 0) + (isAnswered ? 1 : 0);
  if (round === rounds.length) return say("state-ok");
  const requestState = await states.mint({ round });
  return inputRequired({ inputRequests: rounds[round], requestState });
}

async function inSteps(steps, report) {
  for (const step of steps) await report(step).then(() => sleep(50));
  return say("Done.");
}

// The suite answers with these values.
const options = (stem) => ({ type: "string", enum: [`${stem}1`, `${stem}2`] });
const titled = options("value").enum.map((value) => ({
  const: value,
  title: value.toUpperCase(),
}));

/** The tools that take no arguments. */
const plainTools = {
  test_simple_text: () => say("Some text."),
  test_image_content: () => ({ content: [image] }),
  test_audio_content: () => ({ content: [audio] }),
  test_embedded_resource: () => ({ content: [embedded("test://page")] }),
  test_multiple_content_types: () => ({
    content: [text("Three kinds."), image, embedded("test://page")],
  }),
  test_error_handling() {
    throw new Error("It always fails.");
  },
  test_tool_with_logging: ({ mcpReq }) =>
    inSteps(["Started", "Working", "Finished"], (line) =>
      mcpReq.log("info", line),
    ),
  test_logging_tool: ({ mcpReq }) =>
    mcpReq.log("info", "A line").then(() => say("Done.")),
  test_tool_with_progress: ({ mcpReq }) =>
    inSteps([0, 50, 100], (progress) =>
      mcpReq.notify({
        method: "notifications/progress",
        params: {
          progressToken: mcpReq._meta.progressToken,
          progress,
          total: 100,
        },
      }),
    ),
  test_reconnection: () => sleep(100, say("Done.")),
  test_trigger_tool_change() {
    changes.notify.toolsChanged();
    return say("Announced.");
  },
  test_trigger_prompt_change() {
    changes.notify.promptsChanged();
    return say("Announced.");
  },
  test_missing_capability: (ctx) => ask({ reply: sample("Say hello.") }, ctx),
  test_streaming_elicitation: (ctx) => ask({ user_name: nameForm }, ctx),
  test_elicitation_sep1034_defaults: (ctx) =>
    ask(
      {
        person: form({
          name: { type: "string", default: "John Doe" },
          age: { type: "integer", default: 30 },
          score: { type: "number", default: 95.5 },
          status: {
            type: "string",
            enum: ["active", "inactive", "pending"],
            default: "active",
          },
          verified: { type: "boolean", default: true },
        }),
      },
      ctx,
    ),
  test_elicitation_sep1330_enums: (ctx) =>
    ask(
      {
        picks: form({
          untitledSingle: options("option"),
          titledSingle: { type: "string", oneOf: titled },
          legacyEnum: { ...options("opt"), enumNames: ["One", "Two"] },
          untitledMulti: { type: "array", items: options("option") },
          titledMulti: { type: "array", items: { anyOf: titled } },
        }),
      },
      ctx,
    ),
  test_input_required_result_elicitation: (ctx) =>
    ask({ user_name: nameForm }, ctx),
  test_input_required_result_sampling: (ctx) =>
    ask({ capital_question: sample("Name a capital.") }, ctx),
  test_input_required_result_list_roots: (ctx) =>
    ask({ client_roots: inputRequired.listRoots() }, ctx),
  test_input_required_result_request_state: (ctx) =>
    askInRounds([{ confirm: confirmForm }], ctx),
  test_input_required_result_tampered_state: (ctx) =>
    askInRounds([{ confirm: confirmForm }], ctx),
  test_input_required_result_multiple_inputs: (ctx) =>
    askInRounds(
      [
        {
          user_name: nameForm,
          greeting: sample("Say hello."),
          client_roots: inputRequired.listRoots(),
        },
      ],
      ctx,
    ),
  test_input_required_result_multi_round: (ctx) =>
    askInRounds(
      [{ step1: nameForm }, { step2: form({ color: { type: "string" } }) }],
      ctx,
    ),
  test_input_required_result_capabilities(ctx) {
    const declared =
      ctx.mcpReq.envelope["io.modelcontextprotocol/clientCapabilities"];
    return ask(
      { reply: declared.elicitation ? nameForm : sample("Say hello.") },
      ctx,
    );
  },
};

const string = { type: "string" };

/** The suite looks for each of these keywords in the listing. */
const contactSchema = {
  $schema: "https://json-schema.org/draft/2020-12/schema",
  type: "object",
  $defs: {
    address: {
      $anchor: "addressDef",
      type: "object",
      properties: { city: string },
    },
  },
  properties: {
    address: { $ref: "#/$defs/address" },
    phone: string,
    email: string,
  },
  allOf: [{ anyOf: [{ required: ["phone"] }, { required: ["email"] }] }],
  if: { required: ["address"] },
  then: { required: ["phone"] },
  else: { required: ["email"] },
  additionalProperties: false,
};

const regionSchema = {
  type: "object",
  properties: { region: { ...string, "x-mcp-header": "Region" } },
  required: ["region"],
};

const description = "For the conformance suite.";

function addTools(server: McpServer) {
  for (const [name, run] of Object.entries(plainTools))
    server.registerTool(name, { description }, run);
  const add = (name, inputSchema, run) =>
    server.registerTool(name, { description, inputSchema }, run);
  add("greet", z.object({ name: z.string() }), ({ name }) =>
    say(`Hello, ${name}!`),
  );
  add("test_sampling", z.object({ prompt: z.string() }), ({ prompt }, ctx) =>
    ask({ reply: sample(prompt) }, ctx),
  );
  add(
    "test_elicitation",
    z.object({ message: z.string() }),
    ({ message }, ctx) =>
      ask({ account: form({ username: string, email: string }, message) }, ctx),
  );
  add("json_schema_2020_12_tool", fromJsonSchema(contactSchema), () =>
    say("Saved."),
  );
  add("test_region", fromJsonSchema(regionSchema), ({ region }) => say(region));
}

function addResources(server: McpServer) {
  const add = (name, place, read) =>
    server.registerResource(name, place, { description }, (uri, values) => ({
      contents: [{ uri: uri.href, ...read(values) }],
    }));
  const page = () => ({ mimeType: "text/plain", text: "A page." });
  add("text", "test://static-text", page);
  add("watched", "test://watched-resource", page);
  add("binary", "test://static-binary", () => ({
    mimeType: image.mimeType,
    blob: image.data,
  }));
  add(
    "data",
    new ResourceTemplate("test://template/{id}/data", { list: undefined }),
    ({ id }) => ({
      mimeType: "application/json",
      text: JSON.stringify({ id }),
    }),
  );
  for (const method of ["resources/subscribe", "resources/unsubscribe"])
    server.server.setRequestHandler(method, () => ({}));
}

function addPrompts(server: McpServer) {
  const add = (name, args, get) =>
    server.registerPrompt(
      name,
      { description, ...(args && { argsSchema: z.object(args) }) },
      get,
    );
  add("test_simple_prompt", undefined, () => fromUser(text("Say hello.")));
  add("test_prompt_with_image", undefined, () =>
    fromUser(image, text("Describe it.")),
  );
  add(
    "test_prompt_with_arguments",
    {
      arg1: completable(z.string(), (start) => [`${start}k`]),
      arg2: z.string(),
    },
    ({ arg1, arg2 }) => fromUser(text(`Compare ${arg1} with ${arg2}.`)),
  );
  add(
    "test_prompt_with_embedded_resource",
    { resourceUri: z.string() },
    ({ resourceUri }) => fromUser(embedded(resourceUri), text("Sum it up.")),
  );
  add("test_input_required_result_prompt", undefined, ({ mcpReq }) => {
    const answer = acceptedContent(mcpReq.inputResponses, "user_context");
    return answer
      ? fromUser(text(JSON.stringify(answer)))
      : inputRequired({
          inputRequests: { user_context: form({ context: string }) },
        });
  });
}

export function addCoreFeatures(server: McpServer) {
  addTools(server);
  addResources(server);
  addPrompts(server);
}
