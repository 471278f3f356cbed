import { append } from "../../model/collections.js";
import { isUnsafeInteger } from "../../model/exact-numbers.js";
import { getJsonType } from "../../model/json-types.js";
import { toJsonKey, type JsonValue } from "../../model/json.js";
import { NOWHERE } from "../../model/position.js";
import type { Schema } from "../../model/schema.js";
import { ANY, type Shape, type ShapeOf } from "../../model/shape.js";
import type { JsonText, ScalarType } from "./declarations.js";
import { listConstants, type ShapeReader } from "./shapes.js";

/** A member of a union or of a list of constants, before it has a type. */
export type MemberShape = {
  /** An enum here has constants of one scalar type. */
  shape: Shape;
  /** Where it stands among the members as they are written, from 1. */
  position: number;
  tagValues: JsonValue[];
  /** What a valid value of the union satisfies if it is this member. */
  schema: Schema;
};

/** A union's tag, unless JavaScript has rounded one of its values. */
export function findExactTag(shape: Shape): ShapeOf<"union">["tag"] {
  const tag = shape.kind === "union" ? shape.tag : undefined;
  return tag?.values.flat().some(isUnsafeInteger) ? undefined : tag;
}

/** The members that need a type each. Constants are grouped by their type, and a member that another covers is left out. */
export function listMemberShapes(
  union: ShapeOf<"union" | "enum">,
  reader: ShapeReader,
): MemberShape[] {
  const tag = findExactTag(union);
  const members: MemberShape[] = [];
  const constants = new Map<string, JsonText[]>();
  const written = union.kind === "union" ? union.members : [union];
  for (const [index, shape] of written.entries()) {
    const member = {
      shape,
      position: index + 1,
      tagValues: tag?.values[index] ?? [],
      schema: toSchema(shape, reader),
    };
    const id = reader.findRepeatedDefinition(shape, tag?.field);
    if (id) members.push({ ...member, shape: { kind: "reference", id } });
    else if (shape.kind !== "enum") members.push(member);
    else {
      for (const text of listConstants(shape)) {
        const type = getConstantType(text);
        // The group stands where its first constant does.
        if (!constants.has(type))
          members.push({ ...member, shape: { ...shape, exact: [text] } });
        append(constants, type, text);
      }
    }
  }
  const grouped = members.map((member) => {
    if (member.shape.kind !== "enum") return member;
    const type = getConstantType(member.shape.exact?.[0] ?? "null");
    return { ...member, ...groupConstants(type, constants.get(type) ?? []) };
  });
  return removeCovered(grouped);
}

/** One member as written can give a shape for each JSON type, so the schema also says which type this is. */
function toSchema(shape: Shape, reader: ShapeReader): Schema {
  const { picked } = shape;
  if (shape.kind === "reference" && !picked)
    return { at: NOWHERE, $ref: shape.id };
  const type =
    shape.kind === "scalar" ? [shape.type] : reader.listJsonTypes(shape);
  return { at: NOWHERE, type, ...(picked && { allOf: picked }) };
}

export function getConstantType(text: JsonText) {
  if (/^-?\d+$/.test(text)) return "integer";
  return getJsonType(JSON.parse(text) as JsonValue);
}

/** No language has a type for a constant array or object, so it gets the type of any. */
function groupConstants(
  type: ScalarType | "null" | "array" | "object",
  texts: JsonText[],
): Pick<MemberShape, "shape" | "schema"> {
  const exact = [...new Set(texts)];
  const values = exact.map((text) => JSON.parse(text) as JsonValue);
  const isRounded = values.map(toJsonKey).join() !== exact.join();
  const schema: Schema = {
    at: NOWHERE,
    enum: values,
    ...(isRounded && { exact: { enum: exact } }),
  };
  if (type === "null") return { schema, shape: { kind: "scalar", type } };
  if (type === "array") return { schema, shape: { kind: type, items: ANY } };
  if (type === "object") return { schema, shape: { kind: "map", values: ANY } };
  return { schema, shape: { kind: "enum", values, exact } };
}

/** Leaves out a second reference to a definition, and the scalars beside one of their type that has no limits. */
function removeCovered(members: MemberShape[]): MemberShape[] {
  const firsts = new Map<string, MemberShape>();
  for (const member of members) {
    const { shape } = member;
    const key = shape.kind === "reference" ? shape.id : getScalarType(shape);
    const isWhole = shape.kind !== "enum" && !shape.limits;
    if (key === undefined || !isWhole) continue;
    const first = firsts.get(key);
    if (first) first.tagValues = [...first.tagValues, ...member.tagValues];
    else firsts.set(key, member);
  }
  return members.filter((member) => {
    const { shape } = member;
    const key = shape.kind === "reference" ? shape.id : getScalarType(shape);
    if (key === "integer" && firsts.has("number")) return false;
    return key === undefined || (firsts.get(key) ?? member) === member;
  });
}

function getScalarType(shape: Shape): string | undefined {
  if (shape.kind === "scalar") return shape.type;
  const [first] = shape.kind === "enum" ? listConstants(shape) : [];
  return first && getConstantType(first);
}
