/**
 * The languages that bindings are written in, by the name of their folders. This is the one
 * place that lists them: all else is found in `targets/NAME/`, `scaffold/NAME/`,
 * `templates/NAME/` and `runtimes/NAME/`.
 */
export const LANGUAGES = {
  typescript: "TypeScript",
  python: "Python",
  go: "Go",
  rust: "Rust",
} as const;

export type LanguageName = keyof typeof LANGUAGES;

export const LANGUAGE_NAMES = Object.keys(LANGUAGES) as LanguageName[];

export const DEFAULT_LANGUAGE = "typescript" satisfies LanguageName;
