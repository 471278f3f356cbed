/** The files of the extension `shop`, with a request for each name. */
export function shop(names = ["buy"], manifest = {}) {
  const request = (name) => ({
    description: `Does ${name}.`,
    type: "object",
    properties: { method: { const: `com.example/shop.${name}` } },
  });
  const definitions = names.flatMap((name) => [
    [`${name}Request`, request(name)],
    [`${name}Result`, { type: "object" }],
  ]);
  return {
    "shop/extension.json": {
      id: "com.example/shop",
      schema: "./schema.json",
      ...manifest,
    },
    "shop/schema.json": { $defs: Object.fromEntries(definitions) },
  };
}

/** A schema with no messages. */
export const card = {
  "card.json": {
    title: "Card",
    type: "object",
    properties: { name: { type: "string" } },
  },
};
