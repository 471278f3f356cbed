import type { LanguageName } from "../languages.js";
import type { ProjectLanguage } from "./project.js";

export async function loadProjectLanguage(
  name: LanguageName,
): Promise<ProjectLanguage> {
  const loaded: unknown = await import(
    /* @vite-ignore */ `./${name}/project.js`
  );
  return (loaded as { project: ProjectLanguage }).project;
}
