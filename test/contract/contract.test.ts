import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { parse } from "yaml";
import { readModel } from "../../generator/commands/read-model.js";
import { generate, probe } from "../../generator/index.js";
import { loadLanguage } from "../../generator/targets/choose.js";
import { createSpec } from "../../generator/tools/probe/negotiation.js";
import { createPeer } from "../../generator/tools/probe/peer.js";
import { playScenario } from "../../generator/tools/probe/scenarios.js";
import { startProgram } from "../../generator/tools/program.js";
import { describeWith } from "../support/availability.js";
import { scratch } from "../support/folders.js";
import { openClientTransport, startClient } from "./client-transport.js";

/** It only catches a hang. */
const TIMEOUT_MS = 60_000;

/** The features that some of the probe's own checks are about. */
const CHECKED_FEATURES = {
  legacy: ["modernOnly"],
  capabilities: ["capabilities"],
  subscription: ["subscriptions"],
  "name-header": ["nameHeader"],
};

const inputs = ["base", "contract", "rival", "channel"].map((name) =>
  join(import.meta.dirname, "extensions", name),
);
const { model } = await readModel({ inputs });
const spec = createSpec(model, model.modules);

/** Each scenario, with the keys of its file that only this test reads. */
const cases = model.modules.flatMap((extension, index) => {
  const file = readFileSync(join(inputs[index], "scenarios.yaml"), "utf8");
  return parse(file).scenarios.map((written, place) => ({
    extension,
    scenario: extension.scenarios[place],
    needs: written["x-needs"] ?? [],
    isRaw: written["x-raw"] || written.steps.some((step) => "declare" in step),
  }));
});

const languages = await Promise.all(
  readdirSync(join(import.meta.dirname, "languages")).map(async (name) => ({
    name,
    supports: (await loadLanguage(name)).hosts[0].supports,
    ...(await import(`./languages/${name}/language.ts`)).default,
  })),
);

const running = [];
afterAll(() => Promise.all(running.map((program) => program.close())));

/** Makes a function that does its work once for each language. */
function oncePerLanguage(work) {
  const done = new Map();
  return (language) => {
    if (!done.has(language)) done.set(language, work(language));
    return done.get(language);
  };
}

const build = oncePerLanguage(
  async ({ name, out = "generated", create, prepare }) => {
    const folder = scratch();
    cpSync(join(import.meta.dirname, "languages", name), folder, {
      recursive: true,
    });
    create?.(folder);
    await generate({ inputs, language: name, out, cwd: folder, format: false });
    return { folder, ...(await prepare(folder)) };
  },
);

const startHttpServer = oncePerLanguage(async (language) => {
  const { folder, server } = await build(language);
  let onLine;
  const printed = new Promise((resolve) => (onLine = resolve));
  const program = await startProgram([...server, "http"], folder, onLine);
  running.push(program);
  const url = await Promise.race([printed, program.ended]);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  return url;
});

const startLanguageClient = oncePerLanguage(async (language) => {
  const { folder, client } = await build(language);
  const started = await startClient(client, folder);
  running.push(started);
  return started;
});

/** How a client reaches a language's server. Another language's client starts it from another folder. */
async function locateServer(language, transport) {
  if (transport === "http") return { url: await startHttpServer(language) };
  const { folder, server } = await build(language);
  const inFolder = ["sh", "-c", 'cd "$0" && exec "$@"', folder];
  return { command: [...inFolder, ...server, "stdio"] };
}

/** Why a pair of languages cannot play a scenario. */
function findLack(pair, { needs }) {
  for (const { name, supports } of pair) {
    const feature = needs.find((each) => supports[each] !== true);
    if (feature) return `${name} lacks ${feature}: ${supports[feature]}`;
  }
  return undefined;
}

const passed = new Set();

/** Declares a test for each scenario. `play` gives the probe's check of one. */
function testScenarios(chosen, pair, play) {
  test.for(chosen.map((each) => [each.scenario.name, each]))(
    "%s",
    async ([, each], { skip }) => {
      const lack = findLack(pair, each);
      if (lack) skip(lack);
      const { outcome, detail, step } = await play(each);
      if (outcome === "skipped") skip(detail);
      expect(outcome, `${detail}\n${JSON.stringify(step?.received)}`).toBe(
        "passed",
      );
      passed.add(each);
    },
  );
}

function testProbe(server, transport, legacy) {
  const playable = cases.filter((each) => !findLack([server], each));
  let checks;
  beforeAll(async () => {
    ({ checks } = await probe({
      inputs: inputs.filter((_, index) =>
        playable.some(({ extension }) => extension === model.modules[index]),
      ),
      ...(await locateServer(server, transport)),
      legacy,
      scenarios: playable.map(({ scenario }) => scenario.name),
      timeoutMs: TIMEOUT_MS,
    }));
  });
  test("The probe's own checks pass", () => {
    const own = checks.filter(
      ({ name }) =>
        name !== "scenario" &&
        !findLack([server], { needs: CHECKED_FEATURES[name] ?? [] }),
    );
    expect(own.filter(({ outcome }) => outcome === "failed")).toEqual([]);
    expect(own.filter(({ name }) => name === "advertised")).not.toEqual([]);
  });
  testScenarios(cases, [server], ({ scenario }) =>
    checks.find(({ subject }) => subject === scenario.name),
  );
}

/** An SDK's client opens its session's stream in the background, and misses what the server sends before that. */
async function awaitSessionStream(transport, peer) {
  let isOpen = false;
  const { signal } = new AbortController();
  await transport.listen({ signal, hear: () => (isOpen = true) });
  const ring = { method: "com.example/contract-base.ring" };
  await vi.waitUntil(async () => {
    await peer.call(ring, { bell: "test" }, spec.declared);
    return isOpen;
  }, TIMEOUT_MS);
}

function testClient(client, server, transport, legacy) {
  let session;
  beforeAll(async () => {
    const through = openClientTransport(
      await startLanguageClient(client),
      await locateServer(server, transport),
      legacy,
    );
    session = {
      ...spec,
      peer: createPeer(through, TIMEOUT_MS),
      ...(legacy && { legacy: { stateless: false } }),
    };
    const needs = ["connectionNotifications"];
    if (
      legacy &&
      transport === "http" &&
      !findLack([client, server], { needs })
    )
      await awaitSessionStream(through, session.peer);
  });
  testScenarios(
    cases.filter(({ isRaw }) => !isRaw),
    [client, server],
    ({ extension, scenario }) => playScenario(session, extension, scenario),
  );
}

/** A scenario cannot change its caller within a session. */
function testSessions(server) {
  test("A legacy session serves only the caller that opened it", async () => {
    const url = await startHttpServer(server);
    async function send(caller, session, message, method = "POST") {
      const response = await fetch(url, {
        method,
        headers: {
          accept: "application/json, text/event-stream",
          "content-type": "application/json",
          ...(caller && { authorization: `Bearer ${caller}` }),
          ...(session && { "mcp-session-id": session }),
          ...(session && { "mcp-protocol-version": "2025-11-25" }),
        },
        body: message && JSON.stringify({ jsonrpc: "2.0", ...message }),
      });
      await (message ? response.text() : response.body?.cancel());
      return response;
    }
    const params = {
      protocolVersion: "2025-11-25",
      capabilities: {},
      clientInfo: { name: "contract", version: "1" },
    };
    const opening = { id: 0, method: "initialize", params };
    const { headers } = await send("ada", undefined, opening);
    const session = headers.get("mcp-session-id");
    await send("ada", session, { method: "notifications/initialized" });
    const ping = { id: 1, method: "ping" };
    for (const other of ["bo", undefined]) {
      for (const asked of [[ping], [undefined, "GET"], [undefined, "DELETE"]])
        expect((await send(other, session, ...asked)).status).toBe(
          server.foreignSessionStatus ?? 404,
        );
    }
    expect((await send("ada", session, ping)).status).toBe(200);
  });
}

const { CONTRACT: only } = process.env;

for (const server of languages) {
  if (!only || only === server.name) {
    const { what, isAvailable = true } = server.needs ?? {};
    describeWith(what, isAvailable, `sessions of ${server.name}`, () =>
      testSessions(server),
    );
  }
  for (const client of [{ name: "probe" }, ...languages]) {
    if (only && only !== server.name && only !== client.name) continue;
    const { what, isAvailable = true } =
      [server.needs, client.needs].find((need) => need && !need.isAvailable) ??
      {};
    for (const transport of ["http", "stdio"]) {
      for (const connection of ["modern", "legacy"]) {
        const title = `${client.name} → ${server.name}, ${transport}, ${connection}`;
        const legacy = connection === "legacy";
        describeWith(what, isAvailable, title, () =>
          client.prepare
            ? testClient(client, server, transport, legacy)
            : testProbe(server, transport, legacy),
        );
      }
    }
  }
}

test.skipIf(only)("every scenario was played somewhere", () => {
  const unplayed = cases.filter((each) => !passed.has(each));
  expect(unplayed.map(({ scenario }) => scenario.name)).toEqual([]);
});
