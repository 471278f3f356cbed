import type { DeclaredError, MetaKey, Module } from "../../model/model.js";
import { mapBoth, quote, type Both } from "./finding.js";
import { toClient, toServer } from "./routes.js";
import {
  createWireKey,
  eachEdit,
  reportNewName,
  follow,
  manifestPlace,
  report,
  reportAddition,
  type Survey,
} from "./survey.js";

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
      manifestPlace(survey, ["id"]),
      toServer(),
    );
  } else if (before.name !== after.name) {
    const message = `The name changed from ${quote(before.name)} to ${quote(after.name)}.`;
    report(
      survey,
      "name-changed",
      message,
      manifestPlace(survey, ["name"]),
      toServer(),
    );
  }

  for (const [role, route] of [
    ["server", toClient()],
    ["client", toServer()],
  ] as const) {
    const ids = mapBoth(modules, ({ settings }) => settings[role]);
    follow(survey, ids, manifestPlace(survey, ["settings", role]), route);
  }

  eachEdit(
    mapBoth(modules, (module) => module.capabilities),
    undefined,
    (name, edit) =>
      report(
        survey,
        `capability-${edit}`,
        `A server ${edit === "added" ? "must now" : "need no longer"} advertise ${quote(name)}.`,
        manifestPlace(survey, ["capabilities"]),
        toClient(),
      ),
  );
  surveyNegotiation(survey);
  surveyFields(survey);
  surveyErrors(survey);
  surveyMeta(survey);
}

function surveyNegotiation(survey: Survey): void {
  // A required document only lends its definitions, which are compared where they are used.
  const required = ({ requires }: Module) =>
    requires.flatMap(({ id }) => id ?? []);
  eachEdit(mapBoth(survey.modules, required), undefined, (id, edit) =>
    reportAddition(
      survey,
      `requirement-${edit}`,
      `The extension ${edit === "added" ? "now" : "no longer"} requires ${quote(id)}.`,
      manifestPlace(survey, ["requires"]),
      toServer(),
    ),
  );
  const offeredUnder = ({ legacy }: Module) =>
    legacy ? [legacy === true ? "extensions" : legacy] : [];
  eachEdit(
    mapBoth(survey.modules, offeredUnder),
    undefined,
    (capability, edit) =>
      report(
        survey,
        `legacy-${edit}`,
        `On an initialize connection, the extension is ${edit === "added" ? "now" : "no longer"} offered under capabilities.${capability}.`,
        manifestPlace(survey, ["legacy"]),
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
    follow(
      survey,
      mapBoth(added, (one) => one?.definition),
      manifestPlace(survey, ["fields", place], added),
      toClient(`${place}s/list`),
    );
  }
}

function surveyErrors(survey: Survey): void {
  const errors = mapBoth(survey.modules, (module) => module.errors);
  const route = toClient();
  const names = mapBoth(
    errors,
    (list) => new Set(list.map(({ name }) => name)),
  );
  // An error keeps its identity through a change of name or of code, but not of both.
  const identity = ({ name, code }: DeclaredError) =>
    names.before.has(name) && names.after.has(name) ? name : code;
  const kept = eachEdit(errors, identity, (error, edit, side) =>
    report(
      survey,
      `error-${edit}`,
      `The error ${quote(error.name)} (${error.code}) was ${edit}.`,
      manifestPlace(survey, ["errors", error.name], { [side]: error }),
      route,
    ),
  );
  for (const both of kept) {
    const { before, after } = both;
    const place = manifestPlace(survey, ["errors", after.name], both);
    if (before.name !== after.name) {
      const message = `The error ${quote(before.name)} is now named ${quote(after.name)}.`;
      report(survey, "name-changed", message, place, route);
    }
    if (before.code !== after.code) {
      const message = `The code changed from ${before.code} to ${after.code}.`;
      report(survey, "error-code-changed", message, place, route);
    }
    if (before.data && after.data) {
      follow(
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

function surveyMeta(survey: Survey): void {
  const findRoute = ({ place }: MetaKey) =>
    place === "request" ? toServer() : toClient();
  const findPlace = (key: MetaKey, sides: Partial<Both<MetaKey>>) =>
    manifestPlace(survey, ["meta", key.place, key.key], sides);
  const keys = mapBoth(survey.modules, (module) => module.meta);
  const wireKey = createWireKey(
    survey,
    mapBoth(keys, (list) => list.map(({ key }) => key)),
  );
  const kept = eachEdit(
    keys,
    ({ place, key }) => `${place} ${wireKey(key)}`,
    (key, edit, side) =>
      report(
        survey,
        `meta-key-${edit}`,
        `The _meta key ${quote(key.key)} of a ${key.place} was ${edit}.`,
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
    follow(
      survey,
      mapBoth(both, ({ definition }) => definition),
      place,
      route,
    );
  }
}
