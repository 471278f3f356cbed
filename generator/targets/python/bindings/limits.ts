import type { Report } from "../../../diagnostics/report.js";
import type { Model, Module } from "../../../model/model.js";
import type { Position } from "../../../model/position.js";

/** Whether a module gets a server and a client. The SDK's extensions need a revision that has result kinds. */
export function isServed(module: Module, model: Model): boolean {
  return module.kind === "extension" && model.resultKinds;
}

/** Warns of each extension that gets no server, and of each thing that the SDK cannot carry. */
export function reportUnserved(model: Model, report: Report): void {
  for (const module of model.modules) {
    if (isServed(module, model)) reportLimits(module, report);
    else if (module.kind === "extension") {
      report.warn(
        module.at,
        `${module.name} gets no server or client, because the core in use has no resultType.`,
        "They need the core of 2026-07-28 or later.",
      );
    }
  }
}

function reportLimits(module: Module, report: Report): void {
  const warn = (at: Position, what: string, fix: string) =>
    report.warn(
      at,
      `On the Python SDK, "${module.id ?? module.name}" cannot ${what}.`,
      fix,
    );

  for (const { method, results, at } of module.extends) {
    if (method === "tools/call") continue;
    for (const { kind = "complete" } of results) {
      warn(
        at,
        `add the result kind "${kind}" to ${method}`,
        "The SDK takes new kinds only on tools/call.",
      );
    }
  }
  for (const { place, names, at } of module.fields) {
    warn(
      at,
      `add ${names.map((name) => `"${name}"`).join(", ")} to a ${place}`,
      'The SDK removes the fields that it does not know. A key in "meta" travels.',
    );
  }
  for (const { method, at } of module.inputRequests) {
    warn(
      at,
      `send or answer the input request ${method}`,
      "The SDK refuses any but elicitation, sampling and roots.",
    );
  }
  for (const { method, nameHeader, results, at } of module.methods) {
    if (nameHeader && results.some(({ kind }) => kind === "input_required")) {
      warn(
        at,
        `answer ${method} with input_required`,
        'The SDK refuses that kind from a method that has a "nameHeader".',
      );
    }
  }
  if (module.legacy !== true) {
    warn(
      module.at,
      module.legacy
        ? "advertise itself under capabilities.experimental unaided"
        : "keep itself out of the answer to initialize unaided",
      "A server must also pass its legacy_middleware in ExtendedServer(middleware=[...]).",
    );
  }
}
