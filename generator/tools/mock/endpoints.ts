import { filterBySender } from "../../model/lookup.js";
import type { Method, Model, Result } from "../../model/model.js";
import type { Extension } from "../extensions.js";

/** A result, and the extension that a client must declare to get it. */
export type Offered = Result & { needs?: string | undefined };

/** A method that a mock answers, with every result that it may have. */
export type Endpoint = Omit<Method, "results"> & {
  isCore: boolean;
  results: Offered[];
};

/** The core's methods to which an extension can add something. */
const SERVED = /^(tools|resources|prompts)\//;

export function endpointsOf(model: Model, extensions: Extension[]): Endpoint[] {
  const offered = (extension: Extension, results: Result[]) =>
    results.map((result): Offered => {
      const owner =
        extensions.find(({ name }) => name === result.owner) ?? extension;
      return {
        ...result,
        needs: result.kind === "complete" ? undefined : owner.id,
      };
    });
  const core = filterBySender(model.core.methods, "client")
    .filter(({ method }) => SERVED.test(method))
    .map((method) => {
      const added = extensions.flatMap((extension) =>
        extension.extends
          .filter((addition) => addition.method === method.method)
          .flatMap(({ results }) => offered(extension, results)),
      );
      return {
        ...method,
        isCore: true,
        results: [...method.results, ...added],
      };
    });
  const own = extensions.flatMap((extension) =>
    filterBySender(extension.methods, "client").map((method) => ({
      ...method,
      isCore: false,
      results: offered(extension, method.results),
    })),
  );
  return [...own, ...core];
}
