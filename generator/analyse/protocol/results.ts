import type { Definition, Result } from "../../model/model.js";
import type { Position } from "../../model/position.js";
import {
  assertions,
  descendants,
  soleReference,
  type DefinitionId,
  type Schema,
} from "../../model/schema.js";
import { constantField, fieldsOf } from "../../model/shape.js";
import { typeName } from "../symbols.js";
import { hasResultKinds, kindsOf, requiresKind, withKind } from "./kinds.js";
import { expectObject } from "./objects.js";
import { findDefinition, type Scope } from "./scope.js";

/** The results of one method as they are written, before they are sorted into kinds. */
export type Written = {
  method: string;
  stem: string;
  schemas: Schema[];
  at: Position;
};

/** The results of `XRequest` come from `XResultResponse`, else from `XResult`. */
export function inferResults(
  scope: Scope,
  { method, stem, at }: Omit<Written, "schemas">,
): Schema[] {
  const { own, lookup } = scope.definitions;
  const declared = (name: string) =>
    own.get(name)?.origin === "declared" ? own.get(name) : undefined;
  const response = declared(`${stem}ResultResponse`);
  const inResponse =
    response && fieldsOf(response.schema, lookup).get("result")?.schemas.at(-1);
  if (inResponse !== undefined) return [inResponse];

  const result =
    declared(`${stem}Result`) ??
    (scope.core ? undefined : findDefinition(scope, "EmptyResult"));
  if (result) return [{ at, $ref: result.id }];
  scope.report.warn(
    at,
    `${JSON.stringify(method)} has no result definition, so its result is empty.`,
    `Define ${JSON.stringify(`${stem}Result`)}, or list its "results" in the manifest.`,
  );
  return [];
}

/**
 * Sorts a method's results into kinds. `plain` holds the definitions that the
 * manifest or a message uses as something other than a result with a kind.
 */
export function createResultSorter(
  scope: Scope,
  plain: Set<DefinitionId>,
): (written: Written, fromClient: boolean) => Result[] {
  const { definitions, report } = scope;
  const { lookup } = definitions;
  const hasKinds = hasResultKinds(definitions);
  const shared = new Set([...plain, ...referredTo(scope)]);
  const moduleName = typeName(definitions.module);

  function add(
    names: string[],
    schema: Schema,
    at: Position,
    origin: Definition["origin"] = "inferred",
  ) {
    return definitions.add([...names, moduleName + (names[0] ?? "")], {
      origin,
      schema,
      at,
    });
  }

  /** One definition for each member of a union of several kinds, and for any other schema. */
  function split(schema: Schema, written: Written): Definition[] {
    const reference = soleReference(schema);
    const target = reference ? lookup(reference).schema : schema;
    const kinds = [...kindsOf(schema, definitions)].map(
      (kind) => kind ?? "complete",
    );
    const branches =
      typeof target === "object" &&
      assertions(target).length === 1 &&
      (target.anyOf ?? target.oneOf);
    if (branches && new Set(kinds).size > 1)
      return branches.flatMap((branch) => split(branch, written));
    if (reference) return [lookup(reference)];
    const at = typeof schema === "object" ? schema.at : written.at;
    return [
      add(namesFor(written, kinds[0] ?? "complete"), schema, at, "hoisted"),
    ];
  }

  /** The definition with its kind made exact: itself if nothing else depends on it, or else a new one. */
  function narrow(
    definition: Definition,
    kind: string,
    written: Written,
  ): Definition {
    const { id, schema, at } = definition;
    if (requiresKind(schema, kind, lookup)) return definition;
    const isFree =
      !shared.has(id) &&
      definition.name !== "Result" &&
      new Set(
        [...kindsOf(schema, definitions)].map((each) => each ?? "complete"),
      ).size === 1;
    if (
      definition.module === definitions.module &&
      (isFree || constantField(schema, "resultType", lookup) === kind)
    ) {
      definition.schema = withKind(schema, kind, at, lookup);
      return definition;
    }
    const fresh = { ...written.at };
    return add(
      namesFor(written, kind),
      withKind({ at: fresh, $ref: id }, kind, fresh, lookup),
      fresh,
    );
  }

  function unite(
    members: Definition[],
    kind: string | undefined,
    written: Written,
  ): Result {
    const [only, ...others] = [...new Set(members)];
    const stated = kind === undefined ? {} : { kind };
    if (only && others.length === 0) return { ...stated, definition: only.id };
    const at = { ...written.at };
    const alternatives = members.map(({ id }) => id);
    const union = { at, anyOf: alternatives.map(($ref) => ({ at, $ref })) };
    const schema =
      kind === undefined ? union : withKind(union, kind, at, lookup);
    return {
      ...stated,
      definition: add(namesFor(written, kind ?? "complete"), schema, at).id,
      alternatives,
    };
  }

  return (written, fromClient) => {
    const at = { ...written.at };
    const members =
      written.schemas.length > 0
        ? written.schemas.flatMap((schema) => split(schema, written))
        : [
            add(
              namesFor(written, "complete"),
              { at, type: ["object"], properties: {} },
              at,
            ),
          ];
    for (const member of members)
      expectObject(
        scope,
        member,
        `The result of ${JSON.stringify(written.method)}`,
      );

    if (!fromClient || !hasKinds) {
      const needy =
        fromClient &&
        members.find(({ schema }) =>
          [...kindsOf(schema, definitions)].some(Boolean),
        );
      if (needy) {
        report.error(
          needy.at,
          `${JSON.stringify(needy.name)} needs resultType, which cores before 2026-07-28 do not have.`,
          "Generate this extension with the 2026-07-28 core or a later one.",
        );
      }
      return [unite(members, undefined, written)];
    }

    const byKind = new Map<string, Definition[]>([["complete", []]]);
    for (const member of members) {
      const kinds = new Set(
        [...kindsOf(member.schema, definitions)].map(
          (kind) => kind ?? "complete",
        ),
      );
      if (kinds.size === 0)
        report.error(
          member.at,
          `The "resultType" of ${JSON.stringify(member.name)} allows no string.`,
          'Make it a constant such as "complete".',
        );
      for (const kind of kinds)
        byKind.set(kind, [
          ...(byKind.get(kind) ?? []),
          narrow(member, kind, written),
        ]);
    }
    return [...byKind].flatMap(([kind, group]) =>
      group.length > 0 ? [unite(group, kind, written)] : [],
    );
  };
}

function namesFor({ stem }: Written, kind: string): string[] {
  const exact = `${stem}${typeName(kind.split(/[./]/).at(-1) ?? "")}Result`;
  return kind === "complete" ? [`${stem}Result`, exact] : [exact];
}

/** The definitions that others use as a base or as data. Responses and unions of results do not count. */
function referredTo({ definitions }: Scope): DefinitionId[] {
  return [...definitions.own.values()].flatMap(({ name, schema }) => {
    const isUnion =
      typeof schema === "object" &&
      assertions(schema).every(
        (keyword) => keyword === "anyOf" || keyword === "oneOf",
      );
    if (name.endsWith("ResultResponse") || (name.endsWith("Result") && isUnion))
      return [];
    return descendants(schema).flatMap(({ $ref }) => $ref ?? []);
  });
}
