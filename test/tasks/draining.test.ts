import { expect, test } from "vitest";
import { ask, eventually, held, serve, text, wire, word } from "./server.js";
import { describeStores } from "./stores.js";

// What else a closing server does with its tasks is in test/production/stopping.test.ts.

describeStores("a draining server", (kind) => {
  test("takes answers, polls, cancellations and retries for what it runs, and no new call", async () => {
    const { tool, runs, run } = held();
    const server = await serve([ask, tool], { kind, drainMs: 600_000 });
    const plain = wire(server.url, { capabilities: { elicitation: {} } });
    const [asking, cancelled, last] = [
      await server.start("ask"),
      await server.start("held"),
      await server.start("held"),
    ];
    const { requestState } = await plain.call("ask");
    await server.until(asking, { status: "input_required" });
    await run(1);

    const closed = server.close();
    expect((await server.call("held")).refused).toBeDefined();
    await server.update(asking, { q: word("in time") });
    await server.until(asking, { result: text("in time") });
    const retry = { requestState, inputResponses: { q: word("direct") } };
    expect(await plain.call("ask", {}, retry)).toMatchObject(text("direct"));
    await server.cancel(cancelled);
    await eventually(() => expect(runs[0].signal.aborted).toBe(true));
    runs[1].finish("last");
    await closed;

    const next = await serve([tool], { kind, place: server.place });
    expect(await next.get(last)).toMatchObject({ result: text("last") });
    expect([runs.length, server.errors]).toEqual([2, []]);
  });
});
