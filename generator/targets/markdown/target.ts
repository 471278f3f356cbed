import type { OutputFile } from "../../output-file.js";
import { escapeLine } from "../../text/markdown.js";
import { createSampler } from "../../values/sampler.js";
import { getPackage } from "../delivery.js";
import { addNotice } from "../shared/notice.js";
import type { Target, TargetInput } from "../target.js";
import { emitReference } from "./reference.js";

type ReferencePage = OutputFile & { module: string };

/** A reference page for each extension, and the README of a package in any language. */
export const markdown: Target = {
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
      ...readme(pages, input),
    ].map(addNotice);
  },
  formatter: "prettier",
};

/** The pages of the user's own extensions, or failing those, of the built-ins. */
function readme(pages: ReferencePage[], { options, builtIns }: TargetInput) {
  const published = getPackage(options);
  if (!published) return [];
  const own = pages.filter(({ module }) => !builtIns.includes(module));
  const text =
    (own.length > 0 ? own : pages).map((page) => page.text).join("\n") ||
    `# ${escapeLine(published.name)}\n\n${escapeLine(published.description ?? "")}`;
  return [{ path: "README.md", text: `${text.trim()}\n` }];
}
