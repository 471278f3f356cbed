import { camelCase, constantCase, pascalCase, snakeCase } from "change-case";
import Handlebars from "handlebars";
import { refuse } from "../../diagnostics/report.js";
import { indexDefinitions } from "../../model/lookup.js";
import type { Model, Module } from "../../model/view.js";
import type { OutputFile } from "../../output-file.js";
import type { LoadedTemplate, Target } from "../target.js";

/** The user's own Handlebars templates. */
export const userTemplates: Target = {
  emit({ templates, view }) {
    const model = view();
    return templates.flatMap((each) => emitTemplate(each, model));
  },
  formatter: "web",
};

/** Renders a template over the model: once, or once for each input if `path` has `{name}` in it. */
function emitTemplate(
  { file, text, path }: LoadedTemplate,
  model: Model,
): OutputFile[] {
  // Strict, so that a misspelt key is an error and not a gap in the output.
  const template = Handlebars.compile(text.replaceAll("\r\n", "\n"), {
    noEscape: true,
    strict: true,
  });
  const cased = (convert: (text: string) => string) => (value: unknown) =>
    convert(String(value));
  const helpers = {
    json: (value: unknown) => JSON.stringify(value ?? null),
    eq: (left: unknown, right: unknown) => left === right,
    resolve: indexDefinitions([model.core, ...model.modules]),
    camelCase: cased(camelCase),
    pascalCase: cased(pascalCase),
    snakeCase: cased(snakeCase),
    constantCase: cased(constantCase),
  };
  const render = (module?: Module) => {
    try {
      return template({ ...model, module }, { helpers });
    } catch (error) {
      throw explainTemplateError(error as TemplateError, file);
    }
  };
  if (!path.includes("{name}")) return [{ path, text: render() }];
  return model.modules.map((module) => ({
    path: path.split("{name}").join(module.name),
    text: render(module),
  }));
}

type TemplateError = Error & { lineNumber?: number; column?: number };

/** Handlebars gives a place in the message of a syntax error, and in the fields of other errors. */
function explainTemplateError(
  { message, lineNumber, column = 0 }: TemplateError,
  file: string,
) {
  const line = lineNumber ?? Number(/on line (\d+)/.exec(message)?.[1] ?? 1);
  const at = { file, line, column: column + 1 };
  const missing = /^"(.*)" not defined in /.exec(message)?.[1];
  if (missing !== undefined) {
    return refuse(
      `There is no key or helper "${missing}" here.`,
      "Put a key that may be absent inside {{#if}}.",
      at,
    );
  }
  const lines = message.replace(/ - \d+:\d+$/, "").split("\n");
  const cause = lines.findLast((each) => !/^-*\^$/.test(each));
  return refuse(
    `The template has an error: ${cause ?? message}.`,
    undefined,
    at,
  );
}
