import {
  getFields,
  getOwn,
  pickFields,
  type Awaitable,
  type Fields,
} from "../extension.js";
import {
  assertUsable,
  replaceContexts,
  type Negotiation,
} from "./negotiation.js";
import { checkParams } from "./params.js";
import type { Plugin } from "./plugin.js";
import { runAsExtension } from "./report.js";

/** Whether any plugin wraps a method for this request. */
export function isWrapped(method: string, negotiation: Negotiation): boolean {
  return listWrapping(method, negotiation).length > 0;
}

/** Where two extensions define a method, a plugin's `around` is written for the one that it requires. */
function listWrapping(
  method: string,
  { active, owner }: Negotiation,
): Plugin[] {
  return [...active.keys()].filter(
    ({ around, requires }) =>
      getOwn(around, method) && (!owner || requires?.includes(owner)),
  );
}

/** The stages on either side of an `around`. */
type Neighbours = {
  normalise(params: Fields): Awaitable<Fields>;
  handle(params: Fields, negotiation: Negotiation): Promise<Fields>;
};

/**
 * Passes a request through each plugin's `around`, the first outermost, and then to `handle`.
 * At each step the contexts show the params as the step before left them.
 */
export function runAround(
  method: string,
  sent: Fields,
  negotiation: Negotiation,
  stages: Neighbours,
): Promise<Fields> {
  const plugins = [...negotiation.active.keys()];
  const wrapping = listWrapping(method, negotiation);
  if (
    wrapping.length === 0 &&
    !plugins.some(({ params }) => getOwn(params, method))
  )
    return stages.handle(sent, negotiation);

  const step = async (index: number, params: Fields): Promise<Fields> => {
    const current = replaceContexts(negotiation, (plugin, context) => ({
      _meta: getFields(params, "_meta") ?? context._meta,
      params: checkAddedParams(plugin, method, params, negotiation),
    }));
    const plugin = wrapping[index];
    const around = getOwn(plugin?.around, method);
    const context = plugin && current.active.get(plugin);
    if (!around || !context) return stages.handle(params, current);
    const next = (changed = params) =>
      runAsExtension(undefined, async () =>
        step(index + 1, await stages.normalise(changed)),
      );
    return (await runAsExtension(plugin.id, () =>
      around(params, context, next),
    )) as Fields;
  };
  return step(0, sent);
}

/** The fields that a plugin adds to the params. A request that neither declares the extension nor has any of them is not held to their schema. */
function checkAddedParams(
  plugin: Plugin,
  method: string,
  params: Fields,
  negotiation: Negotiation,
): Fields {
  const added = getOwn(plugin.params, method);
  const values = added && pickFields(params, added.fields);
  if (values) assertUsable(plugin, false, negotiation);
  if (values ?? getOwn(negotiation.extensions, plugin.id))
    checkParams(method, values ?? {}, added);
  return values ?? {};
}
