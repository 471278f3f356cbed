// Node's module hooks in the process that runs a Zod module. They let it be
// TypeScript, and note where each of its schemas is made.
import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import type { InitializeHook, LoadHook, ResolveHook } from "node:module";
import { dirname } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { ts } from "@ts-morph/common";
import { isDownload, isModule, isTypeScript } from "../forms.js";
import { readImportOptions, isInPackage } from "../typescript/imports.js";
import { listExportedTypes } from "./exported-types.js";
import { instrument, locateOffset } from "./instrument.js";
import { send, type Job } from "./messages.js";

type Data = Job & { runner: string };

let data: Data;
let options: ts.CompilerOptions;
/** The URL of the module that was asked for. */
let entry: string | undefined;

const files = {
  fileExists(path: string): boolean {
    if (isModule(path) && !isInPackage(path)) send({ file: path });
    return ts.sys.fileExists(path);
  },
  readFile: (path: string) => ts.sys.readFile(path),
};

export const initialize: InitializeHook<Data> = (given) => {
  data = given;
  options = readImportOptions(dirname(data.from), files, (file) =>
    send({ file }),
  );
};

export const resolve: ResolveHook = async (specifier, context, next) => {
  const { parentURL } = context;
  if (parentURL === data.runner) {
    // The runner has no SDK of its own: it uses the author's.
    const from = entry ?? pathToFileURL(data.from).href;
    const found = await next(specifier, { ...context, parentURL: from });
    if (!entry) send({ entry: fileURLToPath((entry = found.url)) });
    return found;
  }
  if (parentURL?.startsWith("file:") && !isInPackage(parentURL)) {
    const parent = fileURLToPath(parentURL);
    const path = ts.resolveModuleName(specifier, parent, options, files)
      .resolvedModule?.resolvedFileName;
    if (path !== undefined && isModule(path) && !isInPackage(path)) {
      return { url: pathToFileURL(path).href, shortCircuit: true };
    }
  }
  return next(specifier, context);
};

export const load: LoadHook = async (url, context, next) => {
  if (!url.startsWith("file:")) return next(url, context);
  const path = fileURLToPath(url);
  if (isDownload(path)) {
    throw new Error(`It imports ${path}, and a downloaded file is never run.`);
  }
  const isOwn = url === entry || !isInPackage(path);
  if (isOwn) send({ file: path });
  if (!isTypeScript(path)) {
    const loaded = await next(url, context);
    if (!isOwn || loaded.format !== "module") return loaded;
  }
  const source = compile(path);
  if (url === entry && isTypeScript(path))
    send({ types: listExportedTypes(path, options, data.core) });
  return { format: "module", source, shortCircuit: true };
};

function compile(path: string): string {
  const bytes = readFileSync(path);
  const text = new TextDecoder().decode(bytes);
  if (text.includes("\0") || !isUtf8(bytes)) {
    send({ unreadable: path });
    throw new Error("A file is not UTF-8 text.");
  }
  const { outputText, diagnostics: [diagnostic] = [] } = ts.transpileModule(
    text,
    {
      // Every TypeScript file is run as an ES module.
      fileName: path.replace(/\.cts$/, ".ts"),
      reportDiagnostics: true,
      compilerOptions: {
        module: ts.ModuleKind.ESNext,
        target: ts.ScriptTarget.ES2022,
        inlineSourceMap: true,
      },
      transformers: { before: [instrument(path)] },
    },
  );
  if (!diagnostic?.file) return outputText;
  const message = ts.flattenDiagnosticMessageText(diagnostic.messageText, " ");
  const at = locateOffset(path, diagnostic.file, diagnostic.start ?? 0);
  send({
    diagnostic: {
      severity: "error",
      at,
      message: `TypeScript says: ${message}`,
    },
  });
  throw new SyntaxError(message);
}
