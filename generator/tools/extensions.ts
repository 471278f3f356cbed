import { refuse } from "../diagnostics/report.js";
import type { Model, Module } from "../model/model.js";

export type Extension = Module & { id: string };

/** The extensions that a server would advertise. Refuses a model that none could serve. `tool` is how messages name the caller. */
export function listExtensions(model: Model, tool: string): Extension[] {
  if (!model.resultKinds) {
    throw refuse(
      `A ${tool} speaks revision 2026-07-28, and this core is older.`,
      "Leave out --core.",
    );
  }
  const required = model.modules.flatMap(({ requires }) => requires);
  return model.modules.flatMap(({ id, ...module }) => {
    if (id) return { id, ...module };
    if (required.some((each) => each.module === module.name)) return [];
    throw refuse(
      `"${module.name}" is a document, which no server advertises.`,
      "If it is an extension's schema, give its identifier with --id.",
      module.at,
    );
  });
}
