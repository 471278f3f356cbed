import { join } from "node:path";
import { expect, test } from "vitest";
import { readDoc } from "./support/docs.js";
import { readFiles, repository } from "./support/folders.js";

const source = ["generator", "runtimes/typescript", "kits", "templates"]
  .flatMap((folder) => Object.values(readFiles(join(repository, folder))))
  .join("\n");

test("each message that the page of symptoms quotes is one of the product's", () => {
  const quoted = [
    ...readDoc("troubleshooting.md").matchAll(/^\| `([^`]+)` +\|/gm),
  ].flatMap(([, message]) => message.split("…").map((part) => part.trim()));
  expect(quoted.length).toBeGreaterThan(20);
  expect(quoted.filter((part) => !source.includes(part))).toEqual([]);
});
