import type { Report } from "../../diagnostics/report.js";
import { listLoneNotifications, filterBySender } from "../../model/lookup.js";
import type { Module } from "../../model/model.js";
import type { Position } from "../../model/position.js";
import type { EmitContext } from "./context.js";

/** Whether a module gets a plugin and a client. The runtime speaks only revisions that have result kinds. */
export function isServed(module: Module, { model }: EmitContext): boolean {
  return module.kind === "extension" && model.resultKinds;
}

/** Warns of each extension that gets no plugin, and of each thing that JavaScript or the host cannot carry. */
export function reportUnserved(context: EmitContext, report: Report): void {
  for (const module of context.model.modules) {
    if (module.kind === "extension" && !isServed(module, context)) {
      report.warn(
        module.at,
        `${module.name} gets no plugin or client, because the core in use has no resultType.`,
        "They need the core of 2026-07-28 or later.",
      );
    }
    for (const { name, method, at } of module.methods) {
      if (name !== "then") continue;
      report.warn(
        at,
        `${JSON.stringify(method)} is called "then" in code, so JavaScript takes the client for a promise: awaiting it, or returning it from an async function, never ends.`,
        'Give the method another "name" in the manifest.',
      );
    }
  }
  if (context.host === "h3-mcp") reportH3McpLimits(context, report);
}

function reportH3McpLimits(
  { model, lookup }: EmitContext,
  report: Report,
): void {
  for (const module of model.modules) {
    const { id } = module;
    if (!id) continue;
    const warn = (
      at: Position,
      what: string,
      fix = "Use --target sdk if you need it.",
    ) => report.warn(at, `On h3-mcp, "${id}" cannot ${what}.`, fix);

    for (const { id: required, at } of module.requires) {
      if (required)
        warn(at, `check that "${required}", which it requires, is mounted`);
    }
    if (module.legacy === "experimental") {
      warn(module.at, "be negotiated under capabilities.experimental");
    }
    for (const { place, names, at } of module.fields) {
      warn(at, `add ${names.join(", ")} to a ${place}`);
    }
    for (const { method, at } of module.inputRequests) {
      warn(at, `send the input request ${method}`);
    }
    for (const { method, at } of listLoneNotifications(module)) {
      warn(at, `send the notification ${method}`);
    }
    for (const { params, filter, method, at } of module.extends) {
      if (params)
        warn(
          params.at,
          `read ${params.names.join(", ")} from the params of ${method}`,
        );
      if (filter)
        warn(at, `serve its filter ${lookup(filter).name} for ${method}`);
    }
    for (const capability of module.capabilities) {
      warn(
        module.at,
        `advertise the capability "${capability}"`,
        "Give the server a definition of that kind.",
      );
    }
    for (const { method, at } of filterBySender(
      module.notifications,
      "client",
    )) {
      warn(at, `receive the notification ${method}`);
    }
    for (const {
      method,
      at,
      streams,
      nameHeader,
      cacheable,
      results,
    } of filterBySender(module.methods, "client")) {
      if (streams.length > 0)
        warn(at, `stream ${streams.join(", ")} from ${method}`);
      if (nameHeader) warn(at, `check the Mcp-Name header of ${method}`);
      for (const field of cacheable ? [] : ["ttlMs", "cacheScope"]) {
        if (
          results.some(({ envelopeFields }) => envelopeFields.includes(field))
        ) {
          warn(
            at,
            `keep "${field}" in the result of ${method}, which is not cacheable`,
          );
        }
      }
    }
  }
}
