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
type Strays<Given, Wanted, Above extends unknown[] = []> = unknown extends
  Given | Wanted
  ? never
  : Above["length"] extends MaxDepth
    ? never
    : Given extends readonly (infer Item)[]
      ? Strays<Item, At<Wanted, number>, [...Above, Given]>
      : Given extends Fields
        ? string extends keyof Given
          ? never
          : [KeyOf<Wanted>] extends [never]
            ? never
            : {
                [Key in keyof Given & string]: Key extends KeyOf<Wanted>
                  ? `${Key}.${Strays<Given[Key], At<Wanted, Key>, [...Above, Given]>}`
                  : Given[Key] extends undefined
                    ? never
                    : Key;
              }[keyof Given & string]
        : never;

type StraysOf<Given, Handlers> = {
  [Member in keyof Given]-?: Strays<
    Answer<Given[Member]>,
    Answer<At<Handlers, Member>>
  >;
};

type Refusals<Found> = {
  [Member in keyof Found]: [Found[Member]] extends [never]
    ? unknown
    : { "returns an unknown field": Found[Member] };
};

/** Infers the `Given` handlers. It adds nothing unless a field is misspelt, so other errors keep their plain messages. */
export type WellSpelt<Given, Handlers> = [
  StraysOf<Given, Handlers>[keyof Given & keyof Handlers] & string,
] extends [never]
  ? unknown
  : {
      handlers: Given & NoInfer<Refusals<StraysOf<Given, Handlers>>>;
    };
