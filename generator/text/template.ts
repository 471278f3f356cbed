import type { HelperDelegate, HelperOptions } from "handlebars";
import { cached } from "../model/cached.js";
import { compileTemplate } from "./compiled-templates.js";

const loadTemplate = cached(compileTemplate);

/** Prints whole lines, or nothing. `{{> doc description}}` calls one, and indents what it prints. */
export type Block = (subject: never, options: HelperOptions) => string;

/** What a template may call. */
export type Vocabulary = {
  helpers?: Record<string, (...given: never[]) => unknown>;
  /** A string names another template, which is rendered in that place. */
  blocks?: Record<string, Block | string>;
};

/** For `{{#if (is legacy true)}}` and `{{#if (any meta fields)}}`. As in `if`, an empty list is false. */
const CONDITIONS: Record<string, HelperDelegate> = {
  is: (value: unknown, other: unknown) => value === other,
  // Handlebars adds its own options as the last argument.
  any: (...values: unknown[]) =>
    values
      .slice(0, -1)
      .some((value) => (Array.isArray(value) ? value.length > 0 : value)),
};

/** Renders `templates/NAME.hbs`. Nothing is escaped: text from a schema must pass through a helper of its language. */
export function render(
  name: string,
  data: object,
  { helpers, blocks = {} }: Vocabulary = {},
): string {
  const partials = Object.entries(blocks).map(([key, block]) => [
    key,
    typeof block === "string" ? loadTemplate(block) : block,
  ]);
  return loadTemplate(name)(data, {
    helpers: { ...CONDITIONS, ...helpers },
    partials: Object.fromEntries(partials) as Record<string, never>,
  });
}
