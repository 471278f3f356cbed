import { pascalCase } from "change-case";
import { append } from "../../model/collections.js";
import { addUnderscores, createNamer } from "../../model/namer.js";
import type { DefinitionId } from "../../model/schema.js";
import type { OutputFile } from "../../output-file.js";
import { planProtocol } from "../../plan/protocol.js";
import type { Message, Operation, Service } from "../../plan/service.js";
import type { Vocabulary } from "../../text/template.js";
import type { EmitContext } from "./context.js";
import { createFile, type TypeScriptFile } from "./file.js";
import {
  nameErrorConstructor,
  nameGuard,
  nameIdConstant,
  nameModuleType,
  nameModuleValue,
} from "./names.js";
import { printDocComment, printKey, printString } from "./text.js";

// The files that are templates over a service, and how those templates spell its types.

/** `methods.ts`: the messages between client and server as data, and their unions. */
export function emitMethods(service: Service, context: EmitContext) {
  return renderService("methods", "methods", service, context);
}

/** `server.ts`: the extension's plugin, and the types of what its author writes. */
export function emitServer(service: Service, context: EmitContext) {
  return renderService("server", `server/${context.host}`, service, context, {
    needsHandlers: service.calls.some(({ needsHandler }) => needsHandler),
  });
}

/** `client.ts`: a typed function for each thing that a client can do with the extension. */
export function emitClient(service: Service, context: EmitContext) {
  return renderService("client", "client", service, context);
}

/** `roles.ts`: unions and validators for what each other role sends, and a guard for each such message. */
export function emitRoles(service: Service, context: EmitContext) {
  // A role is any text, so two may have the same letters.
  const claim = createNamer({ vary: addUnderscores });
  const roles = service.roles.map((each) => {
    const name = claim(pascalCase(each.role.replace(/\P{ID_Continue}/gu, " ")));
    return {
      ...each,
      Role: nameModuleType(service, name),
      results: nameModuleValue(service, `${name}Results`),
      messages: [...each.requests, ...each.notifications],
    };
  });
  const guards = service.roleMessages.map((message) => ({
    ...message,
    guard: nameGuard(context.typeName(message.definition)),
  }));
  return renderService("roles", "roles", service, context, { roles, guards });
}

/** `protocol.ts`: the messages between client and server, over the core and the extensions together. */
export function emitProtocol(
  services: Service[],
  context: EmitContext,
): OutputFile {
  const file = createFile("protocol.ts", context);
  return file.render(
    "protocol",
    { ...planProtocol(services), hasKinds: context.model.resultKinds },
    createVocabulary(file),
  );
}

function renderService(
  fileName: string,
  template: string,
  service: Service,
  context: EmitContext,
  more?: object,
): OutputFile {
  const path = `${service.name}/${fileName}.ts`;
  return renderWithoutClashes(path, context, (file) => {
    const data = {
      ...service,
      value: nameModuleValue(service, ""),
      Type: nameModuleType(service, ""),
      methodsFile: `${service.name}/methods`,
      // A template prints one of these only where it has something to say.
      hasChanges: {
        client: listChanges(service, "client", file).length > 0,
        server: listChanges(service, "server", file).length > 0,
      },
      ...more,
    };
    return file.render(template, data, createVocabulary(file));
  });
}

/**
 * A file's own names come from the module's and its errors', so any of them can be the name of an import:
 * a module named `create` has a `createDeclaration`. Such a file is written again, with that import renamed.
 */
function renderWithoutClashes(
  path: string,
  context: EmitContext,
  render: (file: TypeScriptFile) => OutputFile,
): OutputFile {
  const draft = render(createFile(path, context));
  const listNames = (pattern: RegExp) =>
    [...draft.text.matchAll(pattern)].flatMap(([, names = ""]) =>
      names.split(/[\s{},]+/),
    );
  const imported = new Set(listNames(/^import (.*) from /gm));
  const own = listNames(/^export (?:function|const|type) ([\w$]+)/gm);
  return own.some((name) => imported.has(name))
    ? render(createFile(path, context, own))
    : draft;
}

function createVocabulary(file: TypeScriptFile): Vocabulary {
  const fromMethods = (service: Service, name: string, typeOnly?: boolean) =>
    file.generated(service.name, "methods", name, typeOnly);
  return {
    helpers: {
      union: (members: Typed[]) => printUnion(members, file),
      paramsType: (message: Message) => printParams(message, file),
      settingsType: ({ definition }: Partial<Typed>) =>
        definition
          ? file.type(definition)
          : file.runtime("extension", "Fields"),
      paramsByName: (messages: Message[]) => printParamsByName(messages, file),
      notificationsType: (messages: Message[]) =>
        printNotifications(messages, file),
      requestsType: (requests: Operation[]) => printRequests(requests, file),
      changesType: (service: Service, side: Side) =>
        printObject(
          listChanges(service, side, file).map(([key, print]) => [
            key,
            print(),
          ]),
        ),
      identifier: (service: Service) =>
        fromMethods(service, nameIdConstant(service)),
      extension: (service: Service) =>
        fromMethods(service, nameModuleValue(service, "Extension")),
      inputRequestsType: (service: Service) =>
        fromMethods(service, nameModuleType(service, "InputRequests"), true),
      errorName: nameErrorConstructor,
    },
    blocks: {
      describe: ({ description, deprecated }: Message) =>
        printDocComment(
          [description, deprecated && "@deprecated"].filter(Boolean).join("\n"),
        ),
      handlerTypes: "typescript/server/handler-types.ts",
      addedResults: "typescript/server/added-results.ts",
      errors: "typescript/server/errors.ts",
    },
  };
}

type Typed = { definition: DefinitionId };

/** Each type is named once. The union of none is `never`. */
export function printUnion(members: Typed[], file: TypeScriptFile): string {
  const types = new Set(members.map(({ definition }) => file.type(definition)));
  return [...types].join(" | ") || "never";
}

function printParams({ params }: Message, file: TypeScriptFile): string {
  if (!params) return file.runtime("extension", "NoParams");
  const type = file.type(params.definition);
  return params.optional ? `${type} | undefined` : type;
}

/** A union of `{ method, params }`. */
function printNotifications(messages: Message[], file: TypeScriptFile): string {
  const members = messages.map((message) =>
    printObject([
      ["method", printString(message.method)],
      ["params", printParams(message, file)],
    ]),
  );
  return members.join(" | ") || "never";
}

/** Each notification's params, under its name in code. */
function printParamsByName(messages: Message[], file: TypeScriptFile): string {
  return printObject(
    messages.map((message) => [message.name, printParams(message, file)]),
  );
}

/** The params and the result of each request, by wire name. */
function printRequests(requests: Operation[], file: TypeScriptFile): string {
  return printObject(
    requests.map((request) => [
      request.method,
      printObject([
        ["params", printParams(request, file)],
        ["result", printUnion(request.outcomes, file)],
      ]),
    ]),
  );
}

type Side = "server" | "client";

/**
 * What an extension, with all that it requires, changes in core calls, in the form that `runtime/changes.ts` reads.
 * Only a server can wrap the methods of what it requires. Each part is printed on demand, since printing imports.
 */
function listChanges(
  { withRequired, requires }: Service,
  side: Side,
  file: TypeScriptFile,
): [key: string, print: () => string][] {
  const part = <Item>(
    key: string,
    items: Item[],
    print: (items: Item[]) => string,
  ) =>
    items.length > 0
      ? [[key, () => print(items)] as [string, () => string]]
      : [];
  return [
    ...part(
      "results",
      withRequired.flatMap((each) => each.addedOutcomes),
      (all) =>
        printObject(
          all.map(({ method, outcomes }) => [
            method,
            printUnion(outcomes, file),
          ]),
          " | ",
        ),
    ),
    ...part(
      "params",
      withRequired.flatMap((each) => each.addedParams),
      (all) =>
        printObject(
          all.map(({ method, definition }) => [method, file.type(definition)]),
        ),
    ),
    ...part(
      "fields",
      withRequired.flatMap((each) => each.fields),
      (all) =>
        printObject(
          all.map(({ place, definition }) => [place, file.type(definition)]),
        ),
    ),
    ...part(
      "methods",
      side === "server" ? requires.flatMap(({ service }) => service.calls) : [],
      (all) => printRequests(all, file),
    ),
  ];
}

/** An object type. The types of a key that comes several times are joined by the operator. */
function printObject(
  rows: [key: string, type: string][],
  operator = " & ",
): string {
  const types = new Map<string, string[]>();
  for (const [key, type] of rows) append(types, key, type);
  const fields = [...types].map(
    ([key, all]) => `${printKey(key)}: ${all.join(operator)}`,
  );
  return fields.length > 0 ? `{ ${fields.join("; ")} }` : "object";
}
