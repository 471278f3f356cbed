import { listFieldPaths } from "../model/lookup.js";
import type { Position } from "../model/position.js";
import type { Service } from "./service.js";

/** One use of a feature. `what` finishes the sentence "The extension cannot …". */
export type Need = { what: string; at: Position };

type FeatureRule = {
  /** The feature's row in the manual's table of what each host carries. */
  title: string;
  findNeeds(service: Service): Need[];
};

const CACHE_HINTS = ["ttlMs", "cacheScope"];

const quote = (names: string[]) => names.map((name) => `"${name}"`).join(", ");

/** What an extension may need, and a host may lack. What every host must carry is not listed. */
export const FEATURES = {
  requires: {
    title: "A check that required extensions are mounted",
    findNeeds: ({ requires }) =>
      requires.map(({ service, at }) => ({
        what: `check that "${service.id ?? service.name}", which it requires, is mounted`,
        at,
      })),
  },
  modernOnly: {
    title: "`legacy: false`",
    findNeeds: ({ legacy, at }) =>
      legacy
        ? []
        : [{ what: "keep itself out of the answer to initialize", at }],
  },
  experimental: {
    title: '`legacy: "experimental"`',
    findNeeds: ({ legacy, at }) =>
      legacy === "experimental"
        ? [{ what: "be negotiated under capabilities.experimental", at }]
        : [],
  },
  addedFields: {
    title: "Fields added to a tool, resource or prompt",
    findNeeds: ({ fields }) =>
      fields.map((added) => ({
        what: `add ${quote(listFieldPaths(added))} to a ${added.place}`,
        at: added.at,
      })),
  },
  sharedMethods: {
    title: "One method in two extensions",
    findNeeds: ({ sharedCalls }) =>
      sharedCalls.map(({ method, at }) => ({
        what: `share the method ${method} with another extension on one server`,
        at,
      })),
  },
  inputRequests: {
    title: "New kinds of input request",
    findNeeds: ({ inputRequests }) =>
      inputRequests.map(({ method, at }) => ({
        what: `send or answer the input request ${method}`,
        at,
      })),
  },
  connectionNotifications: {
    title: "Notifications on a lasting legacy connection",
    findNeeds: ({ onConnection }) =>
      onConnection.map(({ method, at }) => ({
        what: `send the notification ${method}`,
        at,
      })),
  },
  addedParams: {
    title: "Params added to a core method",
    findNeeds: ({ addedParams }) =>
      addedParams.map(({ method, names, at }) => ({
        what: `read ${names.join(", ")} from the params of ${method}`,
        at,
      })),
  },
  toolResultKinds: {
    title: "Result kinds added to `tools/call`",
    findNeeds: (service) => findAddedKinds(service, true),
  },
  otherResultKinds: {
    title: "Result kinds added to other core methods",
    findNeeds: (service) => findAddedKinds(service, false),
  },
  subscriptions: {
    title: "Subscriptions",
    findNeeds: ({ subscription }) =>
      subscription
        ? [
            {
              what: "serve its filter for subscriptions/listen",
              at: subscription.at,
            },
          ]
        : [],
  },
  capabilities: {
    title: "Core capabilities advertised for the extension",
    findNeeds: ({ capabilities, at }) =>
      capabilities.map((capability) => ({
        what: `advertise the capability "${capability}"`,
        at,
      })),
  },
  clientNotifications: {
    title: "Notifications from a client",
    findNeeds: ({ fromClient }) =>
      fromClient.map(({ method, at }) => ({
        what: `receive the notification ${method}`,
        at,
      })),
  },
  streams: {
    title: "Streams",
    findNeeds: ({ calls }) =>
      calls
        .filter(({ streams }) => streams.length > 0)
        .map(({ method, streams, at }) => ({
          what: `stream ${streams.map((each) => each.method).join(", ")} from ${method}`,
          at,
        })),
  },
  nameHeader: {
    title: "A check of the `Mcp-Name` header",
    findNeeds: ({ calls }) =>
      calls
        .filter(({ nameHeader }) => nameHeader)
        .map(({ method, at }) => ({
          what: `check the Mcp-Name header of ${method}`,
          at,
        })),
  },
  inputWithNameHeader: {
    title: "`input_required` from a method that has a `nameHeader`",
    findNeeds: ({ calls }) =>
      calls
        .filter(({ nameHeader }) => nameHeader)
        .filter(({ outcomes }) =>
          outcomes.some(({ kind }) => kind === "input_required"),
        )
        .map(({ method, at }) => ({
          what: `answer ${method} with input_required`,
          at,
        })),
  },
  ownCacheFields: {
    title: "`ttlMs` or `cacheScope` in a result that is not cacheable",
    findNeeds: ({ calls }) =>
      calls
        .filter(({ cacheable }) => !cacheable)
        .flatMap(({ method, outcomes, at }) =>
          CACHE_HINTS.filter((field) =>
            outcomes.some(({ envelope }) => envelope.includes(field)),
          ).map((field) => ({
            what: `keep "${field}" in the result of ${method}, which is not cacheable`,
            at,
          })),
        ),
  },
  retiredErrorCode: {
    title: "An error with the retired code -32002",
    findNeeds: ({ errors }) =>
      errors
        .filter(({ code }) => code === -32002)
        .map(({ name, code, at }) => ({
          what: `send the code ${code} of "${name}" to a modern client`,
          at,
        })),
  },
} satisfies Record<string, FeatureRule>;

export type Feature = keyof typeof FEATURES;

/** For each feature, `true`, or else a sentence on why the host lacks it or what to do about that. */
export type Supports = Record<Feature, true | string>;

function findAddedKinds({ addedOutcomes }: Service, ofTools: boolean): Need[] {
  return addedOutcomes
    .filter(({ method }) => (method === "tools/call") === ofTools)
    .flatMap(({ method, outcomes, at }) =>
      outcomes.map(({ kind }) => ({
        what: `add the result kind "${kind}" to ${method}`,
        at,
      })),
    );
}

/** Every use of a feature in one extension. */
export function listNeeds(service: Service): (Need & { feature: Feature })[] {
  return (Object.keys(FEATURES) as Feature[]).flatMap((feature) =>
    FEATURES[feature].findNeeds(service).map((need) => ({ ...need, feature })),
  );
}
