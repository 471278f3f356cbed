import type { HelperDelegate } from "handlebars";
import { cached } from "../model/cached.js";
import { compileTemplate } from "./compiled-templates.js";

const getTemplate = cached(compileTemplate);

/** Renders `templates/NAME.hbs`. Nothing is escaped: the data holds text that is already safe where it goes. */
export function render(
  name: string,
  data: object,
  helpers: Record<string, HelperDelegate> = {},
): string {
  return getTemplate(name)(data, { helpers });
}
