import type { DefinitionId } from "../../model/schema.js";
import type { Operation, Outcome, Service } from "../../plan/service.js";

/** An outcome, and the extension that a client must declare to get it. */
export type Offered = Outcome & { needs?: string | undefined };

/** A method that a mock answers, with every outcome that it may have. */
export type Endpoint = Pick<Operation, "method" | "paged"> & {
  /** The extension that defines it. Undefined for a method of the core. */
  extension: string | undefined;
  /** Its own params, and those that extensions add. */
  params: DefinitionId[];
  outcomes: Offered[];
};

/** The core's methods to which an extension can add something. */
const SERVED = /^(tools|resources|prompts)\//;

export function listEndpoints(services: Service[]): Endpoint[] {
  const offer = ({ id }: Service, outcomes: Outcome[]) =>
    outcomes.map((outcome) => ({
      ...outcome,
      needs:
        outcome.kind === "complete" ? undefined : (outcome.owner?.id ?? id),
    }));
  return services.flatMap((service) =>
    service.calls
      .filter(({ method }) => service.id ?? SERVED.test(method))
      .map(({ method, paged, params, outcomes }) => {
        const isSame = (added: { method: string }) => added.method === method;
        const addedParams = services.flatMap((each) =>
          each.addedParams.filter(isSame),
        );
        const addedOutcomes = services.flatMap((each) =>
          each.addedOutcomes
            .filter(isSame)
            .flatMap((added) => offer(each, added.outcomes)),
        );
        return {
          method,
          paged,
          extension: service.id,
          params: [params ?? [], addedParams]
            .flat()
            .map(({ definition }) => definition),
          outcomes: [...offer(service, outcomes), ...addedOutcomes],
        };
      }),
  );
}
