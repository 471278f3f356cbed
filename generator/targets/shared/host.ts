import type { Report } from "../../diagnostics/report.js";
import { listNeeds, type Supports } from "../../plan/features.js";
import type { Service } from "../../plan/service.js";

/** An SDK or a framework that servers are generated for. */
export type Host = {
  /** How a message names it, after "On". */
  title: string;
  supports: Supports;
};

/** Warns of each extension that gets no server, and of each thing that the host cannot carry. */
export function reportUnsupported(
  services: Service[],
  { title, supports }: Host,
  report: Report,
): void {
  for (const service of services) {
    const { id, name, isServed, at } = service;
    if (!id) continue;
    if (!isServed) {
      report.warn(
        at,
        `${name} gets no server or client, because the core in use has no resultType.`,
        "They need the core of 2026-07-28 or later.",
      );
      continue;
    }
    for (const { feature, what, at } of listNeeds(service)) {
      const advice = supports[feature];
      if (advice === true) continue;
      report.warn(at, `On ${title}, "${id}" cannot ${what}.`, advice);
    }
  }
}
