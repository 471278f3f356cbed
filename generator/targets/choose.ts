import type {
  Formatter,
  FormatterName,
  FormatterOptions,
} from "../format/formatter.js";
import { prepareForWebAssembly } from "../format/webassembly.js";
import { DEFAULT_LANGUAGE, type LanguageName } from "../languages.js";
import type { OutputOptions } from "../options.js";
import { hasJsonSchema } from "./delivery.js";
import type { Language, Target } from "./target.js";

// Each target and formatter is loaded only if it is chosen, since each has libraries of its own.

/** What `targets/NAME/target.ts` exports as `language`. */
export async function loadLanguage(name: LanguageName): Promise<Language> {
  if (name !== DEFAULT_LANGUAGE) await prepareForWebAssembly();
  const loaded: unknown = await import(
    /* @vite-ignore */ `./${name}/target.js`
  );
  return (loaded as { language: Language }).language;
}

/** The targets that write to one output folder. */
export async function chooseTargets(options: OutputOptions): Promise<Target[]> {
  const { reference, package: published, templates = [] } = options;
  const language = await loadLanguage(options.language ?? DEFAULT_LANGUAGE);
  const targets: Target[] = [language];
  if (hasJsonSchema(options))
    targets.push((await import("./schemas/target.js")).schemas);
  if (reference || published) {
    const { createMarkdown } = await import("./markdown/target.js");
    targets.push(createMarkdown(language));
  }
  if (templates.length > 0) {
    targets.push((await import("./templates/target.js")).userTemplates);
  }
  return targets;
}

/** The formatter has the user's configuration as that is now. */
export async function openFormatter(
  name: FormatterName,
  options: FormatterOptions,
): Promise<Formatter> {
  if (name === "web")
    return (await import("../format/web.js")).openWebFormatter(options);
  const loaded: unknown = await import(
    /* @vite-ignore */ `./${name}/format.js`
  );
  return (
    loaded as { openFormatter: (options: FormatterOptions) => Formatter }
  ).openFormatter(options);
}
