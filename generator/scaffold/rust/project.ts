import type { HelperOptions } from "handlebars";
import type { Report } from "../../diagnostics/report.js";
import { isJsonObject, type JsonObject } from "../../model/json.js";
import { createLookup } from "../../model/lookup.js";
import { createVocabulary, nameService } from "../../targets/rust/bindings.js";
import { createContext, type EmitContext } from "../../targets/rust/context.js";
import { listDependencies } from "../../targets/rust/crate.js";
import { createFile } from "../../targets/rust/file.js";
import { printJsonText } from "../../targets/rust/text.js";
import { emitTypes } from "../../targets/rust/types.js";
import { render } from "../../text/template.js";
import type { NewFile } from "../../write/new-folder.js";
import {
  toPackageName,
  type Project,
  type ProjectLanguage,
} from "../project.js";
import { renderFiles } from "../render.js";
import {
  listServed,
  renderGenerateFiles,
  servesAny,
  type Served,
} from "../without-kits.js";

const OUT = "src/generated";
const HANDLERS = "src/handlers";
const RUSTFMT_WIDTH = 100;

export const project: ProjectLanguage = {
  output: { language: "rust", out: OUT },
  withRuntime: false,
  startCommand: "cargo run",
  serves: servesAny,
  listFilesAbove(folder) {
    const data = { crate: toCrate(folder), dependencies: listDependencies() };
    const content = render("rust/scaffold/Cargo.toml", data);
    return [{ path: "Cargo.toml", content }];
  },
  isHandlerFile: (path) => path.startsWith(`${HANDLERS}/`),
  files: renderProject,
};

/** Cargo refuses a program whose name starts with a digit, or is that of one of its own folders. */
function toCrate(folder: string): string {
  return toPackageName(folder).replace(
    /^(?=\d|(?:build|deps|examples|incremental)$)/,
    "mcp-",
  );
}

async function renderProject(
  given: Project,
  report: Report,
): Promise<NewFile[]> {
  const { folder, model, inputs } = given;
  const context = createContext({ model, lookup: createLookup(model) });
  const extensions = listServed(given, "rust", report).map((served) =>
    describeExtension(served, context),
  );
  const data = {
    name: toPackageName(folder),
    crate: toCrate(folder),
    out: OUT,
    extensions,
    modules: extensions.map(({ module }) => module).sort(),
    hasCalls: extensions.some(({ samples }) => samples.length > 0),
    hasCopies: inputs.some(({ files }) => files.length > 0),
  };
  const json = (value: JsonObject) => printJsonText(JSON.stringify(value));
  const getPath = (module: string) => `generated::${context.getFolder(module)}`;
  const sources = [
    ...["main", "server", "client", "handlers", "tests"].map((name) =>
      createFile(`src/${name}.rs`, context).render(
        `scaffold/src/${name}`,
        data,
        { helpers: { json } },
      ),
    ),
    ...extensions.map((each) => {
      const { helpers, blocks } = createVocabulary(
        each.service,
        context,
        getPath,
      );
      return createFile(each.path, context).render("scaffold/src/stubs", each, {
        helpers: { ...helpers, signature },
        blocks,
      });
    }),
  ];
  const others = [".gitignore", "README.md"];
  return [
    ...sources.map(({ path, text }) => ({ path, content: text })),
    ...(await renderFiles("rust/scaffold", others, data, folder)),
    ...(await renderGenerateFiles(given, project.output)),
  ];
}

function describeExtension(served: Served, context: EmitContext) {
  const { service, settings, clientSettings } = served;
  // The types claim their names first, as they do in the output.
  emitTypes(service.name, context);
  const named = nameService(service, context);
  const module = context.getFolder(service.name);
  return {
    ...named,
    service,
    module,
    path: `${HANDLERS}/${module}.rs`,
    settings,
    clientSettings,
    samples: named.calls.flatMap((call) => {
      const found = served.calls.find(
        ({ method }) => method.name === call.name,
      );
      if (!found) return [];
      const hasMeta = call.params?.envelope.includes("_meta");
      return {
        ...call,
        sample: hasMeta ? addMeta(found.params) : found.params,
      };
    }),
  };
}

/** A type that is built on the core's params requires these keys, which the client then replaces. */
function addMeta(params: JsonObject): JsonObject {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "",
    "io.modelcontextprotocol/clientCapabilities": {},
    ...(isJsonObject(params["_meta"]) && params["_meta"]),
  };
  return { ...params, _meta };
}

/** `{{#signature}}` joins the lines of a function's signature where rustfmt would, since the user's files are formatted. */
function signature(this: unknown, { fn }: HelperOptions): string {
  const lines = fn(this);
  const joined = lines
    .replace(/,\n *\)/, ")")
    .replace(/\(\n */, "(")
    .replace(/,\n */g, ", ");
  return joined.trimEnd().length <= RUSTFMT_WIDTH ? joined : lines;
}
