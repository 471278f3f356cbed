import { createNamer, nameAll } from "../../model/namer.js";
import type { DefinitionId } from "../../model/schema.js";
import type { OutputFile } from "../../output-file.js";
import type {
  Message,
  Operation,
  Outcome,
  Service,
  Settings,
} from "../../plan/service.js";
import type { Vocabulary } from "../../text/template.js";
import type { EmitContext } from "./context.js";
import { createFile } from "./file.js";
import { createScope, toSnakeName, toTypeName } from "./names.js";
import { escapeComment, printDocComment, printString } from "./text.js";

// An extension's server and client, and how their templates spell the service's types.

const splitWords = (text: string) => text.split(" ");

/** What the templates declare in a module, and in its handlers or its client. */
const MODULE_VALUES = splitWords(
  "EXTENSION FROM_SERVER ID client_settings declare extension negotiated require validate validate_peer",
);
const OWN_METHODS = splitWords(
  "accept listen matches new notifications opened server_settings",
);

/** An `Arc` holds the handlers, and its methods and those of the prelude's traits would be found before theirs. */
const INHERITED_METHODS = splitWords(
  "as_ref clone clone_from clone_into drop into to_owned try_into",
);

const toBareName = (...words: string[]) =>
  toSnakeName(...words).replace(/^r#/, "");

/** The variant of a kind is its last word: `com.example/notes.pending` is `Pending`. */
function nameVariants(outcomes: Outcome[]) {
  const claim = createScope();
  return outcomes.map((outcome) => ({
    ...outcome,
    Variant: claim(
      toTypeName(outcome.kind.replace(/.*[./]/, "")),
      toTypeName(outcome.kind),
    ),
  }));
}

/** The service, with a name in Rust for each thing that gets one. Call it once for each context, after the types have their names. */
export function nameService(service: Service, context: EmitContext) {
  const claimType = (...words: string[]) =>
    context.claim(service.name, toTypeName(...words));
  const claimValue = createNamer({ taken: MODULE_VALUES });
  const claimFunction = (...words: string[]) =>
    claimValue(toSnakeName(...words));
  const claimConstant = (...words: string[]) =>
    claimValue(toBareName(...words).toUpperCase());
  // The handlers and the client share one scope, so that a method has the same name in both. The calls choose first.
  const taken = [...OWN_METHODS, ...INHERITED_METHODS];
  const functions = nameAll(service.calls, ({ name }) => name, toSnakeName, {
    taken,
  });
  const claimMethod = createNamer({ taken: [...taken, ...functions.values()] });
  const fixed = Object.fromEntries(
    splitWords(
      "Addition Client DeclaredError Handlers Notification Subscriber",
    ).map((name) => [name, claimType(name)]),
  );

  const claimSent = createNamer({ taken: INHERITED_METHODS });
  const claimVariant = createScope();
  const fromServer = service.fromServer.map((each) => ({
    ...each,
    Variant: claimVariant(toTypeName(each.name)),
    constant: claimConstant(each.name, "notification"),
    function: claimSent(toSnakeName(each.name)),
    publish: claimFunction("publish", each.name),
    notify: claimFunction("notify", each.name),
    broadcast: claimFunction("broadcast", each.name),
  }));
  const findSent = (some: Message[]) =>
    fromServer.filter(({ method }) =>
      some.some((each) => each.method === method),
    );
  const fromClient = service.fromClient.map((each) => ({
    ...each,
    constant: claimConstant(each.name, "notification"),
    on: claimMethod(toSnakeName("on", each.name)),
    notify: claimMethod(toSnakeName("notify", each.name)),
  }));
  const nameCall = (call: Operation, outcomes: Outcome[]) => ({
    ...call,
    constant: claimConstant(call.name, "method"),
    outcomes: nameVariants(outcomes),
    streams: findSent(call.streams),
    ...(outcomes.length > 1 && { Enum: claimType(call.name, "outcome") }),
  });
  const added = service.addedOutcomes.flatMap(({ outcomes }) => outcomes);
  const [claimError, claimConstructor] = [createScope(), createNamer()];

  return {
    ...service,
    ...fixed,
    calls: service.calls.map((call) => ({
      ...nameCall(call, call.outcomes),
      function: functions.get(call),
      ...(call.paged && {
        pages: claimMethod(toSnakeName(call.name, "pages")),
      }),
      ...(call.streams.length > 0 && {
        stream: claimMethod(toSnakeName(call.name, "stream")),
        Stream: claimType(call.name, "stream"),
      }),
    })),
    coreCalls: service.coreCalls.map(({ core, outcomes, addedParams }) => ({
      // The client answers a core method's questions itself, so its caller never gets that kind.
      ...nameCall(
        core,
        outcomes.filter(({ kind }) => kind !== "input_required"),
      ),
      function: claimMethod(toSnakeName(core.name)),
      addedParams: addedParams.map((params) => ({
        ...params,
        owner: service.withRequired.find((each) =>
          each.addedParams.includes(params),
        ),
      })),
    })),
    fromServer,
    fromClient,
    messages: [...fromServer, ...fromClient],
    published: findSent(service.subscription?.notifications ?? []),
    onConnection: findSent(service.onConnection),
    additions: nameVariants([
      ...new Map(added.map((each) => [each.definition, each])).values(),
    ]),
    addedParams: service.addedParams.map((each) => ({
      ...each,
      reader: claimFunction(each.method, "params"),
    })),
    errors: service.errors.map((error) => ({
      ...error,
      Variant: claimError(toTypeName(error.name)),
      function: claimConstructor(toSnakeName(error.name)),
    })),
    metaKeys: service.meta.flatMap(({ place, keys }) =>
      keys.map((each) => ({
        ...each,
        constant: claimConstant(place, "meta", each.key.replace(/.*\//, "")),
      })),
    ),
    fields: service.fields.map((each) => ({
      ...each,
      constant: claimConstant(each.place, "fields"),
    })),
  };
}

/** `extension.rs` has the extension as data. `server.rs` and `client.rs` give it types. */
export function emitBindings(
  service: Service,
  context: EmitContext,
): OutputFile[] {
  const named = nameService(service, context);
  const vocabulary = createVocabulary(service, context, (module) =>
    module === service.name
      ? "super"
      : `super::super::${context.getFolder(module)}`,
  );
  return ["extension", "server", "client"].map((name) =>
    createFile(`${context.getFolder(service.name)}/${name}.rs`, context).render(
      name,
      named,
      vocabulary,
    ),
  );
}

/** `getPath` gives the path by which the file reaches a module. */
export function createVocabulary(
  service: Service,
  { lookup, getName }: EmitContext,
  getPath: (module: string) => string,
): Required<Vocabulary> {
  const type = (id: DefinitionId) =>
    `${getPath(lookup(id).module)}::${getName(id)}`;
  const printRule = (validate: string) => (id: DefinitionId) =>
    `mcpext::Rule(${getPath(lookup(id).module)}::${validate}, ${printString(lookup(id).name)})`;
  const quote = (text: string) =>
    `\`${escapeComment(text).replaceAll("`", "'")}\``;
  return {
    helpers: {
      type,
      quote,
      rule: printRule("validate"),
      peerRule: printRule("validate_peer"),
      table: ({ name }: Service) => `${getPath(name)}::EXTENSION`,
      option: (text?: string) =>
        text === undefined ? "None" : `Some(${printString(text)})`,
      strings: (items: string[]) => `&[${items.map(printString).join(", ")}]`,
      constants: (items: { constant: string }[]) =>
        `&[${items.map(({ constant }) => `&${constant}`).join(", ")}]`,
      paramsType: ({ definition, optional }: NonNullable<Message["params"]>) =>
        optional ? `Option<${type(definition)}>` : type(definition),
      settingsType: ({ definition }: Settings) =>
        definition
          ? type(definition)
          : "serde_json::Map<String, serde_json::Value>",
      resultType: ({
        Enum,
        outcomes: [only],
      }: Operation & { Enum?: string }) =>
        Enum
          ? `${getPath(service.name)}::${Enum}`
          : type(only?.definition ?? ""),
    },
    blocks: {
      /** `{{> describe first="Calls"}}` is a sentence with the message's wire name, and then its description. */
      describe: ({ first, method, description }: Message & { first: string }) =>
        printDocComment(`${first} ${quote(method)}.\n\n${description ?? ""}`),
    },
  };
}
