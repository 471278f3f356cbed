import { expect, it } from "vitest";
import * as validators from "../../generated/server-card/validators.js";
import { parseServerCard } from "../../kits/server-card/card.js";
import { testAgreement } from "../support/agreement.js";
import { describeShared, shared } from "../support/availability.js";
import { readFiles } from "../support/folders.js";

const published = shared("published/server-card/schema.json");
const examples = (verdict: string) =>
  Object.values(
    readFiles(shared("published/server-card/examples/ServerCard", verdict)),
  ).map((text) => JSON.parse(text));

describeShared("the built-in Server Card schema", () => {
  it("accepts the published valid examples, and rejects the invalid ones", () => {
    expect(examples("valid").map(parseServerCard)).toHaveLength(2);
    expect(examples("invalid")).toHaveLength(5);
    for (const card of examples("invalid"))
      expect(() => parseServerCard(card)).toThrow("Invalid Server Card");
  });

  testAgreement({
    validators,
    published,
    sources: [
      { inputs: ["server-card"] },
      { inputs: [{ input: published, name: "published" }] },
    ],
    corrections: {
      "Remote has extensionsInfo, as in later commits": ({ Remote }) => {
        Remote.properties.extensionsInfo = {
          type: "object",
          additionalProperties: { type: "object" },
        };
      },
    },
    examples: () =>
      examples("valid").map((value) => ({ definition: "ServerCard", value })),
  });
});
