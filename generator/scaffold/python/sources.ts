import { getOwn, type JsonObject, type JsonValue } from "../../model/json.js";
import type { DefinitionId } from "../../model/schema.js";
import { keywordsOf } from "../../targets/python/arguments.js";
import { createVocabulary } from "../../targets/python/bindings.js";
import {
  nameClientMembers,
  nameServerMembers,
} from "../../targets/python/members.js";
import type { Service } from "../../plan/service.js";
import type { EmitContext } from "../../targets/python/context.js";
import { createFile, type PythonFile } from "../../targets/python/file.js";
import { toFolderName, toModuleClassName } from "../../targets/python/names.js";
import {
  printCall,
  printDict,
  printList,
  printString,
  printValue,
} from "../../targets/python/text.js";
import { printType } from "../../targets/python/types/annotations.js";
import { render } from "../../text/template.js";
import type { NewFile } from "../../write/new-folder.js";
import type { Samples } from "../samples.js";

// The Python files of a project that are written from the model.

type Served = Samples & { module: Service };

/** Where the output is, seen from `app/` and from `app/handlers/`. */
const FROM_APP = ".generated.";
const FROM_HANDLERS = "..generated.";

export function handlerPath({ name }: Service): string {
  return `app/handlers/${toFolderName(name)}.py`;
}

/** A subclass with a stub for each method. */
export function handlerFile(module: Service, context: EmitContext): NewFile {
  const { handlers } = nameServerMembers(module);
  const Handlers = toModuleClassName(module, "Handlers");
  const taken = [Handlers, ...handlers.map(({ member }) => member)];
  const file = createFile({ name: "" }, "", context, taken, FROM_HANDLERS);
  const source = `${FROM_HANDLERS}${toFolderName(module.name)}.server`;
  const data = {
    id: module.id,
    handlers,
    Handlers,
    Extension: file.from(source, toModuleClassName(module, "Extension")),
    Context: file.from(source, "Context"),
  };
  const { text } = file.render(
    "scaffold/app/handlers/handlers",
    data,
    createVocabulary(module, file),
  );
  return { path: handlerPath(module), content: text };
}

export function serverFile(
  name: string,
  served: Served[],
  context: EmitContext,
): NewFile {
  const file = createFile({ name: "" }, "", context, [], FROM_APP);
  const extensions = served.map(({ module, settings }) => {
    const folder = toFolderName(module.name);
    const type =
      module.calls.length > 0
        ? file.from(
            `.handlers.${folder}`,
            toModuleClassName(module, "Handlers"),
          )
        : file.from(
            `${FROM_APP}${folder}.server`,
            toModuleClassName(module, "Extension"),
          );
    return {
      variable: `${folder}_extension`,
      value: withSettings(
        type,
        module.settings.server.definition,
        settings,
        file,
        context,
      ),
      needsMiddleware: module.legacy !== true,
    };
  });
  const middleware = extensions
    .filter(({ needsMiddleware }) => needsMiddleware)
    .map(({ variable }) => `${variable}.legacy_middleware`);
  const [first] = served;
  const serverClass = first
    ? file.from(
        `${FROM_APP}${toFolderName(first.module.name)}.server`,
        "ExtendedServer",
      )
    : file.from("mcp.server", "MCPServer");
  const server = printCall(serverClass, [printString(name)], {
    version: '"0.1.0"',
    extensions: printList(extensions.map(({ variable }) => variable)),
    middleware: middleware.length > 0 && printList(middleware),
  });
  const body = render("python/scaffold/app/server.py", {
    serverClass,
    extensions,
    server,
  });
  const { text } = file.finish(
    "The server's identity, its tools and its extensions.",
    body,
  );
  return { path: "app/server.py", content: text };
}

export function clientFile(served: Served[], context: EmitContext): NewFile {
  const file = createFile({ name: "" }, "", context, [], FROM_APP);
  const imported = (module: Service, suffix: string) =>
    file.from(
      `${FROM_APP}${toFolderName(module.name)}.client`,
      toModuleClassName(module, suffix),
    );
  // These come first, so that no class of an extension takes their names.
  const names = [
    ["collections.abc", "Awaitable"],
    ["collections.abc", "Callable"],
    ["asyncio", "run"],
    ["os", "environ"],
    ["mcp", "Client"],
    ["mcp", "MCPError"],
    ["mcp.client", "ClientExtension"],
  ] as const;
  for (const [source, name] of names) file.from(source, name);

  const declarations = served.map(({ module, clientSettings }) =>
    withSettings(
      imported(module, "ClientExtension"),
      module.settings.client.definition,
      clientSettings,
      file,
      context,
    ),
  );
  const calls = served.flatMap(({ module, calls }) =>
    calls.map(({ method, params }): [string, string] => {
      const { member: name = "" } =
        nameClientMembers(module).functions.calls.find(
          (each) => each.name === method.name,
        ) ?? {};
      const callee = `${imported(module, "Client")}(client).${name}`;
      const id = method.params;
      const keywords =
        id &&
        !method.mayOmitParams &&
        keywordArguments(id, params, file, context);
      const positional =
        id && !keywords ? [modelOf(id, params, file, context)] : [];
      return [
        method.method,
        `lambda client: ${printCall(callee, positional, keywords || {})}`,
      ];
    }),
  );
  const body = render("python/scaffold/app/client.py", {
    declarations: printList(declarations),
    calls: printDict(calls),
  });
  const { text } = file.finish(
    "Calls each method of the running server.",
    body,
  );
  return { path: "app/client.py", content: text };
}

function withSettings(
  type: string,
  id: DefinitionId | undefined,
  settings: JsonObject,
  file: PythonFile,
  context: EmitContext,
): string {
  const given = id && Object.keys(settings).length > 0;
  return printCall(type, [], {
    settings: given && modelOf(id, settings, file, context),
  });
}

/** Code that builds a definition's model from a sample. */
function modelOf(
  id: DefinitionId,
  value: JsonObject,
  file: PythonFile,
  context: EmitContext,
): string {
  const keywords = keywordArguments(id, value, file, context);
  return keywords
    ? printCall(file.type(id), [], keywords)
    : parsed(file.type(id), value, file);
}

function keywordArguments(
  id: DefinitionId,
  sample: JsonObject,
  file: PythonFile,
  context: EmitContext,
): Record<string, string> | undefined {
  const entries = keywordsOf(id, context)?.flatMap(({ name, key, type }) => {
    const value = getOwn(sample, key);
    if (value === undefined) return [];
    const code = holdsObject(value)
      ? parsed(printType(type, file, context), value, file)
      : printValue(value);
    return [[name, code] as const];
  });
  return entries && Object.fromEntries(entries);
}

function holdsObject(value: JsonValue): boolean {
  if (Array.isArray(value)) return value.some(holdsObject);
  return typeof value === "object" && value !== null;
}

function parsed(type: string, value: JsonValue, file: PythonFile): string {
  return `${file.from("pydantic", "TypeAdapter")}(${type}).validate_python(${printValue(value)})`;
}
