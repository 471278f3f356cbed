import type { MethodEntry, Source } from "../../load/source.js";
import { extendPointer, getOwn, splitPointer } from "../../model/json.js";
import { filterBySender } from "../../model/lookup.js";
import type { Method } from "../../model/model.js";
import type { FoundMessage } from "./find-messages.js";
import { locateInManifest, type Inference } from "./inference.js";
import { hasResultKinds, NEWER_CORE } from "./kinds.js";

/**
 * An input request is inferred as any request from the server is. This gives the
 * source with the manifest's `inputRequests` among its `methods`, at their own positions.
 */
export function mergeInputRequests(inference: Inference): Source {
  const { source, definitions, report } = inference;
  const { methods, inputRequests } = source.manifest;
  if (!inputRequests) return source;

  const entries = Object.entries(inputRequests).map(
    ([method, { params, result }]) => {
      const at = locateInManifest(inference, ["inputRequests", method]);
      if (!hasResultKinds(definitions)) {
        report.error(
          at,
          "An input request needs resultType, which cores before 2026-07-28 do not have.",
          NEWER_CORE,
        );
      } else if (getOwn(methods, method)) {
        report.error(
          at,
          `${JSON.stringify(method)} is under both "methods" and "inputRequests".`,
          "Remove one of them.",
        );
      }
      const entry: MethodEntry = {
        from: ["server"],
        ...(params !== undefined && { params }),
        ...(result !== undefined && { results: [result] }),
      };
      return [method, entry] as const;
    },
  );
  return {
    ...source,
    manifest: {
      ...source.manifest,
      methods: { ...methods, ...Object.fromEntries(entries) },
    },
    locate(pointer) {
      const [key, method = "", part] = splitPointer(pointer);
      if (key !== "methods" || !getOwn(inputRequests, method))
        return source.locate(pointer);
      const rest =
        part === undefined ? [] : [part === "results" ? "result" : part];
      return source.locate(extendPointer("", "inputRequests", method, ...rest));
    },
  };
}

/** Whether a member of an extension's `InputRequest` union is its own. Most are copies of the core's. */
export function isOwnInputRequest(
  { source, core, required, report }: Inference,
  { method, definition }: FoundMessage,
): boolean {
  if (!core || getOwn(source.manifest.methods, method)) return true;
  const isKnown = [core, ...required]
    .flatMap((module) => [...module.methods, ...module.inputRequests])
    .some((known) => known.method === method);
  if (!isKnown && definition) {
    report.warn(
      definition.at,
      `${JSON.stringify(method)} is a member of InputRequest that the core does not have, so it is only a type.`,
      'To add it as a new kind of input request, list it under "inputRequests" in the manifest.',
    );
  }
  return false;
}

/** Since 2026-07-28 a server sends no requests, and asks inside a result instead. */
export function warnOfServerRequests(
  { core, definitions, report }: Inference,
  methods: Method[],
): void {
  if (!core || !hasResultKinds(definitions)) return;
  for (const { method, at } of filterBySender(methods, "server")) {
    report.warn(
      at,
      `${JSON.stringify(method)} is a request from the server, which 2026-07-28 cannot carry, so no code is written to send it that way.`,
      'To ask the client during a call, list it under "inputRequests" in the manifest.',
    );
  }
}
