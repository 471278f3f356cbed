import { toTypeName } from "../../model/identifiers.js";
import { isNamed, UNNAMED } from "./holders.js";
import { lineage, textOf, type Node } from "./node.js";

/** The names that a schema could have as a definition, best first. `referrer` is the first schema that points at it. */
export function namesFor(node: Node, referrer: Node): string[] {
  const file = toTypeName(fileStem(node));
  if (!node.parent) return [textOf(node, "title") ?? file, file, `${file}Root`];

  if (isNamed(node)) {
    const holder = node.parent.parent;
    // Zod numbers the definitions that have no name.
    if (holder?.key === UNNAMED || /^__schema\d+$/.test(node.key)) {
      const [owner = file, ...use] = pathWords(referrer);
      return [owner + (use.at(-1) ?? "Value"), `${owner}${use.join("")}Value`];
    }
    const owner = holder?.parent ? pathName(holder) : file;
    return [node.key, owner + toTypeName(node.key)];
  }

  const label =
    textOf(node, "$anchor") ??
    /[A-Za-z]\w*$/.exec(textOf(node, "$id")?.replace(/\.json$/, "") ?? "")?.[0];
  // TypeBox numbers them too.
  const stated =
    label === undefined || /^T\d+$/.test(label) ? [] : [toTypeName(label)];
  return [...stated, pathName(node), `${pathName(node)}Value`];
}

function fileStem({ document }: Node): string {
  const file = new URL(document.uri).pathname.split("/").at(-1) ?? "";
  return decodeURIComponent(file).replace(/(\.schema)?\.\w+$/, "");
}

function pathName(node: Node): string {
  return pathWords(node).join("");
}

/** The definition that a node is in, then the properties that lead to it. */
function pathWords(node: Node): string[] {
  const words = [];
  for (const step of lineage(node)) {
    if (!step.parent) words.push(textOf(step, "title") ?? "Root");
    else if (isNamed(step) || step.parent.key === "properties")
      words.push(step.key);
    else if (step.key === "items") words.push("Item");
    else if (step.parent.key === "schemas")
      return [toTypeName(step.key), ...words.reverse().map(toTypeName)];
    if (isNamed(step)) break;
  }
  return words.reverse().map(toTypeName);
}
