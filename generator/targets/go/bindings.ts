import { toErrorTypeName } from "../../model/identifiers.js";
import type { DefinitionId } from "../../model/schema.js";
import type { OutputFile } from "../../output-file.js";
import type {
  Message,
  Operation,
  Outcome,
  Payload,
  Service,
} from "../../plan/service.js";
import type { Vocabulary } from "../../text/template.js";
import type { EmitContext } from "./context.js";
import { createFile, toBindingsFolder, type GoFile } from "./file.js";
import { createScope, nameMembers, toGoName, VETTED_METHODS } from "./names.js";
import type { Outcomes } from "./outcomes.js";
import { printComment, printString } from "./text.js";

// The package of an extension's server and client, and how its templates spell the service's types.

/** What the templates declare in every such package. */
const FIXED_NAMES =
  `Answer Client ClientSettings Declare Descriptor Extension Handlers ID Negotiated NewClient
  Notification Option Require Server Subscriber WithAccept WithOpened WithSettings`.split(
    /\s+/,
  );

const CLIENT_METHODS = ["Listen", "Notifications", "ServerSettings"];

/** The service, with a name in Go for each thing that gets one. The methods choose first. */
export function nameService(service: Service) {
  const claim = createScope(FIXED_NAMES);
  const claimVariable = (name: string, suffix: string) =>
    claim(
      name.replace(/^\p{Lu}+?(?=\p{Lu}\p{Ll}|$)|^\p{Lu}/u, (start) =>
        start.toLowerCase(),
      ) + suffix,
    );
  const reserved = [...VETTED_METHODS, ...CLIENT_METHODS, "Matches"];
  const names = nameMembers(service.calls, ({ name }) => name, reserved);
  // The handlers and the client share one scope, so that a method has the same name in both.
  const claimMethod = createScope([...reserved, ...names.values()]);

  const claimSent = createScope(VETTED_METHODS);
  const fromServer = service.fromServer.map((each) => {
    const Name = claimSent(toGoName(each.name));
    return {
      ...each,
      Name,
      Type: claim(`${Name}Notification`),
      variable: claimVariable(Name, "FromServer"),
    };
  });
  const findSent = (some: Message[]) =>
    fromServer.filter(({ method }) =>
      some.some((each) => each.method === method),
    );
  const calls = service.calls.map((call) => {
    const Name = names.get(call) ?? "";
    const streams = findSent(call.streams);
    return {
      ...call,
      Name,
      variable: claimVariable(Name, "Method"),
      streams,
      ...(call.paged && { Pages: claimMethod(`${Name}Pages`) }),
      ...(streams.length > 0 && {
        Stream: claimMethod(`${Name}Stream`),
        StreamType: claim(`${Name}Stream`),
      }),
    };
  });
  const addedParams = service.addedParams.map((added) => ({
    ...added,
    Reader: claim(toGoName(added.method, "params")),
  }));
  return {
    ...service,
    calls,
    fromServer,
    published: findSent(service.subscription?.notifications ?? []),
    onConnection: findSent(service.onConnection),
    fromClient: service.fromClient.map((each) => {
      const Name = toGoName(each.name);
      const [On, Notify] = [`On${Name}`, `Notify${Name}`].map((wanted) =>
        claimMethod(wanted),
      );
      return {
        ...each,
        On,
        Notify,
        variable: claimVariable(Name, "FromClient"),
      };
    }),
    addedParams,
    coreCalls: service.coreCalls.map(({ core, outcomes, addedParams }) => {
      const Name = claimMethod(toGoName(core.method));
      const owners = addedParams.map((added) => ({
        ...added,
        owner: service.withRequired.find((each) =>
          each.addedParams.includes(added),
        ),
      }));
      return {
        ...core,
        outcomes,
        Name,
        variable: claimVariable(Name, "Method"),
        addedParams: owners,
      };
    }),
    errors: service.errors.map((error) => {
      const Type = claim(toGoName(toErrorTypeName(error.name)));
      return { ...error, Type, variable: claimVariable(Type, "Declaration") };
    }),
    metaKeys: service.meta.flatMap(({ place, keys }) =>
      keys.map((each) => ({
        ...each,
        Name: claim(toGoName(place, "meta", each.key.replace(/.*\//, ""))),
      })),
    ),
    fields: service.fields.map((added) => ({
      ...added,
      Name: claim(toGoName(added.place, "fields")),
    })),
  };
}

/** `extension.go` has the extension as data. `server.go` and `client.go` give it types. */
export function emitBindings(
  service: Service,
  outcomes: Outcomes,
  context: EmitContext,
): OutputFile[] {
  const named = nameService(service);
  const { calls, coreCalls, fromServer, fromClient, errors } = named;
  const variables = [calls, coreCalls, fromServer, fromClient, errors]
    .flat()
    .map(({ variable }) => variable);
  return ["extension", "server", "client"].map((name) => {
    const file = createFile(
      `${toBindingsFolder(service.name, context)}/${name}.go`,
      context,
      variables,
    );
    return file.render(
      name,
      named,
      createVocabulary(service, outcomes, file, context),
    );
  });
}

export function createVocabulary(
  { name: module }: Service,
  outcomes: Outcomes,
  file: GoFile,
  { lookup }: EmitContext,
): Vocabulary {
  const printCheck = (id: DefinitionId) =>
    file.check(lookup(id).module, lookup(id).name);
  const printPayload = (
    payload: Partial<Payload> & { optional?: boolean },
    type: string,
  ) => {
    const { definition, envelope = [] } = payload;
    const check = definition
      ? printCheck(definition)
      : `${file.use("generated/mcpext/wire")}.Check{}`;
    const given = [check, ...envelope.map(printString)].join(", ");
    return `${file.use("generated/mcpext")}.NewPayload[${type}](${given})`;
  };
  const printSettings = ({ definition }: Partial<Payload>) =>
    definition
      ? file.type(definition)
      : `${file.use("generated/mcpext/wire")}.Object`;
  const printMember = ({ definition }: Outcome) =>
    file.inTypes(module, outcomes.getMember(definition));
  return {
    helpers: {
      check: printCheck,
      payload: (payload: Payload) =>
        printPayload(payload, file.type(payload.definition)),
      plainPayload: (definition: DefinitionId) =>
        printPayload({ definition }, file.type(definition)),
      settingsPayload: (settings: Partial<Payload>) =>
        printPayload(settings, printSettings(settings)),
      // A method's only result has its own type, and one of several has the type that its interface knows.
      resultPayload: (outcome: Outcome, method: string) =>
        printPayload(
          outcome,
          outcomes.findInterface(method)
            ? printMember(outcome)
            : file.type(outcome.definition),
        ),
      settingsType: printSettings,
      resultType({ method, outcomes: [only] }: Operation) {
        const sealed = outcomes.findInterface(method);
        return sealed
          ? file.inTypes(module, sealed)
          : `*${file.type(only?.definition ?? "")}`;
      },
      additionType: () => file.inTypes(module, outcomes.addition ?? ""),
      descriptor: ({ name }: Service) => file.inBindings(name, "Descriptor"),
    },
    blocks: {
      /** `{{> describe first="Get calls"}}` is a sentence with the message's wire name, and then its description. */
      describe: ({
        first,
        verb,
        method,
        description,
        deprecated,
      }: Message & { first: string; verb: string }) =>
        printComment(
          [
            `${first} ${verb} ${method}.`,
            description,
            deprecated && "Deprecated: The schema marks this as deprecated.",
          ]
            .filter(Boolean)
            .join("\n\n"),
        ),
    },
  };
}
