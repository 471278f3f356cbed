import type {
  DeclaredError,
  MetaKey,
  MetaPlace,
  Module,
} from "../../model/model.js";
import { NOWHERE } from "../../model/position.js";
import type { Schema } from "../../model/schema.js";
import { toClient, toServer } from "./change.js";
import { mapBoth, quote, type Both } from "./compare/finding.js";
import {
  createRoot,
  createWireKey,
  locateInManifest,
  queueDefinitions,
  report,
  reportAddition,
  reportNewName,
  visitEdits,
  type Survey,
} from "./survey.js";
import { judge } from "./verdict.js";

/** Compares what a manifest declares apart from messages. */
export function surveyManifest(survey: Survey): void {
  const { modules } = survey;
  const { before, after } = modules;
  if (before.id !== after.id) {
    const { before: old, after: current } = mapBoth(modules, ({ id }) =>
      quote(id ?? null),
    );
    const message = `The identifier changed from ${old} to ${current}.`;
    report(
      survey,
      "identifier-changed",
      message,
      locateInManifest(survey, ["id"]),
      toServer(),
    );
  } else if (before.name !== after.name) {
    const message = `The name changed from ${quote(before.name)} to ${quote(after.name)}.`;
    report(
      survey,
      "name-changed",
      message,
      locateInManifest(survey, ["name"]),
      toServer(),
    );
  }
  if (before.revision !== after.revision) {
    const names = mapBoth(modules, ({ revision }) =>
      revision === undefined ? "the first" : quote(revision),
    );
    // Peers of the earlier revision would negotiate a version that is not the one they know.
    const isLowered = !survey.isRenegotiated && !after.settingsDeclareRevision;
    const change = judge(
      {
        rule: "revision-changed",
        message: `The revision ${isLowered ? "went back" : "changed"} from ${names.before} to ${names.after}.`,
      },
      locateInManifest(survey, ["revision"]),
      toServer(),
    );
    survey.changes.push(isLowered ? { ...change, level: "breaking" } : change);
  }

  for (const [role, route] of [
    ["server", toClient()],
    ["client", toServer()],
  ] as const) {
    const ids = mapBoth(modules, ({ settings }) => settings[role]);
    queueDefinitions(
      survey,
      ids,
      locateInManifest(survey, ["settings", role]),
      route,
    );
  }

  visitEdits(
    mapBoth(modules, (module) => module.capabilities),
    undefined,
    (name, edit) =>
      report(
        survey,
        `capability-${edit}`,
        `A server ${edit === "added" ? "must now" : "need no longer"} advertise ${quote(name)}.`,
        locateInManifest(survey, ["capabilities"]),
        toClient(),
      ),
  );
  surveyNegotiation(survey);
  surveyFields(survey);
  surveyErrors(survey);
  surveyMeta(survey);
}

function surveyNegotiation(survey: Survey): void {
  // A required document has no identifier to negotiate. Its definitions are compared where
  // they are used.
  const required = ({ requires }: Module) =>
    requires.flatMap(({ id }) => id ?? []);
  visitEdits(mapBoth(survey.modules, required), undefined, (id, edit) =>
    reportAddition(
      survey,
      `requirement-${edit}`,
      `The extension ${edit === "added" ? "now" : "no longer"} requires ${quote(id)}.`,
      locateInManifest(survey, ["requires"]),
      toServer(),
    ),
  );
  const offeredUnder = ({ legacy }: Module) =>
    legacy ? [legacy === true ? "extensions" : legacy] : [];
  visitEdits(
    mapBoth(survey.modules, offeredUnder),
    undefined,
    (capability, edit) =>
      report(
        survey,
        `legacy-${edit}`,
        `On an initialize connection, the extension is ${edit === "added" ? "now" : "no longer"} offered under capabilities.${capability}.`,
        locateInManifest(survey, ["legacy"]),
        toClient(),
      ),
  );
}

function surveyFields(survey: Survey): void {
  const { before, after } = survey.modules;
  const places = [...before.fields, ...after.fields].map(({ place }) => place);
  for (const place of new Set(places)) {
    const added = mapBoth(survey.modules, ({ fields }) =>
      fields.find((each) => each.place === place),
    );
    const root = createRoot(
      mapBoth(added, (one) => one?.definition),
      locateInManifest(survey, ["fields", place], added),
      toClient(`${place}s/list`),
    );
    // `annotations` is the core's field, so it stays when the extension's first key in it comes or its last one goes.
    if (Object.values(added).some((one) => one?.annotations.length)) {
      root.pair.before.push(CORE_ANNOTATIONS);
      root.pair.after.push(CORE_ANNOTATIONS);
    }
    survey.roots.push(root);
  }
}

const CORE_ANNOTATIONS: Schema = {
  at: NOWHERE,
  properties: { annotations: { at: NOWHERE, type: ["object"] } },
};

function surveyErrors(survey: Survey): void {
  const errors = mapBoth(survey.modules, (module) => module.errors);
  const route = toClient();
  const names = mapBoth(
    errors,
    (list) => new Set(list.map(({ name }) => name)),
  );
  // An error is still the same one if its name or its code changes, but not if both do.
  const identity = ({ name, code }: DeclaredError) =>
    names.before.has(name) && names.after.has(name) ? name : code;
  const kept = visitEdits(errors, identity, (error, edit, side) =>
    report(
      survey,
      `error-${edit}`,
      `The error ${quote(error.name)} (${error.code}) was ${edit}.`,
      locateInManifest(survey, ["errors", error.name], { [side]: error }),
      route,
    ),
  );
  for (const both of kept) {
    const { before, after } = both;
    const place = locateInManifest(survey, ["errors", after.name], both);
    if (before.name !== after.name) {
      const message = `The error ${quote(before.name)} is now named ${quote(after.name)}.`;
      report(survey, "name-changed", message, place, route);
    }
    if (before.code !== after.code) {
      const message = `The code changed from ${before.code} to ${after.code}.`;
      report(survey, "error-code-changed", message, place, route);
    }
    if (before.data && after.data) {
      queueDefinitions(
        survey,
        mapBoth(both, ({ data }) => data),
        place,
        route,
      );
    } else if (before.data ?? after.data) {
      const edit = after.data ? "added" : "removed";
      report(
        survey,
        `field-${edit}`,
        `The error's data was ${edit}.`,
        place,
        route,
      );
    }
  }
}

/** What carries the `_meta` of each place, and the core's methods whose results hold that. */
const META_HOLDERS: Record<MetaPlace, [noun: string, ...methods: string[]]> = {
  tool: ["a tool", "tools/list"],
  resource: ["a resource", "resources/list"],
  resourceContents: ["a resource's contents", "resources/read"],
  prompt: ["a prompt", "prompts/list"],
  content: ["a content block", "prompts/get", "tools/call"],
  request: ["a request"],
  result: ["a result"],
};

function surveyMeta(survey: Survey): void {
  const findRoute = ({ place }: MetaKey) =>
    place === "request"
      ? toServer()
      : toClient(...META_HOLDERS[place].slice(1));
  const findPlace = (key: MetaKey, sides: Partial<Both<MetaKey>>) =>
    locateInManifest(survey, ["meta", key.place, key.key], sides);
  const keys = mapBoth(survey.modules, (module) => module.meta);
  const wireKey = createWireKey(
    survey,
    mapBoth(keys, (list) => list.map(({ key }) => key)),
  );
  const kept = visitEdits(
    keys,
    ({ place, key }) => `${place} ${wireKey(key)}`,
    (key, edit, side) =>
      report(
        survey,
        `meta-key-${edit}`,
        `The _meta key ${quote(key.key)} of ${META_HOLDERS[key.place][0]} was ${edit}.`,
        findPlace(key, { [side]: key }),
        findRoute(key),
      ),
  );
  for (const both of kept) {
    const place = findPlace(both.after, both);
    const route = findRoute(both.after);
    reportNewName(
      survey,
      "_meta key",
      mapBoth(both, ({ key }) => key),
      place,
      route,
    );
    queueDefinitions(
      survey,
      mapBoth(both, ({ definition }) => definition),
      place,
      route,
    );
  }
}
