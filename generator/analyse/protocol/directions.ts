import { cached } from "../../model/cached.js";
import { findReachable } from "../../model/collections.js";
import { findConstantField } from "../../model/facts.js";
import { listMembers, listParts } from "../../model/parts.js";
import type { Definitions } from "../definitions.js";

export type MessageKind = "request" | "notification";

const DIRECTION_UNIONS = {
  request: { client: "ClientRequest", server: "ServerRequest" },
  notification: { client: "ClientNotification", server: "ServerNotification" },
};

/**
 * Whether a name is that of a union such as `ClientRequest`. With only one
 * member, exporters write it as a copy of that message, and it must not count
 * as a second one.
 */
export function isDirectionUnion(name: string): boolean {
  return /^((Client|Server)(Request|Notification)|InputRequest)$/.test(name);
}

export type Directions = {
  /** The roles that send a message, as unions such as `ClientRequest` list them. Otherwise clients send requests and servers notifications. */
  listSenders(kind: MessageKind, method: string): string[];
  isInputRequest(method: string): boolean;
};

export function readDirections({ own, core, lookup }: Definitions): Directions {
  const listMethods = cached((union: string) => {
    const members = findReachable(
      [own, core].flatMap((map) => map.get(union)?.schema ?? []),
      (schema) => listParts(schema, lookup).flatMap(listMembers),
    );
    return new Set(
      [...members].map((each) => findConstantField(each, "method", lookup)),
    );
  });

  const isInputRequest = (method: string) =>
    listMethods("InputRequest").has(method);

  return {
    isInputRequest,
    listSenders(kind, method) {
      const roles = Object.entries(DIRECTION_UNIONS[kind])
        .filter(([, union]) => listMethods(union).has(method))
        .map(([role]) => role);
      if (roles.length > 0) return roles;
      return kind === "request" && !isInputRequest(method)
        ? ["client"]
        : ["server"];
    },
  };
}
