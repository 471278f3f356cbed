import type { JsonObject } from "../../../model/json.js";
import type { Module, Notification, Result } from "../../../model/model.js";
import type { DefinitionId } from "../../../model/schema.js";
import { evaluate } from "../../../values/evaluate.js";
import type { ModelContext } from "../../target.js";
import { compareImportedNames, type PythonFile } from "../imports.js";
import {
  createNamer,
  messageNames,
  moduleConstantName,
  snakeName,
} from "../names.js";
import { dict, docstring, indent, list, stringLiteral } from "../text.js";

// What the classes of `server.py` and `client.py` have in common.

/** The part of a file that names types. */
export type TypeNames = Pick<PythonFile, "type">;

/** A method of a generated class. `self` is added to its parameters. */
export type Member = {
  name: string;
  async?: boolean;
  decorator?: string | undefined;
  /** The type of `self`, where only some subclasses may call the method. */
  selfType?: string;
  parameters?: string[];
  returns: string;
  description?: string | undefined;
  body?: string[];
};

function printMember(member: Member): string[] {
  const { name, decorator, parameters = [], returns, body = [] } = member;
  const statements = [...docstring(member.description), ...body];
  return [
    ...(decorator ? [`@${decorator}`] : []),
    `${member.async ? "async " : ""}def ${name}(${[member.selfType ? `self: ${member.selfType}` : "self", ...parameters].join(", ")}) -> ${returns}:`,
    ...indent(statements.length > 0 ? statements : ["..."]),
  ];
}

export function printClass(
  head: string,
  description: string,
  attributes: string[],
  members: Member[],
): string {
  const blocks = [
    docstring(description),
    attributes,
    ...members.map(printMember),
  ];
  const body = blocks.filter((block) => block.length > 0);
  return [
    `class ${head}:`,
    ...indent(body.flatMap((block) => [...block, ""])),
  ].join("\n");
}

/** Names the members of one class. A name that its base class has gets an underscore. */
export function memberNamer(inherited: string): (wanted: string) => string {
  const reserved = new Set(inherited.split(/\s+/));
  const claim = createNamer(reserved);
  return (wanted) => claim(reserved.has(wanted) ? `${wanted}_` : wanted);
}

/** A message with its key in the method table, from which the names of its members are made. */
export type Keyed<Message> = { message: Message; key: string };

/** Those of a module's methods or notifications that a role sends. */
export function keyed<Message extends Notification>(
  messages: Message[],
  role: string,
): Keyed<Message>[] {
  const keys = messageNames(messages);
  return messages
    .filter(({ from }) => from.includes(role))
    .map((message) => ({ message, key: keys.get(message) ?? "" }));
}

/** `notify_changed`, or `import_pages` for the key `import_`. */
export function joinedName(...parts: string[]): string {
  return snakeName(parts.join(" "));
}

export function descriptionOf(message: Notification, fallback: string): string {
  const text = message.description ?? fallback;
  return message.deprecated ? `${text}\n\nDeprecated.` : text;
}

export function descriptorOf(module: Module, file: PythonFile): string {
  const name = moduleConstantName(module, "EXTENSION");
  return file.generated(module.name, "methods", name);
}

export function paramsType(message: Notification, file: TypeNames): string {
  if (!message.params) return "None";
  const type = file.type(message.params);
  return message.mayOmitParams ? `${type} | None` : type;
}

export function resultsType(results: Result[], file: TypeNames): string {
  return results.map(({ definition }) => file.type(definition)).join(" | ");
}

/** A union of `Received`, with each notification's wire name and params. */
export function receivedType(
  messages: Notification[],
  file: PythonFile,
): string {
  const members = messages.map(
    (message) =>
      `${file.runtime("envelope", "Received")}[${file.from("typing", "Literal")}[${stringLiteral(message.method)}], ${paramsType(message, file)}]`,
  );
  return members.join(" | ") || file.from("typing", "Never");
}

/** `return cast("Type", value)`, for what the support code has checked. */
export function returnAs(
  type: string,
  value: string,
  file: PythonFile,
): string {
  return `return ${file.from("typing", "cast")}(${stringLiteral(type)}, ${value})`;
}

export function accepts(
  id: DefinitionId,
  value: JsonObject,
  { lookup }: ModelContext,
): boolean {
  return evaluate([lookup(id).schema], value, lookup).valid;
}

/** A constructor that takes one side's settings. They may be left out if `{}` is valid. */
export function constructorFor(
  id: DefinitionId | undefined,
  file: PythonFile,
  context: ModelContext,
): Member {
  const type = id ? file.type(id) : file.runtime("envelope", "JsonObject");
  const optional = !id || accepts(id, {}, context);
  return {
    name: "__init__",
    parameters: ["*", `settings: ${type}${optional ? " | None = None" : ""}`],
    returns: "None",
    body: ["super().__init__(settings)"],
  };
}

/** `_handlers` or `_listeners`, which tell the base class the member for each key of the table. */
export function tableMember(
  name: string,
  type: () => string,
  entries: [key: string, code: string][],
): Member[] {
  if (entries.length === 0) return [];
  return [{ name, returns: type(), body: [`return ${dict(entries)}`] }];
}

/** `__all__`, which makes the imported names among them public. The order is the one that Ruff asks for. */
export function exportList(names: string[]): string {
  const sorted = names.toSorted(compareImportedNames);
  return `__all__ = ${list(sorted.map(stringLiteral))}`;
}
