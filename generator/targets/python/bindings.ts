import type { OutputFile } from "../../output-file.js";
import type { DeclarationId } from "../../plan/declarations/declarations.js";
import {
  getDeclaration,
  listLeaves,
} from "../../plan/declarations/declarations.js";
import type { Message, Operation, Service } from "../../plan/service.js";
import type { Vocabulary } from "../../text/template.js";
import { printArguments, listKeywords } from "./arguments.js";
import type { EmitContext } from "./context.js";
import { compareExportedNames, createFile, type PythonFile } from "./file.js";
import {
  createKeys,
  nameAccessors,
  nameClientMembers,
  nameDeclarationMembers,
  nameErrors,
  nameServerMembers,
} from "./members.js";
import { toModuleClassName, toModuleConstantName } from "./names.js";
import { printDocBlock, printList, printString, printTuple } from "./text.js";
import { joinUnion } from "./types/annotations.js";

// The files that are templates over a service, and how those templates spell its types.

type Typed = { definition: DeclarationId };

/** `methods.py`: the messages between client and server as data, and their unions. */
export function emitMethods(
  service: Service,
  context: EmitContext,
): OutputFile {
  const file = createFile(service, "methods", context);
  const { helpers, blocks } = createVocabulary(service, file, context);
  return file.render("methods", service, {
    blocks,
    helpers: {
      ...helpers,
      aliased: (members: Typed[]) =>
        joinUnion(members.map(({ definition }) => file.type(definition))),
    },
  });
}

/** `meta.py`: a typed accessor for each `_meta` key, and for the fields that are added to a listed entry. */
export function emitMeta(service: Service, context: EmitContext): OutputFile {
  const { keys, fields } = nameAccessors(service);
  const ownNames = [...keys, ...fields].map(({ name }) => name);
  const file = createFile(service, "meta", context, ownNames);
  const data = { id: service.id ?? service.name, keys, fields };
  return file.render("meta", data, createVocabulary(service, file, context));
}

/** `errors.py`: an exception for each of the manifest's `errors`. */
export function emitErrors(service: Service, context: EmitContext): OutputFile {
  const errors = nameErrors(service);
  const ownNames = errors.map(({ Class }) => Class);
  const file = createFile(service, "errors", context, ownNames);
  return file.render(
    "errors",
    { ...service, errors },
    createVocabulary(service, file, context),
  );
}

/** `server.py`: an abstract extension of the SDK, with a method for each handler. */
export function emitServer(service: Service, context: EmitContext): OutputFile {
  const members = nameServerMembers(service);
  const Extension = toModuleClassName(service, "Extension");
  const Published = toModuleClassName(service, "Published");
  const file = createFile(service, "server", context, [
    Extension,
    Published,
    ...Object.values(members).flatMap((all) => all.map(({ member }) => member)),
  ]);
  const data = {
    ...service,
    ...members,
    Extension,
    Published: service.subscription && Published,
    errorClasses: importErrors(service, file),
  };
  return file.render("server", data, createVocabulary(service, file, context));
}

/** `client.py`: a class that declares the extension, and one with a function for each method. */
export function emitClient(service: Service, context: EmitContext): OutputFile {
  const { functions, listen, serverSettings } = nameClientMembers(service);
  const senders = Object.values(functions).flat();
  const members = new Set([
    listen,
    serverSettings,
    ...senders.map(({ member }) => member),
  ]);
  const keywords = [
    service.subscription?.filter,
    ...senders.map(({ params }) => params?.definition),
  ].flatMap((id) => (id && listKeywords(id, context)) || []);
  const ClientExtension = toModuleClassName(service, "ClientExtension");
  const Client = toModuleClassName(service, "Client");
  const file = createFile(service, "client", context, [
    ClientExtension,
    Client,
    ...members,
    ...keywords.map(({ name }) => name),
  ]);

  const addArguments = <Each extends Pick<Message, "params">>(each: Each) => {
    const { definition, optional = false } = each.params ?? {};
    return {
      ...each,
      ...printArguments(definition, { optional, members }, file, context),
    };
  };
  const { subscription } = service;
  const data = {
    ...service,
    ...nameDeclarationMembers(service),
    ClientExtension,
    Client,
    errorClasses: importErrors(service, file),
    toolOutcomes: service.addedOutcomes.find(
      ({ method }) => method === "tools/call",
    )?.outcomes,
    serverSettings,
    calls: functions.calls.map(addArguments),
    pagers: functions.pagers.map(addArguments),
    streamers: functions.streamers.map(addArguments),
    notifiers: functions.notifiers.map(addArguments),
    subscription:
      subscription &&
      addArguments({
        ...subscription,
        member: listen,
        params: {
          definition: subscription.filter,
          envelope: [],
          optional: false,
        },
      }),
  };
  return file.render("client", data, createVocabulary(service, file, context));
}

/** `server.py` and `client.py` both export the error classes. */
function importErrors(service: Service, file: PythonFile): string[] {
  return nameErrors(service).map(({ Class }) => file.from(".errors", Class));
}

/** A handler that returns nothing would not say which member of a union it means. */
function isUnion(outcome: Typed | undefined, { declarations }: EmitContext) {
  const declaration =
    outcome && getDeclaration(outcome.definition, declarations);
  return declaration ? listLeaves(declaration, declarations).length > 1 : false;
}

export function createVocabulary(
  service: Service,
  file: PythonFile,
  context: EmitContext,
): Required<Vocabulary> {
  const printParams = ({ params }: Message) => {
    if (!params) return "None";
    return file.type(params.definition) + (params.optional ? " | None" : "");
  };
  const printUnion = (members: Typed[]) =>
    members.map(({ definition }) => file.type(definition)).join(" | ");
  return {
    helpers: {
      keyOf: createKeys(service),
      constant: (suffix: string) => toModuleConstantName(service, suffix),
      className: (suffix: string) => toModuleClassName(service, suffix),
      descriptor: () =>
        file.generated(
          service.name,
          "methods",
          toModuleConstantName(service, "EXTENSION"),
        ),
      strings: (items: string[]) => printTuple(items.map(printString)),
      wireType(id: DeclarationId) {
        const { module, name } = context.lookup(id);
        const schema = file.generated(module, "validators", "SCHEMA");
        const check = `${schema}.check(${printString(name)})`;
        return `${file.runtime("wire", "WireType")}(${file.type(id)}, ${check})`;
      },
      union: printUnion,
      paramsType: printParams,
      handlerResult: ({ outcomes, mayBeEmpty }: Operation) =>
        printUnion(outcomes) +
        (mayBeEmpty && !isUnion(outcomes[0], context) ? " | None" : ""),
      settingsType: ({ definition }: Partial<Typed>) =>
        definition
          ? file.type(definition)
          : file.runtime("envelope", "JsonObject"),
      /** A union of `Received`, with each notification's wire name and params. */
      received: (messages: Message[]) =>
        messages
          .map((message) => {
            const method = `${file.from("typing", "Literal")}[${printString(message.method)}]`;
            return `${file.runtime("envelope", "Received")}[${method}, ${printParams(message)}]`;
          })
          .join(" | ") || file.from("typing", "Never"),
      /** The list for `__all__`, in the order that Ruff asks for. The last argument is Handlebars' own. */
      exports: (...names: (string | string[] | undefined)[]) =>
        printList(
          names
            .slice(0, -1)
            .flatMap((each) => each ?? [])
            .sort(compareExportedNames)
            .map(printString),
        ),
    },
    blocks: {
      /** `{{> describe verb="Calls"}}` is a message's description, or else the verb and its wire name. */
      describe(message: Message & { verb: string }) {
        const { description, deprecated, method, verb } = message;
        const text = description ?? `${verb} \`${method}\`.`;
        return printDocBlock(deprecated ? `${text}\n\nDeprecated.` : text);
      },
    },
  };
}
