import type { OutputFile } from "../../output-file.js";
import { escapeLine } from "../../text/markdown.js";
import { createSampler } from "../../values/sampler.js";
import { getPackage, listPackageSubjects } from "../delivery.js";
import { addNotice } from "../shared/notice.js";
import type { Language, Target, TargetInput } from "../target.js";
import { emitReference } from "./reference.js";

type ReferencePage = OutputFile & { module: string };

/** A reference page for each extension, and the README of a package in the given language. */
export function createMarkdown(language: Language): Target {
  return {
    emit(input) {
      const sampler = createSampler(input.model);
      const pages = input.services
        .filter(({ kind }) => kind === "extension")
        .map((service) => ({
          ...emitReference(service, input, (id) => sampler.minimal(id)),
          module: service.name,
        }));
      return [
        ...(input.options.reference ? pages : []),
        ...emitReadme(pages, language, input),
      ].map(addNotice);
    },
    formatter: "web",
  };
}

/** How to install and import the package, and then the pages of the extensions that it is for. */
function emitReadme(
  pages: ReferencePage[],
  language: Language,
  input: TargetInput,
): OutputFile[] {
  const published = getPackage(input.options);
  if (!published) return [];
  const subjects = listPackageSubjects(input);
  const blocks = [
    `# ${escapeLine(published.name)}`,
    escapeLine(published.description ?? ""),
    language.introducePackage(published.name, subjects, input),
    ...pages
      .filter(({ module }) => subjects.some(({ name }) => name === module))
      .map(({ text }) => text),
  ];
  const text = blocks.map((block) => block.trim()).filter(Boolean);
  return [{ path: "README.md", text: `${text.join("\n\n")}\n` }];
}
