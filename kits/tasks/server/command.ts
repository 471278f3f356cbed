import { parseArgs } from "node:util";
import type { TaskStatus } from "#generated/tasks/types.js";
import { toError } from "#runtime/server/errors.js";
import {
  taskAdmin,
  type TaskAdmin,
  type TaskQuery,
  type TaskSummary,
} from "./admin.js";
import { openExisting } from "./store/opening.js";
import type { TaskStore } from "./store/store.js";

const USAGE = `Usage:
  list [FILTERS] [--limit N] [--cursor CURSOR]   A page of tasks, newest first
  count [FILTERS]                                How many there are of each status
  show ID                                        One task, with its call and outcome
  cancel ID                                      Cancels a task, wherever it runs
  migrate [--create]                             Upgrades the database, or makes a new one

Filters: --status STATUS[,STATUS]  --tool NAME  --owner OWNER
         --older-than AGE  --newer-than AGE      An age is written 90s, 15m, 2h or 7d
Each command takes --json.`;

const FILTERS = ["status", "tool", "owner", "older-than", "newer-than"];
const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** The version of the JSON that the commands print. */
const version = 1;

type Output = { json: object; lines: string[] };
type Command = {
  /** The flags that it takes in addition to `--json`. */
  flags?: string[];
  takesId?: true;
  run(admin: TaskAdmin, query: TaskQuery, taskId: string): Promise<Output>;
};

const COMMANDS: Record<string, Command> = {
  list: {
    flags: [...FILTERS, "limit", "cursor"],
    async run(admin, query) {
      const page = await admin.list(query);
      const lines =
        page.tasks.length > 0 ? formatTable(page.tasks) : ["No tasks."];
      if (page.nextCursor)
        lines.push(`For the next page, add --cursor ${page.nextCursor}`);
      return { json: page, lines };
    },
  },
  count: {
    flags: FILTERS,
    async run(admin, filter) {
      const counts = await admin.count(filter);
      return { json: { counts }, lines: alignColumns(Object.entries(counts)) };
    },
  },
  show: {
    takesId: true,
    async run(admin, _, taskId) {
      const task = (await admin.show(taskId)) ?? throwNotFound(taskId);
      return { json: { task }, lines: alignColumns(Object.entries(task)) };
    },
  },
  cancel: {
    takesId: true,
    async run(admin, _, taskId) {
      const task = (await admin.cancel(taskId)) ?? throwNotFound(taskId);
      if (task.status !== "cancelled")
        throw new Error(`The task ${taskId} had already ${task.status}.`);
      return { json: { task }, lines: [`Cancelled ${taskId}.`] };
    },
  },
  migrate: {
    flags: ["create"],
    async run(admin) {
      const { from, to } = await admin.migrate();
      const line =
        from === to
          ? `The database is already at version ${to}.`
          : `Upgraded the database from version ${from} to ${to}.`;
      return { json: { format: { from, to } }, lines: [line] };
    },
  },
};

/**
 * Runs `list`, `count`, `show`, `cancel` or `migrate` from a command line, and returns the exit status.
 * With `--json` it prints `{ "version": 1 }` with `tasks` and `nextCursor`, `counts`, `task` or `format`.
 */
export async function tasksCommand(
  args: string[],
  openStore: () => TaskStore | Promise<TaskStore>,
): Promise<number> {
  if (args.includes("--help")) {
    console.log(USAGE);
    return 0;
  }
  let request: ReturnType<typeof parseCommand>;
  try {
    request = parseCommand(args);
  } catch (error) {
    console.error(`${toError(error).message}\n\n${USAGE}`);
    return 2;
  }
  let store: TaskStore | undefined;
  try {
    const { command, query, taskId, asJson, mayCreate } = request;
    // A new, empty store at a mistyped path would look like a server with no tasks.
    store = await (mayCreate ? openStore() : openExisting(openStore));
    const { json, lines } = await command.run(taskAdmin(store), query, taskId);
    console.log(
      asJson ? JSON.stringify({ version, ...json }, null, 2) : lines.join("\n"),
    );
    return 0;
  } catch (error) {
    console.error(toError(error).message);
    return 1;
  } finally {
    await store?.close();
  }
}

function parseCommand(args: string[]) {
  const text = { type: "string" } as const;
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      status: { ...text, multiple: true },
      tool: text,
      owner: text,
      "older-than": text,
      "newer-than": text,
      limit: text,
      cursor: text,
      create: { type: "boolean" },
      json: { type: "boolean" },
    },
  });
  const [name = "", ...ids] = positionals;
  const command = Object.hasOwn(COMMANDS, name) && COMMANDS[name];
  if (!command)
    throw new Error(
      name ? `There is no command "${name}".` : "Name a command.",
    );
  if (ids.length !== (command.takesId ? 1 : 0))
    throw new Error(`${name} takes ${command.takesId ? "one" : "no"} task id.`);
  const { json: asJson, ...flags } = values;
  const stray = Object.keys(flags).find((key) => !command.flags?.includes(key));
  if (stray) throw new Error(`${name} does not take --${stray}.`);
  const query: TaskQuery = {
    // `taskAdmin` refuses an unknown status.
    status: flags.status?.flatMap((list) => list.split(",") as TaskStatus[]),
    tool: flags.tool,
    owner: flags.owner,
    olderThanMs: parseAge(flags["older-than"]),
    newerThanMs: parseAge(flags["newer-than"]),
    limit: flags.limit === undefined ? undefined : Number(flags.limit),
    cursor: flags.cursor,
  };
  return {
    command,
    query,
    taskId: ids[0] ?? "",
    asJson,
    mayCreate: flags.create,
  };
}

function parseAge(text: string | undefined) {
  if (text === undefined) return undefined;
  const [, amount, unit] = /^(\d+(?:\.\d+)?)([smhd])$/.exec(text) ?? [];
  if (!unit) throw new Error(`"${text}" is not an age such as 15m.`);
  return Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
}

function throwNotFound(taskId: string): never {
  throw new Error(`There is no task ${taskId}. It may have expired.`);
}

function formatTable(tasks: TaskSummary[]) {
  const header = "ID STATUS PHASE ATTEMPT CREATED TOOL OWNER".split(" ");
  const rows = tasks.map((task) => {
    const { taskId, status, phase, attempt, createdAt, tool, owner } = task;
    return [taskId, status, phase, attempt, createdAt, tool, owner];
  });
  return alignColumns([header, ...rows]);
}

/** Lines whose columns line up. The last column is not padded. */
function alignColumns(rows: unknown[][]) {
  const cells = rows.map((row) => row.map(toPrintable));
  const widths = (cells[0] ?? []).map((_, column) =>
    Math.max(...cells.map((row) => row[column]?.length ?? 0)),
  );
  const padded = (row: string[]) =>
    row.map((cell, column) =>
      column < row.length - 1 ? cell.padEnd(widths[column] ?? 0) : cell,
    );
  return cells.map((row) => padded(row).join("  ").trimEnd());
}

/**
 * Escapes control characters. Clients wrote this text, and it must not be able
 * to control the operator's terminal.
 */
function toPrintable(value: unknown = null) {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return text.replace(
    /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu,
    (character) =>
      `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
