import type {
  Formatter,
  FormatterName,
  FormatterOptions,
} from "../format/formatter.js";
import { DEFAULT_LANGUAGE, type LanguageName } from "../languages.js";
import type { OutputOptions } from "../options.js";
import type { Language, Target } from "./target.js";

// Each target and formatter is loaded only if it is chosen, since each has libraries of its own.

/** What `targets/NAME/target.ts` exports as `language`. */
export async function loadLanguage(name: LanguageName): Promise<Language> {
  const loaded: unknown = await import(
    /* @vite-ignore */ `./${name}/target.js`
  );
  return (loaded as { language: Language }).language;
}

/** The targets that write to one output folder. */
export async function chooseTargets({
  language = DEFAULT_LANGUAGE,
  reference,
  package: published,
  templates = [],
}: OutputOptions): Promise<Target[]> {
  const targets: Target[] = [await loadLanguage(language)];
  if (reference || published)
    targets.push((await import("./markdown/target.js")).markdown);
  if (templates.length > 0) {
    targets.push((await import("./templates/target.js")).userTemplates);
  }
  return targets;
}

/** Prettier, or what `targets/NAME/format.ts` opens. It has the user's configuration as that is now. */
export async function openFormatter(
  name: FormatterName,
  options: FormatterOptions,
): Promise<Formatter> {
  if (name === "prettier")
    return (await import("../format/prettier.js")).openPrettier(options);
  const loaded: unknown = await import(
    /* @vite-ignore */ `./${name}/format.js`
  );
  return (
    loaded as { openFormatter: (options: FormatterOptions) => Formatter }
  ).openFormatter(options);
}
