import { relative, resolve, sep } from "node:path";
import { fails, type Change, type Diff } from "./change.js";
import { describePlace, describeVictims, describeWitness } from "./summary.js";

/**
 * A workflow command for each change, which GitHub Actions shows as an
 * annotation. It wants paths from `workspace`, the root of the repository.
 */
export function formatGithub(
  { changes, remedy }: Diff,
  {
    cwd = ".",
    workspace = cwd,
  }: { cwd?: string; workspace?: string | undefined } = {},
): string {
  const lines = changes.map((change) => {
    const { rule, message, methods, breaks, witness, accepted, at } = change;
    const properties = Object.entries({
      file: relative(workspace, resolve(cwd, at.file)).replaceAll(sep, "/"),
      line: at.line,
      col: at.column,
      title: `${rule} in ${describePlace(change)}`,
    }).map(([key, value]) => `${key}=${escape(String(value), /[%\r\n:,]/g)}`);
    const text = [
      message,
      methods.length > 0 && `Affects ${methods.join(", ")}.`,
      breaks.length > 0 && `Concerns ${describeVictims(change)}.`,
      witness && `Only ${describeWitness(change, witness)}`,
      accepted !== undefined && `Accepted: ${accepted}`,
      fails(change) && remedy,
    ].filter(Boolean);
    return `::${chooseSeverity(change)} ${properties.join()}::${escape(text.join("\n"), /[%\r\n]/g)}\n`;
  });
  return lines.join("");
}

function chooseSeverity({ level, accepted }: Change): string {
  if (accepted !== undefined || level === "safe") return "notice";
  return level === "breaking" ? "error" : "warning";
}

function escape(text: string, special: RegExp): string {
  return text.replace(special, encodeURIComponent);
}
