import { upperFirst } from "../../model/identifiers.js";
import type { Lookup } from "../../model/lookup.js";
import type { DefinitionId } from "../../model/schema.js";
import type { Field, Shape } from "../../model/shape.js";
import { printCode, printTable } from "../../text/markdown.js";
import { escapeCell, printProseLine, type ResolveLink } from "./prose.js";

export type Page = {
  lookup: Lookup;
  resolveLink: ResolveLink;
  /** The Markdown that names a definition, and links to it if it is on the page. */
  mention: (id: DefinitionId) => string;
};

/** Shapes that nest deeper than this inside one cell are only named by their kind. */
const DEEPEST = 4;

/** A table of an object's fields, or the type of any other value. */
export function describeValue(shape: Shape, page: Page): string {
  const resolved = followReferences(shape, page);
  const fields = listCommonFields(resolved);
  const sections =
    fields.length > 0
      ? [
          printTable(
            ["Field", "Type", "Required", "Description"],
            listFieldRows(fields, "", page),
          ),
          ...describeMembers(resolved, fields, page),
          ...listKeyRules(resolved, page).map((rule) => `${upperFirst(rule)}.`),
        ]
      : [`Type: ${printType(shape, page)}`];
  const comments = listMemberComments(resolved, page);
  if (comments.length > 0)
    sections.push(comments.map((line) => `- ${line}`).join("\n"));
  const keywords = (resolved.conditions ?? [])
    .flatMap(Object.keys)
    .filter((keyword) => keyword !== "at");
  if (keywords.length > 0) {
    const list = [...new Set(keywords)].map(printCode).join(", ");
    sections.push(`The schema sets further conditions, with ${list}.`);
  }
  return sections.join("\n\n");
}

/** A line for each member of a union that has a comment of its own. */
function listMemberComments(shape: Shape, page: Page): string[] {
  if (shape.kind !== "union") return [];
  return shape.members.flatMap((member) =>
    member.description && member.description !== shape.description
      ? `${printType(member, page, 1)}: ${printProseLine(member.description, page.resolveLink)}`
      : [],
  );
}

/** What an object allows under the keys that it does not name. */
function listKeyRules(shape: Shape, page: Page, depth = 0): string[] {
  if (shape.kind !== "object") return [];
  const { patterns, others } = shape;
  const rules = patterns.map(
    (each) =>
      `keys that match ${printCode(each.pattern)}: ${printType(each.shape, page, depth + 1)}`,
  );
  if (!others || others.kind === "any") return rules;
  return [...rules, `other keys: ${printType(others, page, depth + 1)}`];
}

function followReferences(shape: Shape, page: Page): Shape {
  return shape.kind === "reference"
    ? followReferences(page.lookup(shape.id).shape, page)
    : shape;
}

/** The fields of an object, or those that were merged into every object of a union. */
function listCommonFields(shape: Shape): Field[] {
  if (shape.kind === "object") return shape.fields;
  if (shape.kind !== "union" || !shape.merged) return [];
  const [first = [], ...others] = shape.members
    .map(listCommonFields)
    .filter((fields) => fields.length > 0);
  return first.flatMap((field) => {
    const twins = others.map((fields) => findTwin(field, fields));
    if (twins.includes(undefined)) return [];
    const required = [field, ...twins].every((each) => each?.required);
    return { ...field, required };
  });
}

function findTwin({ name, shape }: Field, fields: Field[]): Field | undefined {
  return fields.find((field) => field.name === name && field.shape === shape);
}

/** What each member of a union adds to the fields that all have. */
function describeMembers(shape: Shape, common: Field[], page: Page): string[] {
  if (shape.kind !== "union") return [];
  const members = shape.members.map((member) => {
    if (member.kind !== "object") return printType(member, page, 1);
    if (member.bases) return member.bases.map(page.mention).join(" and ");
    const fields = member.fields.filter(
      (field) => findTwin(field, common)?.required !== field.required,
    );
    return printType({ ...member, fields }, page, 1);
  });
  return [`It is also ${[...new Set(members)].join(" or ")}.`];
}

/** An object without a name is spelt out under its field: `author.name`, `lines[].text`. */
function listFieldRows(
  fields: Field[],
  prefix: string,
  page: Page,
): string[][] {
  return fields.flatMap(({ name, required, shape }) => {
    const [inner, separator] =
      shape.kind === "array" ? [shape.items, "[]."] : [shape, "."];
    const nested = inner.kind === "object" ? inner.fields : [];
    const comments = [
      printProseLine(shape.description, page.resolveLink),
      ...listMemberComments(inner, page).map((line) => `• ${line}`),
    ].filter(Boolean);
    return [
      [
        printCode(prefix + name),
        printType(shape, page),
        required ? "yes" : "no",
        (shape.deprecated && !shape.description?.includes("Deprecated:")
          ? "Deprecated. "
          : "") + escapeCell(comments.join("<br>")),
      ],
      ...listFieldRows(nested, prefix + name + separator, page),
    ];
  });
}

/** At depth 0 an object's fields have rows of their own. Deeper, they are listed in line. */
function printType(shape: Shape, page: Page, depth = 0): string {
  const text =
    depth > DEEPEST ? shape.kind : printStructure(shape, page, depth);
  const notes = [
    ...(shape.limits ?? []),
    ...(shape.default === undefined
      ? []
      : [
          {
            keyword: "default",
            value: shape.default,
            exact: shape.exactDefault,
          },
        ]),
  ]
    .map(
      ({ keyword, value, exact }) =>
        `${keyword} ${printCode(exact ?? JSON.stringify(value))}`,
    )
    // A union with `null` repeats the limits of its other member.
    .filter((note) => shape.kind !== "union" || !text.includes(note));
  return notes.length > 0 ? `${text} (${notes.join(", ")})` : text;
}

function printStructure(shape: Shape, page: Page, depth: number): string {
  const inner = (each: Shape) => printType(each, page, depth + 1);
  switch (shape.kind) {
    case "any":
      return "any value";
    case "none":
      return "not allowed";
    case "reference":
      return page.mention(shape.id);
    case "scalar":
      return shape.type;
    case "enum":
      return (shape.exact ?? shape.values.map((v) => JSON.stringify(v)))
        .map((text) => printCode(text))
        .join(" or ");
    case "array":
      return shape.items.kind === "any"
        ? "array"
        : `array of ${printType(shape.items, page, depth)}`;
    case "tuple":
      return `tuple of ${shape.items.map(inner).join(", ")}`;
    case "map":
      return shape.values.kind === "any"
        ? "object"
        : `map of ${inner(shape.values)}`;
    case "object": {
      const fields = (depth === 0 ? [] : shape.fields).map(
        ({ name, required, shape: value }) => {
          const key = printCode(required ? name : `${name}?`);
          return value.kind === "any" ? key : `${key}: ${inner(value)}`;
        },
      );
      const all = [...fields, ...listKeyRules(shape, page, depth)];
      return all.length > 0 ? `object with (${all.join(", ")})` : "object";
    }
    case "union":
      return [...new Set(shape.members.map(inner))].join(" or ");
    case "intersection":
      return shape.members.map(inner).join(" and ");
  }
}
