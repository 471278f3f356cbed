import { pascalCase } from "change-case";
import { filterBySender } from "../../model/lookup.js";
import type { Module, Notification } from "../../model/model.js";
import { hasField } from "../../model/parts.js";
import type { EmitContext, OutputFile } from "./context.js";
import { createImports } from "./imports.js";
import { typesOf, type FileContext } from "./messages.js";
import { guardName, moduleTypeName, moduleValueName } from "./names.js";
import { block, inlineObject, optionalList } from "./object-literals.js";
import { union } from "./source-file.js";
import { docComment } from "./text.js";

type RolesFile = FileContext & { module: Module };

/** The roles of a module other than `client` and `server`. */
export function otherRoles({ methods, notifications }: Module): string[] {
  const roles = [...methods, ...notifications].flatMap(({ from }) => from);
  return [...new Set(roles)].filter(
    (role) => role !== "client" && role !== "server",
  );
}

/** `roles.ts`: unions and validators for what each other role sends, and a guard for each such message. */
export function emitRoles(module: Module, context: EmitContext): OutputFile {
  const path = `${module.name}/roles.ts`;
  const imports = createImports(path, context);
  const file = { ...context, module, imports };
  const roles = otherRoles(module);
  const messages = filterBySender(
    [...module.methods, ...module.notifications],
    ...roles,
  );
  const statements = [
    ...[...namesInCode(roles)].flatMap(([name, role]) =>
      roleStatements(role, name, file),
    ),
    ...messages.map((message) => guard(message, file)),
  ];
  return { path, text: `${imports.print()}${statements.join("\n\n")}\n` };
}

/** A role is any text, so two may have the same letters. */
function namesInCode(roles: string[]): Map<string, string> {
  const names = new Map<string, string>();
  for (const role of roles) {
    let name = pascalCase(role.replace(/\P{ID_Continue}/gu, " "));
    while (names.has(name)) name += "_";
    names.set(name, role);
  }
  return names;
}

function roleStatements(role: string, name: string, file: RolesFile): string[] {
  const { module, imports } = file;
  const requests = filterBySender(module.methods, role);
  const notifications = filterBySender(module.notifications, role);
  const type = (suffix: string) => moduleTypeName(module, name + suffix);
  const alias = (suffix: string, members: string[]) =>
    docComment(`Any ${suffix.toLowerCase()} that the role \`${role}\` sends.`) +
    `export type ${type(suffix)} = ${union(members)};`;
  const entries = block(
    [...requests, ...notifications].map((each) => [
      each.method,
      entry(each, file),
    ]),
  );
  // Results have kinds only where a client sends the request too. Another role gets the complete one.
  const results = block(
    requests.map(({ method, results: [complete] }) => [
      method,
      complete && imports.validator(complete.definition),
    ]),
  );
  return [
    alias("Request", typesOf(requests, imports)),
    alias("Notification", typesOf(notifications, imports)),
    alias("Message", [type("Request"), type("Notification")]),
    docComment(
      `Validates a whole JSON-RPC request or notification from \`${role}\`.`,
    ) +
      `export const ${type("MessageSchema")} = /* @__PURE__ */ ${imports.runtime("roles", "messageValidator")}<${type("Message")}>(${entries});`,
    docComment(
      `The validator of the result of each request from \`${role}\`, by method.`,
    ) +
      `export const ${moduleValueName(module, `${name}Results`)} = ${results};`,
  ];
}

function entry(
  { definition }: Notification,
  { imports, lookup }: RolesFile,
): string {
  const envelope = ["jsonrpc", "id"].filter((field) =>
    hasField(lookup(definition).schema, field, lookup),
  );
  return inlineObject([
    ["schema", imports.validator(definition)],
    ["envelope", optionalList(envelope)],
  ]);
}

function guard(message: Notification, file: RolesFile): string {
  const { imports } = file;
  const { method, definition } = message;
  return `${docComment(`Whether a value is a valid \`${method}\` message.`)}export function ${guardName(file.typeName(definition))}(message: unknown): message is ${imports.type(definition)} {
  return ${imports.runtime("roles", "fitsMessage")}(message, ${entry(message, file)});
}`;
}
