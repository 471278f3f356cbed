import { cached } from "../../../model/cached.js";
import {
  findCover,
  type Cover,
  type UnevaluatedKeyword,
} from "../../../model/cover.js";
import { planUnion, type Dispatch } from "../../../model/dispatch.js";
import type { Facts } from "../../../model/facts.js";
import {
  toDisjointType,
  type DisjointType,
} from "../../../model/json-types.js";
import { getOwn } from "../../../model/json.js";
import { findLengthBeforePatterns } from "../../../model/parts.js";
import {
  isAnything,
  type DefinitionId,
  type Schema,
  type SchemaObject,
} from "../../../model/schema.js";
import {
  printCall,
  printDict,
  printList,
  printString,
  printTuple,
  printValue,
} from "../text.js";
import { translatePattern } from "./patterns.js";

// A schema becomes one expression. Its rules stand in the order in which the
// TypeScript validators apply them, since that decides which issue is reported.

/** What writing a check needs from the file around it. */
export type Writer = {
  facts: Facts;
  runtime: (file: string, name: string) => string;
  /** The check of a schema inside the one in hand. */
  check: (schema: Schema) => string;
  /** The code, or a name for it if it is too long to write twice. */
  repeatable: (code: string) => string;
  reference: (id: DefinitionId) => string;
};

type Keywords = Record<string, string | false | undefined>;

const TYPE_CHECKS = {
  null: "null",
  boolean: "a_boolean",
  integer: "an_integer",
  number: "a_number",
  string: "a_string",
  array: "an_array",
  object: "an_object",
};

export function checkOf(schema: Schema, writer: Writer): string {
  const runtime = (name: string) => writer.runtime("checks", name);
  if (typeof schema === "boolean")
    return runtime(schema ? "anything" : "nothing");
  const apply = (name: string, ...parts: string[]) =>
    printCall(runtime(name), parts);
  const mayBe = (type: DisjointType) =>
    schema.type?.map(toDisjointType).includes(type) ?? true;
  const rules = (type: DisjointType, keywordsOf: typeof objectKeywords) => {
    const keywords = mayBe(type) ? keywordsOf(schema, writer) : {};
    if (!Object.values(keywords).some(Boolean)) return [];
    return printCall(writer.runtime("rules", `${type}_rules`), [], keywords);
  };
  const unevaluated = (
    type: DisjointType,
    keyword: UnevaluatedKeyword,
    name: string,
  ) => {
    const { [keyword]: others = true, ...siblings } = schema;
    if (isAnything(others) || !mayBe(type)) return [];
    const cover = findCover(siblings, keyword, writer.facts.lookup);
    if (cover === "all") return [];
    return printCall(writer.runtime("unevaluated", name), [
      writer.check(others),
      coverCode(cover, keyword, writer),
    ]);
  };
  const { if: test, then: met = true, else: unmet = true } = schema;

  const steps = [
    schema.enum ? apply("among", ...schema.enum.map(printValue)) : [],
    rules("number", numberKeywords),
    rules("string", stringKeywords),
    rules("array", arrayKeywords),
    rules("object", objectKeywords),
    schema.$ref ? writer.reference(schema.$ref) : [],
    (schema.allOf ?? []).filter((part) => !isAnything(part)).map(writer.check),
    schema.not === undefined ? [] : apply("none_of", writer.check(schema.not)),
    test === undefined || (isAnything(met) && isAnything(unmet))
      ? []
      : apply("when", ...[test, met, unmet].map(writer.check)),
    schema.anyOf ? unionCode(schema, "anyOf", writer) : [],
    schema.oneOf ? unionCode(schema, "oneOf", writer) : [],
    unevaluated("array", "unevaluatedItems", "unevaluated_items"),
    unevaluated("object", "unevaluatedProperties", "unevaluated_properties"),
  ].flat();

  const [first, second] = steps;
  const [type, otherType] = schema.type ?? [];
  const longest = mayBe("string")
    ? findLengthBeforePatterns(schema, writer.facts.lookup)
    : undefined;
  if (type && !otherType && !first && longest === undefined)
    return runtime(TYPE_CHECKS[type]);
  if (!schema.type && !second && longest === undefined)
    return first ?? runtime("anything");
  const types = schema.type ? printString(schema.type.join(" ")) : "None";
  return printCall(
    runtime("schema"),
    [types, ...steps],
    numbers({ max_length: longest }),
  );
}

function numbers(bounds: Record<string, number | undefined>): Keywords {
  return Object.fromEntries(
    Object.entries(bounds).map(([name, bound]) => [name, bound?.toString()]),
  );
}

/** The check of a schema, unless it is absent or allows anything. */
function optional(schema: Schema | undefined, writer: Writer): string | false {
  return schema !== undefined && !isAnything(schema) && writer.check(schema);
}

function patternCode(source: string, { runtime, repeatable }: Writer): string {
  const { python, units } = translatePattern(source);
  const parts = python === source ? [source] : [source, python];
  return repeatable(
    printCall(runtime("values", "Pattern"), parts.map(printString), {
      units: units && "True",
    }),
  );
}

function numberKeywords(schema: SchemaObject): Keywords {
  return numbers({
    minimum: schema.minimum,
    exclusive_minimum: schema.exclusiveMinimum,
    maximum: schema.maximum,
    exclusive_maximum: schema.exclusiveMaximum,
    multiple_of: schema.multipleOf,
  });
}

function stringKeywords(
  { minLength, maxLength, pattern }: SchemaObject,
  writer: Writer,
): Keywords {
  return {
    ...numbers({ min_length: minLength, max_length: maxLength }),
    pattern: pattern !== undefined && patternCode(pattern, writer),
  };
}

function arrayKeywords(schema: SchemaObject, writer: Writer): Keywords {
  const { prefixItems, contains } = schema;
  return {
    ...numbers({ min_items: schema.minItems, max_items: schema.maxItems }),
    prefix_items: prefixItems && printList(prefixItems.map(writer.check)),
    items: optional(schema.items, writer),
    ...(contains !== undefined && {
      contains: writer.check(contains),
      ...numbers({
        min_contains: schema.minContains,
        max_contains: schema.maxContains,
      }),
    }),
    unique_items: schema.uniqueItems && "True",
  };
}

function objectKeywords(schema: SchemaObject, writer: Writer): Keywords {
  const { properties = {}, required = [], patternProperties = {} } = schema;
  const byKey = <Value>(
    entries: Record<string, Value> = {},
    codeOf: (value: Value) => string,
  ) =>
    Object.keys(entries).length > 0 &&
    printDict(
      Object.entries(entries).map(([key, value]) => [key, codeOf(value)]),
    );
  const patterns = Object.keys(patternProperties).map((source) =>
    printTuple([
      patternCode(source, writer),
      writer.check(getOwn(patternProperties, source) ?? true),
    ]),
  );
  return {
    properties: byKey(properties, writer.check),
    required: required.length > 0 && printValue(required),
    pattern_properties: patterns.length > 0 && printList(patterns),
    additional_properties: optional(schema.additionalProperties, writer),
    property_names: optional(schema.propertyNames, writer),
    dependent_required: byKey(schema.dependentRequired, printValue),
    dependent_schemas: byKey(schema.dependentSchemas, writer.check),
    ...numbers({
      min_properties: schema.minProperties,
      max_properties: schema.maxProperties,
    }),
  };
}

function unionCode(
  schema: SchemaObject,
  keyword: "anyOf" | "oneOf",
  writer: Writer,
): string {
  const runtime = (name: string) => writer.runtime("unions", name);
  const branch = (each: Schema) => writer.repeatable(writer.check(each));
  const codeOf = (choice: Dispatch): string => {
    if (choice.kind === "pass") return writer.check(true);
    if (choice.kind === "try") {
      const [first = false, second] = choice.members;
      if (second === undefined) return branch(first);
      return printCall(
        runtime(keyword === "anyOf" ? "any_of" : "one_of"),
        choice.members.map(branch),
      );
    }
    const cases = choice.cases.flatMap(({ value, dispatch }) =>
      value === undefined
        ? []
        : printTuple([printValue(value), codeOf(dispatch)]),
    );
    const absent = choice.cases.find(({ value }) => value === undefined);
    return printCall(runtime("by_tag"), [printString(choice.tag), ...cases], {
      absent: absent && codeOf(absent.dispatch),
      otherwise: choice.otherwise && codeOf(choice.otherwise),
    });
  };
  const types = [...planUnion(schema, keyword, writer.facts)];
  if (types.length === 0) return writer.check(false);
  return printCall(
    runtime("by_type"),
    [],
    Object.fromEntries(types.map(([type, choice]) => [type, codeOf(choice)])),
  );
}

function coverCode(
  outer: Cover,
  keyword: UnevaluatedKeyword,
  writer: Writer,
): string {
  const branchCode = cached((schema: Schema) =>
    writer.repeatable(codeOf(findCover(schema, keyword, writer.facts.lookup))),
  );
  const some = (items: string[]) =>
    items.length > 0 && printList([...new Set(items)]);
  function codeOf(cover: Cover): string {
    const record = writer.runtime("unevaluated", "Cover");
    if (cover === "all") return printCall(record, [], { everything: "True" });
    const { parts, branches } = cover;
    const leading = Math.max(
      0,
      ...parts.map(({ prefixItems = [] }) => prefixItems.length),
    );
    const members =
      keyword === "unevaluatedItems"
        ? {
            leading: leading > 0 && `${leading}`,
            contains: some(
              parts.flatMap(({ contains }) =>
                contains === undefined ? [] : writer.check(contains),
              ),
            ),
          }
        : {
            names: some(
              parts.flatMap(({ properties = {} }) =>
                Object.keys(properties).map(printString),
              ),
            ),
            patterns: some(
              parts
                .flatMap(({ patternProperties = {} }) =>
                  Object.keys(patternProperties),
                )
                .map((source) => patternCode(source, writer)),
            ),
          };
    const conditional = branches.map(({ schema, test, holds }) =>
      printTuple([
        writer.repeatable(writer.check(test)),
        printValue(holds),
        branchCode(schema),
      ]),
    );
    return printCall(record, [], { ...members, branches: some(conditional) });
  }
  return codeOf(outer);
}
