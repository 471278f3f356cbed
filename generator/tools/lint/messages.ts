import {
  isWireMessage,
  listLoneNotifications,
  listRequiredModules,
} from "../../model/lookup.js";
import { quote, type RuleFinding, type Subject } from "./rule.js";

/** The methods of earlier revisions, which the runtime refuses to mount a plugin over. */
const EARLIER_METHODS = [
  "initialize",
  "ping",
  "logging/setLevel",
  "resources/subscribe",
  "resources/unsubscribe",
  "tasks/list",
  "tasks/result",
];

export function findReservedMethods({ module, model }: Subject): RuleFinding[] {
  // If the core in use still has the method, the rule `core-method` reports it.
  const current = model.core.methods.map(({ method }) => method);
  return module.methods
    .filter(isWireMessage)
    .filter(({ method }) => EARLIER_METHODS.includes(method))
    .filter(({ method }) => !current.includes(method))
    .map(({ method, at }) => ({
      at,
      message: `Hosts keep the method ${quote(method)} for earlier revisions of the core, so a plugin that has it cannot be mounted.`,
      fix: `Give it a name of its own, starting with "${module.id ?? module.name}.".`,
    }));
}

export function checkLoneNotifications({
  module,
  model,
}: Subject): RuleFinding[] {
  // Before 2026-07-28 a server could send a notification at any time.
  if (!model.resultKinds) return [];
  // Such a module gets `undeliverable-notification` instead.
  if (module.legacy === false) return [];
  return listLoneNotifications(module).map(({ method, at }) => ({
    at,
    message: `${quote(method)} cannot travel in 2026-07-28, where a server sends a notification only within a request or a subscription.`,
    fix: 'In a manifest, list it in a method\'s "streams", or add a "filter" to "subscriptions/listen" under "extends".',
  }));
}

export function checkLegacyRequirement({
  module,
  model,
}: Subject): RuleFinding[] {
  const required = listRequiredModules(module, model.modules);
  const modern = required.find(({ legacy }) => legacy === false);
  if (!modern || module.legacy === false) return [];
  return [
    {
      at: module.at,
      message: `The extension is offered on initialize connections, but ${modern.id ?? modern.name}, which it requires, is not.`,
      fix: 'Unless it also works without that one, set "legacy" to false.',
    },
  ];
}

export function findUndeliverableNotifications({
  module,
}: Subject): RuleFinding[] {
  if (module.legacy !== false) return [];
  return listLoneNotifications(module).map(({ method, at }) => ({
    at,
    message: `${quote(method)} can never be sent: only an initialize connection could carry it, and "legacy" is false.`,
    fix: 'List it in the "streams" of a method, or add a "filter" to subscriptions/listen.',
  }));
}
