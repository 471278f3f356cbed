export type Construct = {
  name: string;
  schema: unknown;
  /** Definitions beside the schema, which is itself named `Subject`. */
  $defs?: object;
  type: string;
  /** Valid values, which the type must accept. */
  accepts?: unknown[];
  /** Values that must be compile errors. */
  rejects?: unknown[];
};

export const string = { type: "string" };
export const number = { type: "number" };
export const ref = (name: string) => ({ $ref: `#/$defs/${name}` });
export const object = (properties: object, more: object = {}) => ({
  type: "object",
  properties,
  ...more,
});
/** An object that requires all its fields. */
export const record = (properties: object, more: object = {}) =>
  object(properties, { required: Object.keys(properties), ...more });
