import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import type { Report } from "../../diagnostics/report.js";
import type { Position } from "../../model/position.js";
import type { Service } from "../../plan/service.js";
import type { HandlerFile, PresentHandlers } from "../target.js";
import { createVocabulary } from "./bindings.js";
import type { EmitContext } from "./context.js";
import { createFile } from "./file.js";
import { nameServerMembers } from "./members.js";
import { toFolderName, toModuleClassName } from "./names.js";
import {
  findBoundName,
  listBases,
  listImported,
  outline,
  type Binding,
  type Statement,
} from "./outline.js";

// The files in which the user writes handlers. A stub is added for each new method, and every other byte is kept.

type Folders = { handlers: string; out: string };
type Handler = ReturnType<typeof nameServerMembers>["handlers"][number];
type Job = Folders & { service: Service; context: EmitContext; report: Report };

/** Bases that have no handlers. */
const EMPTY_BASES = ["ABC", "Generic", "object"];

/** A file for each extension that has methods. */
export function listHandlerFiles(
  folders: Folders,
  services: Service[],
  context: EmitContext,
  report: Report,
): HandlerFile[] {
  return services
    .filter(({ isServed, calls }) => isServed && calls.length > 0)
    .map((service) => {
      const file = join(folders.handlers, `${toFolderName(service.name)}.py`);
      const job = { ...folders, service, context, report };
      return {
        file,
        async addStubs(present) {
          const { handlers } = nameServerMembers(service);
          if (present.text?.trim()) return addToClass(job, present, file);
          const text = renderHandlers(job, handlers, chooseRoot(folders));
          return {
            text: await present.format(file, text),
            methods: handlers.map(({ method }) => method),
          };
        },
      };
    });
}

/** How a new handler file imports the output: `..generated.` inside a package, and `bindings.` beside one. */
function chooseRoot({ handlers, out }: Folders): string {
  const steps = relative(handlers, out).split(sep);
  const ups = steps.filter((step) => step === "..");
  const common = join(handlers, ...ups);
  // A folder that is not there yet becomes a package, as a scaffold's does.
  const isPackage =
    !existsSync(common) || existsSync(join(common, "__init__.py"));
  const dots = isPackage ? ".".repeat(ups.length + 1) : "";
  return dots + [...steps.slice(ups.length), ""].join(".");
}

function renderHandlers(
  { service, context }: Job,
  handlers: Handler[],
  root: string,
  { taken, imported }: { taken: string[]; imported: Binding[] } = {
    taken: [],
    imported: [],
  },
): string {
  const Handlers = toModuleClassName(service, "Handlers");
  const members = nameServerMembers(service).handlers.map(
    ({ member }) => member,
  );
  const ownNames = [Handlers, ...members, ...taken];
  const file = createFile({ name: "" }, "", context, ownNames, root);
  // A stub calls each thing what the file calls it already.
  for (const { source, name, local } of imported)
    file.from(source, name, local);
  const source = `${root}${toFolderName(service.name)}.server`;
  const data = {
    id: service.id,
    handlers,
    Handlers,
    Extension: file.from(source, toModuleClassName(service, "Extension")),
    Context: file.from(source, "Context"),
  };
  const vocabulary = createVocabulary(service, file, context);
  return file.render("handlers", data, vocabulary).text;
}

async function addToClass(job: Job, present: PresentHandlers, file: string) {
  const { service, report } = job;
  const { text = "" } = present;
  let statements: Statement[];
  try {
    statements = outline(text);
  } catch (error) {
    const cause = error instanceof Error ? error.message : String(error);
    const [, message = cause, offset = 0] =
      /^(.*) at byte range (\d+)/s.exec(cause) ?? [];
    report.error(
      locate(present, +offset),
      `No stub can be added, because this is not valid Python: ${message}.`,
    );
    return undefined;
  }

  const imports = statements.flatMap(listImported);
  const Extension = toModuleClassName(service, "Extension");
  const base = imports.find(({ name }) => name === Extension);
  const found = findClass(statements, [Extension, base?.local ?? Extension]);
  if (found) reportClashes(job, found.statement, present);
  const written = new Set(found?.members);
  // A stub would hide a handler that the class inherits from another file.
  if (!found || found.hasOtherBases) {
    for (const name of listFunctions(dirname(file))) written.add(name);
  }
  const missing = nameServerMembers(service).handlers.filter(
    ({ member }) => !written.has(member),
  );
  if (missing.length === 0) return undefined;

  const server = `${toFolderName(service.name)}.server`;
  const root = base?.source.endsWith(server)
    ? base.source.slice(0, -server.length)
    : chooseRoot(job);
  const isGenerated = ({ source, name }: Binding) =>
    source.startsWith(root) && name !== "*";
  const taken = [
    ...statements.flatMap((each) => findBoundName(each) ?? []),
    ...imports.filter((each) => !isGenerated(each)).map(({ local }) => local),
  ];
  const imported = imports.filter(isGenerated);
  const fresh = await present.format(
    file,
    renderHandlers(job, missing, root, { taken, imported }),
  );
  const rendered = outline(fresh);
  const { body: [firstStub] = [] } = rendered.at(-1) ?? {};
  const stubs = Buffer.from(fresh).toString(
    "utf8",
    findLineStart(Buffer.from(fresh), firstStub?.start ?? 0),
  );
  const newImports = rendered
    .flatMap(listImported)
    .filter(({ source, name }) => source !== "__future__" && name !== Extension)
    .filter((wanted) =>
      imports.every((each) => JSON.stringify(each) !== JSON.stringify(wanted)),
    )
    .map(({ source, name, local }) => {
      const alias = local === name ? "" : ` as ${local}`;
      return `from ${source} import ${name}${alias}\n`;
    })
    .join("");

  const methods = missing.map(({ method }) => method);
  if (found && !found.hasOtherBases && found.statement.body.length > 0) {
    const added = { stubs, imports: newImports };
    return { text: insert(text, statements, found.statement, added), methods };
  }
  report.warn(
    locate(present, found?.statement.start ?? 0),
    `No handler was found for ${methods.join(", ")}, and no class here is a safe place for a stub.`,
    `Paste this into your subclass of ${Extension}:\n\n${newImports}\n${stubs}`.trimEnd(),
  );
  return undefined;
}

function locate(
  { text = "", label }: PresentHandlers,
  offset: number,
): Position {
  const lines = Buffer.from(text).toString("utf8", 0, offset).split("\n");
  const column = (lines.at(-1)?.length ?? 0) + 1;
  return { file: label, line: lines.length, column };
}

/** Warns of a helper or an attribute that has a handler's name, as it may when the method is new. */
function reportClashes(
  { service, report }: Job,
  { body }: Statement,
  present: PresentHandlers,
): void {
  const listAll = (each: Statement): Statement[] => [
    each,
    ...each.body.flatMap(listAll),
  ];
  const statements = body.flatMap(listAll);
  for (const { member, method } of nameServerMembers(service).handlers) {
    const clash =
      body.find(({ words }) => words[0] === "def" && words[1] === member) ??
      statements.find(
        ({ words: [self, dot, name, next = ""] }) =>
          [self, dot, name].join("") === `self.${member}` &&
          /^[=:]$/.test(next),
      );
    if (!clash) continue;
    report.warn(
      locate(present, clash.start),
      `"${member}" is also the name of the handler of ${method}, which must be an async function.`,
      'Rename it, or give the method another "name" in the manifest.',
    );
  }
}

/** The last class that extends the generated one, with the members that it has or inherits within the file. */
function findClass(statements: Statement[], baseNames: string[]) {
  const classes = statements.filter(({ words }) => words[0] === "class");
  const inspect = (statement: Statement): Inheritance => {
    const earlier = classes.slice(0, classes.indexOf(statement));
    const bases = listBases(statement).map((name): Inheritance => {
      const own = earlier.findLast((each) => findBoundName(each) === name);
      if (own) return inspect(own);
      const isExtension = baseNames.includes(name);
      const hasOtherBases = !isExtension && !EMPTY_BASES.includes(name);
      return { isExtension, hasOtherBases, members: [] };
    });
    return {
      isExtension: bases.some((each) => each.isExtension),
      hasOtherBases: bases.some((each) => each.hasOtherBases),
      members: [
        ...listMembers(statement),
        ...bases.flatMap((each) => each.members),
      ],
    };
  };
  return classes
    .map((statement) => ({ statement, ...inspect(statement) }))
    .findLast(({ isExtension }) => isExtension);
}

type Inheritance = {
  isExtension: boolean;
  hasOtherBases: boolean;
  members: string[];
};

/** A member may stand inside an `if` or a `try`. */
function listMembers({ body }: Statement): string[] {
  return body.flatMap((each) =>
    /^(if|elif|else|try|except|finally|with)$/.test(each.words[0] ?? "")
      ? listMembers(each)
      : (findBoundName(each) ?? []),
  );
}

/** The name of each `async def` in the Python files of a folder. */
function listFunctions(folder: string): string[] {
  return readdirSync(folder)
    .filter((name) => name.endsWith(".py"))
    .map((name) => readFileSync(join(folder, name), "utf8"))
    .flatMap((text) => [...text.matchAll(/^[ \t]+async def (\S+)\(/gm)])
    .map(([, name = ""]) => name);
}

function findLineStart(bytes: Buffer, offset: number): number {
  const before = bytes.subarray(0, offset);
  return Math.max(before.lastIndexOf("\n"), before.lastIndexOf("\r")) + 1;
}

/** Adds the stubs at the end of a class and the imports after the others, in the file's own indentation and line breaks. */
function insert(
  text: string,
  statements: Statement[],
  target: Statement,
  { stubs, imports }: { stubs: string; imports: string },
): string {
  const bytes = Buffer.from(text);
  const slice = (start: number, end?: number) =>
    bytes.toString("utf8", start, end);
  const first = target.body[0]?.start ?? 0;
  const indent = slice(findLineStart(bytes, first), first);
  const lineBreak = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
  const before = statements.slice(0, statements.indexOf(target));
  const importsEnd =
    before.findLast(({ words }) => words.includes("import"))?.end ??
    statements[0]?.start ??
    0;
  // An indented comment after the last statement still belongs to that method.
  const [comments = ""] =
    /^(?:\s*\n)?(?:[ \t]+#.*\s*?\n)+/.exec(slice(target.end)) ?? [];
  const classEnd = target.end + Buffer.byteLength(comments);
  const upToEnd = slice(importsEnd, classEnd);
  const indented = stubs.replace(/^(?: {4})+/gm, (spaces) =>
    indent.repeat(spaces.length / 4),
  );
  return [
    slice(0, importsEnd),
    imports.replaceAll("\n", lineBreak),
    upToEnd,
    `${/[\r\n]$/.test(upToEnd) ? "" : "\n"}\n${indented}`.replaceAll(
      "\n",
      lineBreak,
    ),
    slice(classEnd),
  ].join("");
}
