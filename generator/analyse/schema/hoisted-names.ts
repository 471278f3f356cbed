import { toTypeName } from "../../model/identifiers.js";
import { isNamed, UNNAMED } from "./holders.js";
import { listLineage, readText, type Node } from "./node.js";

/** The names that a schema could have as a definition, best first. `referrer` is the first schema that points at it. */
export function proposeNames(node: Node, referrer: Node): string[] {
  const file = toTypeName(getFileStem(node));
  if (!node.parent)
    return [readText(node, "title") ?? file, file, `${file}Root`];

  if (isNamed(node)) {
    const holder = node.parent.parent;
    // Zod numbers the definitions that have no name.
    if (holder?.key === UNNAMED || /^__schema\d+$/.test(node.key)) {
      const [owner = file, ...use] = listPathWords(referrer);
      return [owner + (use.at(-1) ?? "Value"), `${owner}${use.join("")}Value`];
    }
    const owner = holder?.parent ? joinPathWords(holder) : file;
    return [node.key, owner + toTypeName(node.key)];
  }

  const label =
    readText(node, "$anchor") ??
    /[A-Za-z]\w*$/.exec(
      readText(node, "$id")?.replace(/\.json$/, "") ?? "",
    )?.[0];
  // TypeBox numbers them too.
  const stated =
    label === undefined || /^T\d+$/.test(label) ? [] : [toTypeName(label)];
  return [...stated, joinPathWords(node), `${joinPathWords(node)}Value`];
}

function getFileStem({ document }: Node): string {
  const file = new URL(document.uri).pathname.split("/").at(-1) ?? "";
  return decodeURIComponent(file).replace(/(\.schema)?\.\w+$/, "");
}

function joinPathWords(node: Node): string {
  return listPathWords(node).join("");
}

/** The definition that a node is in, then the properties that lead to it. */
function listPathWords(node: Node): string[] {
  const words = [];
  for (const step of listLineage(node)) {
    if (!step.parent) words.push(readText(step, "title") ?? "Root");
    else if (isNamed(step) || step.parent.key === "properties")
      words.push(step.key);
    else if (step.key === "items") words.push("Item");
    else if (step.parent.key === "schemas")
      return [toTypeName(step.key), ...words.reverse().map(toTypeName)];
    if (isNamed(step)) break;
  }
  return words.reverse().map(toTypeName);
}
