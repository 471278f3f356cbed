import type { Report } from "../../diagnostics/report.js";
import type { WrittenAnswer } from "../../load/own-formats.js";
import {
  toObject,
  getOwn,
  splitPointer,
  type JsonObject,
  type JsonValue,
} from "../../model/json.js";
import { once } from "../../model/cached.js";
import { filterBySender } from "../../model/lookup.js";
import type { Model } from "../../model/model.js";
import { collectFieldNames, listKeywordValues } from "../../model/parts.js";
import type { DefinitionId } from "../../model/schema.js";
import { planServices, type Service } from "../../plan/service.js";
import { evaluate } from "../../values/evaluate.js";
import { listSingulars, fillKnownFields } from "../../values/fields.js";
import { findCauses } from "../../values/issues.js";
import { INTERNAL_ERROR } from "../exchanges.js";
import { listExtensions, type Extension } from "../extensions.js";
import { checkAnswers, matches } from "./answers.js";
import { makeCoreFields } from "./core-results.js";
import { listEndpoints, type Endpoint, type Offered } from "./endpoints.js";
import { createSamples, type Samples } from "./samples.js";
import type { Call, Script } from "./script.js";

/** Works out what a mock says. Throws an `InputError` for an answer that the schemas rule out. */
export function writeScript(
  model: Model,
  { seed, written }: { seed: number; written: WrittenAnswer[] },
  report: Report,
): Script {
  const extensions = listExtensions(model, "mock");
  const samples = createSamples(model, seed);
  const { lookup } = samples;
  const services = planServices(model, lookup);
  const endpoints = listEndpoints(services);
  warnOfMissingSamples(extensions, samples, report);
  const answers = checkAnswers(written, {
    model,
    endpoints,
    samples,
    report,
  });
  report.stopOnErrors();

  function makeResult(
    call: Call,
    endpoint: Endpoint,
    offered: Offered,
    fixed?: JsonObject,
  ) {
    const { definition } = offered;
    const isCoreKind = !endpoint.extension && !offered.needs;
    if (isCoreKind && offered.kind === "input_required")
      return fixed ?? { requestState: "example" };
    const fields =
      fixed ??
      (isCoreKind ? makeCoreFields(call, extensions, samples) : undefined);
    if (!fields) {
      const isSampled = samples.sample(definition) !== undefined;
      return isSampled
        ? sampleResult(call, endpoint, definition, samples)
        : undefined;
    }
    const least = { ...samples.sampleLeastWith(definition, fields), ...fields };
    return {
      ...echoParams(call.params, least, definition, samples),
      ...fields,
    };
  }

  return {
    extensions: services
      .filter(({ id }) => id)
      .map((service) => advertise(service, samples)),
    coreMethods: endpoints
      .filter(({ extension }) => !extension)
      .map(({ method }) => method),
    listIssues: (id, value) =>
      findCauses(
        evaluate([lookup(id).schema], value as JsonValue, lookup).issues,
      ).map(({ pointer, message, field }) =>
        // A generated server gives a missing field's own path.
        field === undefined
          ? { path: splitPointer(pointer), message }
          : { path: [...splitPointer(pointer), field], message: "is required" },
      ),
    answer(call) {
      const endpoint = endpoints.find(
        ({ method, extension }) =>
          method === call.method && extension === call.extension,
      );
      const answer =
        endpoint && answers.find((each) => matches(each, endpoint, call));
      if (answer && "error" in answer) return { error: answer.error };
      const offered =
        answer?.offered ?? (endpoint && chooseOutcome(endpoint, call, samples));
      if (!endpoint || !offered)
        throw new Error(`The mock has no result for ${call.method}`);
      const result = makeResult(call, endpoint, offered, answer?.fields);
      if (!result) {
        const { name } = lookup(offered.definition);
        const message = `The mock found no valid value for ${name}. Give its schema "examples", or fix an answer.`;
        return { error: { code: INTERNAL_ERROR, message } };
      }
      return {
        result: { ...result, resultType: offered.kind },
        needs: offered.needs,
      };
    },
    makeNotification({ params }, cause, turn) {
      const id = params?.definition;
      if (!id) return {};
      if (samples.sample(id) === undefined) return undefined;
      // A listener expects to hear of what it asked for, such as one of its `taskIds`.
      const known = Object.entries(cause).flatMap(
        ([name, value]): [string, JsonValue][] => {
          const entry = Array.isArray(value)
            ? value[turn % value.length]
            : undefined;
          return entry === undefined
            ? [[name, value]]
            : listSingulars(name).map((singular) => [singular, entry]);
        },
      );
      return repeatKnown(
        sampleFinished(id, [cause, turn], samples),
        known,
        id,
        samples,
      );
    },
  };
}

/** Warns at the start of each definition that has no valid sample, or whose sample lacks a format. The mock still serves everything else. */
function warnOfMissingSamples(
  extensions: Extension[],
  samples: Samples,
  report: Report,
): void {
  for (const [id, outcome] of new Map(extensions.flatMap(listSent))) {
    const { name, at } = samples.lookup(id);
    const value = samples.sample(id);
    const describe = (pointer: string) =>
      pointer ? `${pointer} in ${name}` : name;
    if (value === undefined) {
      const field = samples.findUnsampledField(id);
      report.warn(
        field.at,
        `No valid value was found for ${describe(field.pointer)}, so ${outcome}.`,
        'Give its schema "examples".',
      );
      continue;
    }
    const [broken] = samples.findBrokenFormats(id, value);
    if (!broken) continue;
    const format = listKeywordValues(broken.parts, "format").join(" and ");
    report.warn(
      at,
      `The mock's value for ${describe(broken.pointer)} keeps its other rules, but not the format ${format}.`,
      'Give its schema "examples" that have the format.',
    );
  }
}

/** Each definition that a mock sends, with what happens if it has no sample. */
function listSent(extension: Extension): [DefinitionId, string][] {
  const { methods, notifications, meta, fields, settings } = extension;
  const entry = (id: DefinitionId | undefined, outcome: string) =>
    id ? [[id, outcome] satisfies [DefinitionId, string]] : [];
  return [
    ...[...filterBySender(methods, "client"), ...extension.extends].flatMap(
      ({ method, results }) =>
        results.flatMap(({ definition }) =>
          entry(
            definition,
            `${method} gives that result only from a fixed answer`,
          ),
        ),
    ),
    ...filterBySender(notifications, "server").flatMap(({ method, params }) =>
      entry(params, `${method} is not sent`),
    ),
    ...[...meta, ...fields].flatMap(({ definition }) =>
      entry(definition, "it is left out"),
    ),
    ...entry(settings.server, "the advertised settings are incomplete"),
  ];
}

/** The runtime would refuse to mount settings that fail their schema, so those with no sample go unchecked. */
function advertise(service: Service, samples: Samples) {
  const { definition } = service.settings.server;
  const isSampled = !definition || samples.sample(definition) !== undefined;
  const unchecked = { ...service.settings, server: { optional: true } };
  return {
    service: isSampled ? service : { ...service, settings: unchecked },
    advertised: makeSettings(service, samples),
  };
}

/** Settings that switch every method on. */
function makeSettings(
  { settings, calls: methods }: Service,
  samples: Samples,
): JsonObject {
  const server = settings.server.definition;
  if (!server) return {};
  const sample = samples.sample(server);
  const usual = toObject(sample);
  const off = methods.flatMap(({ when }) =>
    when && !getOwn(usual, when) ? when : [],
  );
  const on = Object.fromEntries(off.map((name) => [name, true]));
  return samples.sampleWith(server, on) ?? (sample === undefined ? on : usual);
}

/** An extension's own method gives its complete result. A core method gives the kind that an extension adds, if the client declares that extension. */
function chooseOutcome(
  { extension, outcomes }: Endpoint,
  { negotiated }: Call,
  samples: Samples,
) {
  const added = outcomes.find(
    ({ needs, definition }) =>
      needs &&
      negotiated.includes(needs) &&
      samples.sample(definition) !== undefined,
  );
  return (extension ? undefined : added) ?? outcomes[0];
}

/** A sample without the optional `_meta`. Its `status` is `completed` where that is valid, since a mock repeats its answers and a poll would otherwise never end. */
function sampleFinished(
  id: DefinitionId,
  salt: JsonValue,
  samples: Samples,
): JsonObject {
  const { schema } = samples.lookup(id);
  const usual = toObject(samples.sample(id, salt));
  const status = "completed";
  const mayComplete =
    collectFieldNames(schema, samples.lookup).has("status") &&
    !samples.hasExample(id, "status") &&
    !samples.isValid(id, { ...usual, status: `not ${status}` });
  const { _meta, ...bare } =
    (mayComplete && samples.sampleWith(id, { status }, salt)) || usual;
  return _meta === undefined || samples.isValid(id, bare)
    ? bare
    : { ...bare, _meta };
}

function sampleResult(
  { params }: Call,
  { paged }: Endpoint,
  id: DefinitionId,
  samples: Samples,
): JsonObject {
  const { _meta: _, ...salt } = params;
  const isValid = (value: JsonObject) => samples.isValid(id, value);
  const sample = echoParams(
    params,
    sampleFinished(id, salt, samples),
    id,
    samples,
  );
  const isFirstPage = paged && params["cursor"] === undefined;
  const result = fillKnownFields(sample, [["hasMore", isFirstPage]], isValid);
  if (!paged || isFirstPage) return result;
  const { nextCursor: __, ...lastPage } = result;
  return isValid(lastPage) ? lastPage : { ...lastPage, nextCursor: null };
}

/** A field repeats the param of its name, such as a `taskId`, unless the schema has an example for it. */
function echoParams(
  params: JsonObject,
  result: JsonObject,
  id: DefinitionId,
  samples: Samples,
) {
  const known = Object.entries(params).filter(
    ([name]) => !samples.hasExample(id, name),
  );
  return repeatKnown(result, known, id, samples);
}

/** A known value is not repeated in a field whose rules or format it would break. */
function repeatKnown(
  sample: JsonObject,
  known: [string, JsonValue][],
  id: DefinitionId,
  samples: Samples,
): JsonObject {
  const countBroken = (value: JsonObject) =>
    samples.findBrokenFormats(id, value).length;
  const countBefore = once(() => countBroken(sample));
  return fillKnownFields(
    sample,
    known,
    (value) =>
      samples.isValid(id, value) && countBroken(value) <= countBefore(),
  );
}
