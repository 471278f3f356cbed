// In dist/, `build-command.ts` replaces this module with templates that are compiled already.
import { readFileSync } from "node:fs";
import Handlebars from "handlebars";
import { packageRoot } from "../own-package.js";

export const TEMPLATES = new URL("templates/", packageRoot);

export const TEMPLATE_OPTIONS = { noEscape: true };

export function compileTemplate(name: string): Handlebars.TemplateDelegate {
  const text = readFileSync(new URL(`${name}.hbs`, TEMPLATES), "utf8");
  return Handlebars.compile(text, TEMPLATE_OPTIONS);
}
