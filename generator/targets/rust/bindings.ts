import type { OutputFile } from "../../output-file.js";
import type { Service } from "../../plan/service.js";
import type { EmitContext } from "./context.js";

/** The files of an extension's server and client. */
export const emitBindings: (
  service: Service,
  context: EmitContext,
) => OutputFile[] = () => [];
