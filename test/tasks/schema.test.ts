import { expect, test } from "vitest";
import * as validators from "../../generated/tasks/validators.js";
import { readModel } from "../../generator/commands/read-model.js";
import {
  compileWithAjv,
  NUMBER_CORRECTIONS,
  testAgreement,
} from "../support/agreement.js";
import { describeShared, shared } from "../support/availability.js";

const published = shared("published/tasks/current/schema.json");
const sources = [
  { inputs: ["tasks"] },
  { inputs: [shared("examples/published-tasks")] },
];

const handle = {
  taskId: "1",
  status: "input_required",
  createdAt: "",
  lastUpdatedAt: "",
  ttlMs: null,
};
const sampling = {
  method: "sampling/createMessage",
  params: { messages: [], maxTokens: 1, metadata: { seed: null } },
};
const examples = () => [
  {
    definition: "GetTaskResult",
    value: { resultType: "complete", ...handle, inputRequests: { sampling } },
  },
  {
    definition: "UpdateTaskRequest",
    value: {
      jsonrpc: "2.0",
      id: 1,
      method: "tasks/update",
      params: {
        taskId: "1",
        inputResponses: {
          size: { action: "accept", content: { metres: 1.5 } },
        },
      },
    },
  },
];

describeShared("the built-in Tasks schema", () => {
  test("has every published definition that the core lacks, and the same methods", async () => {
    const [ours, theirs] = await Promise.all(
      sources.map(async (source) => (await readModel(source)).model),
    );
    const names = ({ definitions }) =>
      definitions
        .filter(({ origin }) => origin === "declared")
        .map(({ name }) => name);
    const own = compileWithAjv(published).definitions.filter(
      (name) => !names(ours.core).includes(name),
    );
    expect(names(ours.modules[0]).sort()).toEqual(own.sort());
    const table = ({ modules: [{ methods, notifications }] }) =>
      Object.fromEntries(
        [...methods, ...notifications].map(({ method, from, results }) => [
          method,
          { from, results },
        ]),
      );
    expect(table(ours)).toEqual(table(theirs));
  });

  testAgreement({
    validators,
    published,
    sources,
    examples,
    corrections: NUMBER_CORRECTIONS,
  });
});
