import { ts } from "@ts-morph/common";

type Files = {
  fileExists: (path: string) => boolean;
  readFile: (path: string) => string | undefined;
};

export function isInPackage(path: string): boolean {
  return /[\\/]node_modules(?:[\\/]|$)/.test(path);
}

/**
 * The options that decide where an import leads. A bundler's rules allow every
 * spelling of a relative import. Only `paths` and `baseUrl` come from the
 * nearest tsconfig.json, so that a type means the same in every project.
 */
export function readImportOptions(
  folder: string,
  { fileExists, readFile }: Files,
  onUse: (configFile: string) => void,
): ts.CompilerOptions {
  const path = ts.findConfigFile(folder, fileExists);
  const config =
    path === undefined
      ? undefined
      : ts.getParsedCommandLineOfConfigFile(path, undefined, {
          fileExists,
          readFile,
          readDirectory: () => [],
          getCurrentDirectory: () => folder,
          useCaseSensitiveFileNames: true,
          onUnRecoverableConfigFileDiagnostic() {},
        });
  const kept = Object.entries(config?.options ?? {}).filter(([key]) =>
    ["paths", "pathsBasePath", "baseUrl"].includes(key),
  );
  if (path !== undefined && kept.length > 0) onUse(path);
  return {
    ...(Object.fromEntries(kept) as ts.CompilerOptions),
    module: ts.ModuleKind.Preserve,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
  };
}

/** The specifiers that a file imports. */
export function listImports(text: string): string[] {
  return ts.preProcessFile(text).importedFiles.map(({ fileName }) => fileName);
}
