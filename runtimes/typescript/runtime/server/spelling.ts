import type { Fields } from "../extension.js";

// TypeScript checks an object literal for unknown fields where it is assigned or passed,
// but not where an inline function returns it. These types make that check for handlers.

type Answer<Handler> = Handler extends (...args: never) => infer Returned
  ? Awaited<Returned>
  : never;

type KeyOf<T> = T extends object ? keyof T : never;

type At<T, Key> = T extends object ? T[Key & keyof T] : never;

/** A recursive type would never end, so the search stops this many objects deep. */
type MaxDepth = 4;

/** The paths of the fields that `Wanted` lacks. An open object takes any, and an interface or a class is left alone. */
type UnknownFields<
  Given,
  Wanted,
  Above extends unknown[] = [],
> = unknown extends Given | Wanted
  ? never
  : Above["length"] extends MaxDepth
    ? never
    : Given extends readonly (infer Item)[]
      ? UnknownFields<Item, At<Wanted, number>, [...Above, Given]>
      : Given extends Fields
        ? string extends keyof Given
          ? never
          : [KeyOf<Wanted>] extends [never]
            ? never
            : {
                [Key in keyof Given & string]: Key extends KeyOf<Wanted>
                  ? `${Key}.${UnknownFields<Given[Key], At<Wanted, Key>, [...Above, Given]>}`
                  : Given[Key] extends undefined
                    ? never
                    : Key;
              }[keyof Given & string]
        : never;

type UnknownFieldsByHandler<Given, Handlers> = {
  [Name in keyof Given]-?: UnknownFields<
    Answer<Given[Name]>,
    Answer<At<Handlers, Name>>
  >;
};

type CompileErrors<Found> = {
  [Name in keyof Found]: [Found[Name]] extends [never]
    ? unknown
    : { "returns an unknown field": Found[Name] };
};

/** Makes it a compile error for a handler to return a field that its result does not have. */
export type NoUnknownFields<Given, Handlers> = [
  UnknownFieldsByHandler<Given, Handlers>[keyof Given & keyof Handlers] &
    string,
] extends [never]
  ? unknown
  : {
      handlers: Given &
        NoInfer<CompileErrors<UnknownFieldsByHandler<Given, Handlers>>>;
    };
