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
    messages: keepOneByMethod([...notifications, ...operations]),
    operations: keepOneByMethod(operations),
  };
}

function keepOneByMethod<Each extends Message>(messages: Each[]): Each[] {
  return [...new Map(messages.map((each) => [each.method, each])).values()];
}
