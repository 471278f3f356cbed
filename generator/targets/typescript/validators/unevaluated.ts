import {
  isAnything,
  type Schema,
  type SchemaObject,
} from "../../../model/schema.js";
import {
  findCover,
  type Cover,
  type UnevaluatedKeyword,
} from "../../../model/cover.js";
import { list, when } from "./code.js";
import { partName } from "./function-names.js";
import { declaredKeys } from "./objects.js";
import type { KeywordEmitter } from "./statements.js";
import { checkFunction, type ValidatorFile } from "./validator-file.js";
import { checkOf } from "./use.js";

// Checks keep no record of what they looked at. Instead, the code for an
// `unevaluated*` keyword lists the members that the schemas beside it cover.

const MEMBERS = {
  unevaluatedItems: {
    covered: coveredItems,
    coverType: "Items",
    checkOthers: "otherItems",
  },
  unevaluatedProperties: {
    covered: declaredKeys,
    coverType: "Name",
    checkOthers: "otherProperties",
  },
} as const;

export function unevaluated(keyword: UnevaluatedKeyword): KeywordEmitter {
  return (schema, name, file) => {
    const { [keyword]: others = true, ...siblings } = schema;
    if (isAnything(others)) return [];
    const cover = findCover(siblings, keyword, file.lookup);
    if (cover === "all") return [];
    const check = checkOf(others, partName(name, "unevaluated"), file);
    const except = coverCode(cover, keyword, name, file);
    const line = `${file.call(MEMBERS[keyword].checkOthers, "value", check, except)};`;
    // A branch with a mistake in it covers nothing, and its members would all be blamed.
    return cover.branches.length > 0 ? when("!run.faults", [line]) : [line];
  };
}

/** An expression for the list of covered members. */
function coverCode(
  cover: Cover,
  keyword: UnevaluatedKeyword,
  name: string,
  file: ValidatorFile,
): string {
  if (cover === "all") return "[true as const]";
  const always = cover.parts.flatMap((part) =>
    MEMBERS[keyword].covered(part, name, file),
  );
  const sometimes = cover.branches.map(({ schema, test, holds }) => {
    const check = checkOf(test, partName(name, "branch"), file);
    const covered = branchCode(schema, keyword, name, file);
    const outcomes = holds ? `${covered} : []` : `[] : ${covered}`;
    return `...(${file.call("matches", "value", check)} ? ${outcomes})`;
  });
  return list([...new Set(always), ...sometimes]);
}

/** A branch with branches of its own gets a function, since writing shared ones out could double the code at each level. */
function branchCode(
  schema: Schema,
  keyword: UnevaluatedKeyword,
  name: string,
  file: ValidatorFile,
): string {
  const cover = findCover(schema, keyword, file.lookup);
  const code = () => coverCode(cover, keyword, name, file);
  if (cover === "all" || cover.branches.length === 0) return code();
  const wanted = name.replace(/^check/, "coveredIn");
  const declared = file.declare(keyword, schema, wanted, (name) => {
    const type = `${file.runtime(MEMBERS[keyword].coverType)}[]`;
    return checkFunction(name, [`return ${code()};`], file, type);
  });
  return `${declared}(run, value)`;
}

function coveredItems(schema: SchemaObject, name: string, file: ValidatorFile) {
  const { prefixItems, contains } = schema;
  const leading = prefixItems ? [`${prefixItems.length}`] : [];
  if (contains === undefined) return leading;
  return [...leading, checkOf(contains, partName(name, "contains"), file)];
}
