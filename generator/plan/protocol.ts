import { filterBySender } from "../model/lookup.js";
import type { DefinitionId } from "../model/schema.js";
import type { AddedParams, Message, Operation, Service } from "./service.js";

/** What the extensions of one output add to a message's params. */
type Added = { addedParams: AddedParams[]; filters: DefinitionId[] };

/** The messages between client and server, over the core and the extensions together. */
export function planProtocol(services: Service[]) {
  const addedOutcomes = services.flatMap((each) => each.addedOutcomes);
  const addedParams = services.flatMap((each) => each.addedParams);
  const filters = services.flatMap((each) => each.subscription?.filter ?? []);
  const addParams = <Each extends Message>(message: Each): Each & Added => ({
    ...message,
    addedParams: addedParams.filter(({ method }) => method === message.method),
    filters: message.method === "subscriptions/listen" ? filters : [],
  });
  const addOutcomes = (operation: Operation): Operation => ({
    ...operation,
    outcomes: [
      operation,
      ...addedOutcomes.filter(({ method }) => method === operation.method),
    ].flatMap(({ outcomes }) => outcomes),
  });

  const operations = services
    .flatMap((each) => each.operations)
    .map(addOutcomes)
    .map(addParams);
  const notifications = services
    .flatMap((each) => each.notifications)
    .map(addParams);
  const clientRequests = filterBySender(operations, "client");
  return {
    clientRequests,
    clientNotifications: filterBySender(notifications, "client"),
    serverRequests: filterBySender(operations, "server"),
    serverNotifications: filterBySender(notifications, "server"),
    serverResults: clientRequests.flatMap(({ outcomes }) => outcomes),
    messagesByMethod: groupByMethod([...notifications, ...operations]),
    outcomesByMethod: groupByMethod(operations).map(({ method, messages }) => ({
      method,
      outcomes: messages.flatMap(({ outcomes }) => outcomes),
    })),
  };
}

/** Two extensions may define one method, and its params and results are then those of either. */
function groupByMethod<Each extends Message>(all: Each[]) {
  const groups = new Map<string, Each[]>();
  for (const each of all)
    groups.set(each.method, [...(groups.get(each.method) ?? []), each]);
  return [...groups].map(([method, messages]) => ({ method, messages }));
}
