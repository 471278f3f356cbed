import { posix } from "node:path";
import type { Report } from "../../diagnostics/report.js";
import { findReachable } from "../../model/collections.js";
import { addNotice } from "../shared/notice.js";
import { openSupportCode } from "../shared/support-code.js";
import type { ModuleKit, Support, TargetInput } from "../target.js";
import type { EmitContext, EmitOptions, OutputFile } from "./context.js";
import { isPackaged } from "./file.js";
import { listImportedFiles, listPackages, placeImports } from "./specifiers.js";

// Hand-written code that the output needs: the runtime and the kits.

/** What the `server.ts` and `client.ts` of every built-in pass on. */
const ENTRIES = ["runtime/sdk/server.ts", "runtime/client/client.ts"];

/** Kits are written for the SDK's plugin, so another host gets only the files that do not build on one. */
export function fitKitsToHost(
  kits: ModuleKit[],
  { host }: EmitOptions,
  report: Report,
): ModuleKit[] {
  if (host === "sdk") return kits;
  return kits.map((kit) => dropPlugin(kit, host, report));
}

function dropPlugin(kit: ModuleKit, host: string, report: Report): ModuleKit {
  const folder = `${kit.module}/kit`;
  const placed = kit.files.map(({ path, text }) => ({
    path: `${folder}/${path}`,
    text,
  }));
  const imports = new Map(
    placed.map((file) => [file.path, listImportedFiles(file)]),
  );
  const needPlugin = findReachable([`${kit.module}/server.ts`], (path) =>
    [...imports.keys()].filter((from) => imports.get(from)?.includes(path)),
  );
  // A file in a subfolder that other files import is kept only if one of those is kept.
  const parts = [...imports.values()]
    .flat()
    .filter((path) => posix.dirname(path) !== folder);
  const kept = findReachable(
    [...imports.keys()].filter(
      (path) => !needPlugin.has(path) && !parts.includes(path),
    ),
    (path) => imports.get(path) ?? [],
  );

  const files = kit.files.filter(({ path }) => kept.has(`${folder}/${path}`));
  if (files.length < kit.files.length) {
    report.warn(
      kit.at,
      `On ${host}, ${kit.module} comes without the server half of its kit.`,
      "Write its handlers yourself, or use --target sdk.",
    );
  }
  const dependencies = Object.entries(kit.dependencies).filter(([name]) => {
    const used = name.replace(/^@types\//, "");
    return namesPackage(files, used) || !namesPackage(kit.files, used);
  });
  return { ...kit, files, dependencies: Object.fromEntries(dependencies) };
}

/** Any string that names the package counts, since a kit may import a driver through a variable. */
function namesPackage(files: ModuleKit["files"], name: string): boolean {
  const spellings = ['"', "'"].flatMap((quote) => [
    quote + name + quote,
    `${quote}${name}/`,
  ]);
  return files.some(({ text }) =>
    spellings.some((each) => text.includes(each)),
  );
}

/** The hand-written files and the packages that generated files need. With `runtimeImport`, nothing is copied. */
export function gatherSupport(
  generated: OutputFile[],
  input: TargetInput,
  options: EmitContext,
): Support {
  if (options.runtimeImport) {
    return { files: [], packages: listPackages(generated) };
  }
  // Files that the runtime package holds are read too, for the packages that they need.
  const copies = copyHandWritten(generated, input, options);
  const packages = input.kits.reduce(
    (all, kit) => ({ ...all, ...kit.dependencies }),
    listPackages([...generated, ...copies]),
  );
  const files = copies.filter(({ path }) => !isPackaged(path, options));
  return { files: files.map(addNotice), packages };
}

/** The kits, and the runtime files that they and the generated files import, directly or not. */
function copyHandWritten(
  generated: OutputFile[],
  { kits, services, report }: TargetInput,
  options: EmitContext,
): OutputFile[] {
  const kitFiles = kits.flatMap(({ module, at, files }) =>
    files.map(({ path, text }) => ({
      path: `${module}/kit/${path}`,
      text,
      at,
    })),
  );
  const paths = new Set([...generated, ...kitFiles].map(({ path }) => path));
  const runtime = openSupportCode("typescript", "runtime");
  const exists = (path: string) =>
    path.startsWith("runtime/")
      ? runtime.has(path)
      : paths.has(path) || isPackaged(path, options);
  const hasPackagedPlugin = services.some(
    ({ name, isServed }) => isServed && isPackaged(name, options),
  );
  const needs = [
    ...generated.flatMap(listImportedFiles),
    ...(hasPackagedPlugin ? ENTRIES : []),
  ];
  // Only the user's tests import this file.
  if (needs.includes("runtime/sdk/server.ts"))
    needs.push("runtime/sdk/testing.ts");

  const kitCopies = kitFiles.map((file) =>
    placeImports(file, options, (imported, source) => {
      if (!exists(imported) && source.startsWith("#")) {
        report.error(
          file.at,
          `${file.path} imports ${source}, which is not in this output.`,
          "A kit needs the inputs that it was written for, under their own names.",
        );
      }
      return exists(imported);
    }),
  );
  const runtimeCopies = runtime
    .copy([...needs, ...kitFiles.flatMap(listImportedFiles)], listImportedFiles)
    .map((file) => {
      const copied = placeImports(file, options);
      return { ...copied, isFormatted: copied.text === file.text };
    });
  return [...kitCopies, ...runtimeCopies];
}
