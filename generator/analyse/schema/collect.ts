import { describePosition, type Report } from "../../diagnostics/report.js";
import type { Source } from "../../load/source.js";
import { detectApiFormat } from "../../model/api-formats.js";
import { toTypeName } from "../../model/identifiers.js";
import { isJsonObject } from "../../model/json.js";
import type { Definition } from "../../model/model.js";
import { listDescendants, type DefinitionId } from "../../model/schema.js";
import type { Definitions } from "../definitions.js";
import { createChecker, isReadableDraft } from "./check.js";
import {
  descend,
  findRegistryPath,
  isDefinitionsKey,
  isGroup,
  isNamed,
  isSchemaRoot,
  listNamed,
  proposeNames,
  UNNAMED,
} from "./holders.js";
import { checkRevision, referToInput } from "./input-references.js";
import { isAssertion } from "./keywords.js";
import { breakLoops } from "./loops.js";
import {
  getAddress,
  findChildNode,
  listChildNodes,
  listLineage,
  locateNode,
  createRootNode,
  readText,
  type Node,
} from "./node.js";
import { createNormaliser, hideFromUnevaluated } from "./normalise.js";
import { splitParents, tagMembers } from "./openapi.js";
import { createResolver } from "./references.js";

/** Adds the definitions of an input's files, and those that their references reach. Returns the one that the first file is as a whole, if any. */
export function collectDefinitions(
  source: Source,
  definitions: Definitions,
  report: Report,
): Definition | undefined {
  const check = createChecker(report);
  const resolve = createResolver(source);
  const { normalise, discriminated, olderContains } = createNormaliser({
    report,
    check,
    refer,
  });
  /** The definition that each schema has become, by its address. */
  const definitionsByAddress = new Map<string, Definition>();
  /** The schema that each definition is read from. */
  const bodies = new Map<Definition, Node>();
  /** For a definition that only names another file's schema, the reference that does so. */
  const aliasNodes = new Map<Definition, Node>();

  function define(
    node: Node,
    names: string[],
    origin: Definition["origin"],
  ): Definition {
    const definition = definitions.add(names, {
      origin,
      schema: true,
      at: locateNode(node),
    });
    definitionsByAddress.set(getAddress(node), definition);
    bodies.set(definition, node);
    return definition;
  }

  /** The revisions of the core that references have named. */
  const revisions = new Set<string>();

  function refer(reference: Node, schema: Node): DefinitionId | undefined {
    const target = resolve(reference.value as string, schema);
    if ("input" in target) {
      if (target.revision && !revisions.has(target.revision)) {
        revisions.add(target.revision);
        checkRevision(
          target.revision,
          locateNode(reference),
          definitions,
          report,
        );
      }
      return referToInput(target, locateNode(reference), definitions, report);
    }
    if ("error" in target) {
      if (target.error)
        report.error(locateNode(reference), target.error, target.fix);
      return undefined;
    }
    const { node } = target;
    checkDraftAround(node, report);
    const origin = !node.parent || isNamed(node) ? "declared" : "hoisted";
    return (
      definitionsByAddress.get(getAddress(node)) ??
      define(node, proposeNames(node, schema), origin)
    ).id;
  }

  /** `"Note": { "$ref": "./note.json" }` gives that file's schema its name, and is not a second definition. */
  function nameReferencedSchema(definition: Definition, node: Node): void {
    const reference = readText(node, "$ref");
    if (reference === undefined || !isJsonObject(node.value)) return;
    if (Object.keys(node.value).filter(isAssertion).length > 1) return;
    const target = resolve(reference, node);
    if (
      !("node" in target) ||
      definitionsByAddress.has(getAddress(target.node))
    )
      return;
    if (target.node.parent && target.node.key !== definition.name) return;
    definitionsByAddress.set(getAddress(target.node), definition);
    bodies.set(definition, target.node);
    aliasNodes.set(definition, node);
  }

  function listDeclared(root: Node): Node[] {
    const path = findRegistryPath(root);
    if (path) warnOfUnreadParts(root, path, report);
    const holders = path
      ? [descend(root, path) ?? []].flat()
      : [...check(root).values()].filter(({ key }) => isDefinitionsKey(key));
    return holders.flatMap(listNamed).filter(({ key }) => key !== UNNAMED);
  }

  const roots = source.documents.map(createRootNode);
  for (const node of roots.flatMap(listDeclared)) {
    const earlier = definitions.own.get(node.key);
    const group = node.parent && isGroup(node.parent) && node.parent.key;
    if (earlier && !group) {
      report.error(
        locateNode(node),
        `${JSON.stringify(node.key)} is already defined at ${describePosition(earlier.at)}.`,
        "Rename one of them.",
      );
    }
    const longer = group ? [toTypeName(group) + toTypeName(node.key)] : [];
    define(node, [node.key, ...longer], "declared");
  }
  for (const root of roots.filter(isSchemaRoot)) {
    define(root, [readText(root, "title") ?? "Root", "Root"], "declared");
  }
  for (const [definition, node] of [...bodies])
    nameReferencedSchema(definition, node);

  // The map grows as references reach further schemas.
  for (const [definition, node] of bodies) {
    definition.schema = normalise(node);
    const alias = aliasNodes.get(definition);
    const reference = alias && normalise(alias);
    if (
      typeof reference === "object" &&
      typeof definition.schema === "object"
    ) {
      // Annotations beside the reference, such as a description, override those
      // of the schema that it names.
      const notes = { ...reference, at: definition.schema.at };
      delete notes.$ref;
      Object.assign(definition.schema, notes);
    }
    if (typeof definition.schema === "object")
      definition.at = definition.schema.at;
    if (definition.origin === "hoisted") definitions.hoist(definition);
  }
  splitParents(definitions);
  breakLoops(definitions, report);
  for (const union of discriminated)
    tagMembers(union, definitions.lookup, report);
  const hasUnevaluatedItems = ({ schema }: Definition) =>
    listDescendants(schema).some((part) => part.unevaluatedItems !== undefined);
  if (olderContains.length > 0 && [...bodies.keys()].some(hasUnevaluatedItems))
    olderContains.forEach(hideFromUnevaluated);
  return roots[0] && definitionsByAddress.get(getAddress(roots[0]));
}

/**
 * Checks `$schema` in the schemas around a reference's target. Their draft
 * applies to the target, even if they are not read themselves.
 */
function checkDraftAround(node: Node, report: Report): void {
  for (const around of listLineage(node)) {
    const keyword = findChildNode(around, "$schema");
    if (keyword && !detectApiFormat(around.value))
      isReadableDraft(keyword, report);
  }
}

/**
 * Warns that only the schemas of an OpenAPI or similar document are read, and
 * names the parts that are not.
 */
function warnOfUnreadParts(root: Node, path: string[], report: Report): void {
  const format = detectApiFormat(root.value);
  if (!format) return;
  const unread = path.flatMap((key, depth) => {
    const holder = descend(root, path.slice(0, depth));
    return (holder ? listChildNodes(holder) : [])
      .filter((part) => part.key !== key && part.key !== format.toLowerCase())
      .map((part) =>
        JSON.stringify([...path.slice(0, depth), part.key].join(".")),
      );
  });
  const read = `"${path.join(".")}"${descend(root, path) ? "" : ", which it lacks,"}`;
  report.warn(
    locateNode(root),
    `Of this ${format} document only ${read} is read${unread.length > 0 ? `, and not ${unread.join(", ")}` : ""}.`,
    'Give each schema that you need a name there, and declare messages under "methods" in a manifest.',
  );
}
