import type { JsonType } from "./json-types.js";
import type { JsonValue } from "./json.js";
import type { Position } from "./position.js";
import type { DefinitionId, SchemaObject } from "./schema.js";

/**
 * The structure of a value, as a type in any language would show it: `allOf` is
 * merged, and keywords beside a union are part of each member. A shape admits
 * every valid value that uses only declared fields. The schema stays the judge
 * of what is valid. One shape object may stand in several places.
 */
export type Shape = Annotations & {
  /** What the structure does not show, such as `not`, `if` and `contains`. */
  conditions?: SchemaObject[];
  /** The same value as a union of the outcomes of its conditions, where they are few. */
  byCondition?: Shape;
  /** The definitions that were merged into this shape. */
  bases?: DefinitionId[];
  /** In a member of a union that no tag or type singles out: the members as written that a value matches if it is this one. */
  picked?: SchemaObject[];
} & Structure;

type Structure =
  /** With `tooComplex`, the unions at that place combine in too many ways to list. */
  | { kind: "any"; tooComplex?: Position }
  | { kind: "none" }
  | { kind: "reference"; id: DefinitionId }
  | { kind: "scalar"; type: Exclude<JsonType, "array" | "object"> }
  /** If a number in `values` is rounded, `exact` lists the JSON text of each value that was written. */
  | { kind: "enum"; values: JsonValue[]; exact?: string[] }
  | { kind: "array"; items: Shape }
  /** The items past the first `required` are optional. `rest` is the shape of any further ones. */
  | { kind: "tuple"; items: Shape[]; required: number; rest: Shape }
  /** An object that names none of its keys. */
  | { kind: "map"; values: Shape }
  | {
      kind: "object";
      fields: Field[];
      /** The fields whose names match a pattern. */
      patterns: { pattern: string; shape: Shape }[];
      /** All other fields. Absent where the author said nothing: they are valid, but no part of the type. */
      others?: Shape;
    }
  | {
      kind: "union";
      members: Shape[];
      /** Whether structure written beside the union was merged into each member. */
      merged: boolean;
      /** The field that tells the objects apart, with its values for each member. A member that is no object has none. */
      tag?: { field: string; values: JsonValue[][] };
      /** Without `tag`: a field that tells the objects apart where it is present. */
      optionalTag?: string;
    }
  /** References to definitions that are recursive or too large to merge, and what is added to them. */
  | { kind: "intersection"; members: Shape[] };

export type ShapeOf<Kind extends Shape["kind"]> = Extract<
  Shape,
  { kind: Kind }
>;

export type Field = { name: string; required: boolean; shape: Shape };

/** What is written in place about a value. A definition that it refers to has its own. */
export type Annotations = {
  description?: string;
  deprecated?: true;
  default?: JsonValue;
  /** The JSON text of `default`, if a number in it is rounded. */
  exactDefault?: string;
  /** Set if `default` is not a valid value. */
  invalidDefault?: true;
  /** Bounds, patterns and formats. Of several bounds of one keyword, only the tightest is here. `exact` is the text of a rounded one. */
  limits?: { keyword: string; value: string | number | true; exact?: string }[];
};

/** How many members merging may add to a union before it is `tooComplex`. */
export const MOST_MEMBERS = 4096;

export const ANY: Shape = { kind: "any" };
export const NONE: Shape = { kind: "none" };
