import {
  findCover,
  type Cover,
  type UnevaluatedKeyword,
} from "../../../model/cover.js";
import {
  isAnything,
  type Schema,
  type SchemaObject,
} from "../../../model/schema.js";
import { namePart } from "./function-names.js";
import { printDeclaredKeys } from "./keywords.js";
import type { KeywordEmitter } from "./statements.js";
import { printList, printIf } from "./statements.js";
import { chooseCheck } from "./use.js";
import { printCheckFunction, type ValidatorFile } from "./validator-file.js";

// Checks keep no record of what they looked at. Instead, the code for an
// `unevaluated*` keyword lists the fields or items that the schemas beside it cover.

const MEMBERS = {
  unevaluatedItems: {
    covered: printCoveredItems,
    coverType: "Items",
    checkOthers: "otherItems",
  },
  unevaluatedProperties: {
    covered: printDeclaredKeys,
    coverType: "Name",
    checkOthers: "otherProperties",
  },
} as const;

export function createUnevaluatedEmitter(
  keyword: UnevaluatedKeyword,
): KeywordEmitter {
  return (schema, name, file) => {
    const { [keyword]: others = true, ...siblings } = schema;
    if (isAnything(others)) return [];
    const cover = findCover(siblings, keyword, file.lookup);
    if (cover === "all") return [];
    const check = chooseCheck(others, namePart(name, "unevaluated"), file);
    const except = printCover(cover, keyword, name, file);
    const line = `${file.call(MEMBERS[keyword].checkOthers, "value", check, except)};`;
    // A subschema that fails covers nothing, so each of its fields would be reported as well.
    return cover.branches.length > 0 ? printIf("!run.issues", [line]) : [line];
  };
}

/** An expression for the list of covered fields or items. */
function printCover(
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
    const check = chooseCheck(test, namePart(name, "branch"), file);
    const covered = printBranchCover(schema, keyword, name, file);
    const outcomes = holds ? `${covered} : []` : `[] : ${covered}`;
    return `...(${file.call("matches", "value", check)} ? ${outcomes})`;
  });
  return printList([...new Set(always), ...sometimes]);
}

/** A branch with branches of its own gets a function, since writing shared ones out could double the code at each level. */
function printBranchCover(
  schema: Schema,
  keyword: UnevaluatedKeyword,
  name: string,
  file: ValidatorFile,
): string {
  const cover = findCover(schema, keyword, file.lookup);
  const code = () => printCover(cover, keyword, name, file);
  if (cover === "all" || cover.branches.length === 0) return code();
  const wanted = name.replace(/^check/, "coveredIn");
  const declared = file.declare(keyword, schema, wanted, (name) => {
    const type = `${file.runtime(MEMBERS[keyword].coverType)}[]`;
    return printCheckFunction(name, [`return ${code()};`], file, type);
  });
  return `${declared}(run, value)`;
}

function printCoveredItems(
  schema: SchemaObject,
  name: string,
  file: ValidatorFile,
) {
  const { prefixItems, contains } = schema;
  const leading = prefixItems ? [`${prefixItems.length}`] : [];
  if (contains === undefined) return leading;
  return [...leading, chooseCheck(contains, namePart(name, "contains"), file)];
}
