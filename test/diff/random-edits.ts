import { Ajv2020 } from "ajv/dist/2020.js";
import { splitPointer } from "../../generator/model/json.js";
import { createLookup } from "../../generator/model/lookup.js";
import { diffModules } from "../../generator/tools/diff/diff.js";
import { evaluate } from "../../generator/values/evaluate.js";
import {
  createRandom,
  createRandomCases,
  damage,
  sampleValue,
} from "../support/random-schemas.js";
import { makeEverydaySchema, mutate, reroot } from "./edits.js";
import { buildVersion, message, object, ref } from "./versions.js";

const HOLDER = object({ value: ref("Root") }, ["value"]);

/** Each edit gets a method that takes or returns its `Root`. They share an extension, so that the core is analysed once. */
function toExtension(edits, side, way) {
  return Object.fromEntries(
    edits.flatMap((edit, index) => {
      const $defs = {
        ...edit[side],
        Request: message(
          `sample/${index}`,
          way === "params" ? HOLDER : object({}),
        ),
        Result: way === "params" ? object({}) : HOLDER,
      };
      const text = JSON.stringify($defs).replaceAll(
        "#/$defs/",
        `#/$defs/Case${index}X`,
      );
      return Object.entries(JSON.parse(text)).map(([name, schema]) => [
        `Case${index}X${name}`,
        schema,
      ]);
    }),
  );
}

/** The two versions, and for each edit the changes that affect its method. */
export async function diffEdits(edits, way) {
  const before = await buildVersion(toExtension(edits, "before", way));
  const after = await buildVersion(toExtension(edits, "after", way));
  const { changes } = diffModules(before, after);
  return {
    versions: { before, after },
    changes: edits.map((_, index) =>
      changes.filter(({ methods }) => methods.includes(`sample/${index}`)),
    ),
  };
}

/** Random schemas with one or two edits, and the same edits undone. */
function makeEdits(seed, count) {
  const random = createRandom(seed);
  const documents = createRandomCases({
    seed,
    schemas: count / 2,
    values: 0,
  }).flatMap(({ schema }) => [
    reroot(schema.$defs, random.pick(["Root", "A", "B", "C"])),
    { Root: makeEverydaySchema(random) },
  ]);
  return documents.flatMap((before) => {
    const edit = (current) => mutate(current, random.pick(documents), random);
    const after = random.oneIn(4) ? edit(edit(before)) : edit(before);
    return [
      { before, after },
      { before: after, after: before },
    ];
  });
}

/** Ajv's errors for a value of a definition, or of the request, params or result that holds `Root`. */
function askAjv($defs, name, value) {
  const ajv = new Ajv2020({
    strict: false,
    allErrors: true,
    verbose: true,
    ownProperties: true,
    meta: false,
    inlineRefs: false,
    validateSchema: false,
    code: { optimize: false },
  });
  const holder = name === "Request" ? object({ params: HOLDER }) : HOLDER;
  const schema = name in $defs ? ref(name) : holder;
  ajv.validate({ $defs, ...schema }, value);
  return ajv.errors ?? [];
}

/** Values that follow the keywords of either version, blends of two of those, and values that differ from one of those in a single place. */
function listValues(edit, random) {
  const found = [edit.before, edit.after].flatMap(($defs) => {
    const document = { $defs };
    return random.times(80, 80, () =>
      sampleValue(document, document, random, 4),
    );
  });
  const merged = found.map((value) => ({
    ...Object(value),
    ...Object(random.pick(found)),
  }));
  const all = [
    ...found,
    ...merged.filter((value) => !(0 in value)),
    ...found.map((value) => damage(value, random)),
  ];
  return [
    ...new Map(all.map((value) => [JSON.stringify(value), value])).values(),
  ];
}

/** The names that an old peer would not send: new optional fields, and those that only a new member of a union requires. */
function listNewFields({ before, after }, changes) {
  const listRequired = ($defs) =>
    [...JSON.stringify($defs).matchAll(/"required":(\[.*?\])/g)].flatMap(
      ([, names]) => JSON.parse(names),
    );
  const [old, current] = [before, after].map(listRequired);
  const count = (names, name) => names.filter((other) => other === name).length;
  return changes.flatMap(({ rule, pointer }) => {
    if (rule === "field-added") return splitPointer(pointer).at(-1);
    return rule === "union-member-added"
      ? current.filter((name) => count(current, name) > count(old, name))
      : [];
  });
}

/** Whether Ajv rejects a value only because a required field, or an item of a tuple, is missing. */
function onlyLacks(errors) {
  const isLack = ({ keyword, parentSchema, data }) =>
    ["required", "dependentRequired"].includes(keyword) ||
    (keyword === "minItems" && parentSchema.prefixItems?.length > data.length);
  return (
    errors.some(isLack) &&
    errors.every((error) => isLack(error) || error.keyword === "if")
  );
}

/**
 * Holds `diff` to its promises on random edits. Gives each broken promise, and
 * counts that show how often each was put to the test.
 */
export async function checkRandomEdits(seed, count) {
  const edits = makeEdits(seed, count);
  const random = createRandom(seed);
  const inParams = await diffEdits(edits, "params");
  const inResult = await diffEdits(edits, "result");
  const { before, after } = inParams.versions;
  const lookups = {
    before: createLookup(before.model),
    after: createLookup(after.model),
  };
  const failures = [];
  const seen = {
    edits: edits.length,
    rejected: 0,
    lacking: 0,
    passed: 0,
    witnesses: 0,
  };

  for (const [index, edit] of edits.entries()) {
    const id = `sample#Case${index}XRoot`;
    const [params, result] = [inParams.changes[index], inResult.changes[index]];
    const fail = (promise, value, changes) =>
      failures.push({
        promise,
        value,
        ...edit,
        changes: changes.map(
          ({ level, rule, pointer }) => `${level} ${rule} ${pointer}`,
        ),
      });
    const has = (changes, level) =>
      changes.some((change) => change.level === level);
    // Ajv misjudges the `unevaluated` keywords, so only our evaluator judges those.
    const trustsAjv = !JSON.stringify(edit).includes("unevaluated");

    const newFields = listNewFields(edit, params).map((name) => `"${name}":`);
    const verdicts = listValues(edit, random)
      .filter(
        (value) =>
          !newFields.some((key) => JSON.stringify(value).includes(key)),
      )
      .map((value) => {
        const accepts = (side) =>
          evaluate([lookups[side](id).schema], value, lookups[side]);
        return { value, old: accepts("before"), current: accepts("after") };
      });
    const rejected = verdicts.find(
      ({ old, current }) => old.valid && !current.valid,
    );
    const admitted = verdicts.filter(
      ({ old, current }) => !old.valid && current.valid,
    );
    const lacking = admitted
      .filter(({ old }) =>
        old.issues.every(({ keyword }) => /required|minItems/i.test(keyword)),
      )
      .slice(0, 2)
      .find(
        ({ value }) =>
          trustsAjv && onlyLacks(askAjv(edit.before, "Root", value)),
      );

    if (rejected) seen.rejected++;
    if (lacking) seen.lacking++;
    if (!has(params, "breaking")) seen.passed++;
    if (rejected && !has(params, "breaking"))
      fail("params that are now rejected break", rejected.value, params);
    if (lacking && !has(result, "breaking"))
      fail("a result that may lack something breaks", lacking.value, result);
    const different = rejected ?? admitted[0];
    if (different && result.every(({ level }) => level === "safe"))
      fail("no change of a result's values is safe", different.value, result);

    for (const change of params) {
      if (change.witness?.validIn === "old" && change.level !== "breaking")
        fail("a witness of harm breaks", change.witness, params);
    }
    for (const { definition, witness } of [...params, ...result]) {
      if (!witness || !trustsAjv) continue;
      seen.witnesses++;
      const name = definition.replace(/^Case\d+X/, "");
      const [own, other] =
        witness.validIn === "old"
          ? [edit.before, edit.after]
          : [edit.after, edit.before];
      if (
        askAjv(own, name, witness.value).length > 0 ||
        askAjv(other, name, witness.value).length === 0
      )
        fail("only one version accepts a witness", witness, [
          ...params,
          ...result,
        ]);
    }
  }
  return { failures, seen };
}
