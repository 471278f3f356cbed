import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { lint } from "../../generator/index.js";
import { LANGUAGE_NAMES } from "../../generator/languages.js";
import { FEATURES } from "../../generator/plan/features.js";
import { repository } from "../support/folders.js";

const folders = readdirSync(join(import.meta.dirname, "extensions")).map(
  (name) => join(import.meta.dirname, "extensions", name),
);
const readAll = (file) =>
  folders.map((folder) => parse(readFileSync(join(folder, file), "utf8")));
const readFormat = (name) =>
  JSON.parse(
    readFileSync(join(repository, `schemas/${name}.schema.json`), "utf8"),
  );

/** The paths of the keys that a schema defines and none of the values uses. `*` stands for any name or index. */
function listUnused(root, values, schema = root, path = "") {
  const { $ref, properties = {}, additionalProperties, items } = schema;
  const objects = values.filter((value) => typeof value === "object");
  const alike = [
    $ref && root.definitions[$ref.split("/").at(-1)],
    schema.then,
    schema.else,
  ];
  const inner = objects.flatMap(Object.values);
  return [
    ...alike.flatMap((other) =>
      other ? listUnused(root, values, other, path) : [],
    ),
    ...[additionalProperties, items].flatMap((other) =>
      other ? listUnused(root, inner, other, `${path}/*`) : [],
    ),
    ...Object.entries(properties).flatMap(([key, other]) => {
      const found = objects.flatMap((object) =>
        key in object ? [object[key]] : [],
      );
      return found.length > 0
        ? listUnused(root, found, other, `${path}/${key}`)
        : `${path}/${key}`;
    }),
  ];
}

test("the contract uses every key of the manifest", () => {
  const unused = listUnused(readFormat("extension"), readAll("extension.yaml"));
  // What is inside these says only where files come from. Nothing of it reaches the wire.
  const isOfFiles = (path) =>
    /^\/(\$schema|(schema|patches|kit)\/.*)$/.test(path);
  expect(unused.filter((path) => !isOfFiles(path))).toEqual([]);
});

test("a key that the manifest gains is found unused, at any depth", () => {
  const format = readFormat("extension");
  format.properties.stage = {};
  format.properties.methods.additionalProperties.properties.retry = {};
  expect(listUnused(format, readAll("extension.yaml"))).toEqual(
    expect.arrayContaining(["/stage", "/methods/*/retry"]),
  );
});

test("the contract uses every key of a scenario", () => {
  const unused = listUnused(readFormat("scenarios"), readAll("scenarios.yaml"));
  expect(unused).toEqual(["/$schema"]);
});

test("a scenario names each feature that a language may lack, and no other", () => {
  const needed = readAll("scenarios.yaml")
    .flatMap(({ scenarios }) => scenarios)
    .flatMap((scenario) => scenario["x-needs"] ?? []);
  // The core allows input_required only on three of its own methods, so `lint` refuses a design that needs this one.
  const unusable = "inputWithNameHeader";
  // The core forbids a server to send this code, so the contract cannot demand it.
  const forbidden = "retiredErrorCode";
  expect(new Set([...needed, unusable, forbidden])).toEqual(
    new Set(Object.keys(FEATURES)),
  );
});

test("lint finds no error in the contract", async () => {
  const { findings } = await lint({ inputs: folders });
  expect(findings.filter(({ level }) => level === "error")).toEqual([]);
});

test("every language is in the contract", () => {
  const languages = readdirSync(join(import.meta.dirname, "languages"));
  expect(languages.sort()).toEqual([...LANGUAGE_NAMES].sort());
});
