// The suite imports `globSync`, which Node 20 lacks, for a command that we never run.
const fs = `
  export * from "node:fs";
  export function globSync() { throw new Error("globSync needs Node 22"); }`;

export function resolve(specifier, context, next) {
  const fromSuite = context.parentURL?.endsWith("/conformance/dist/index.js");
  if (specifier !== "fs" || !fromSuite) return next(specifier, context);
  return {
    url: `data:text/javascript,${encodeURIComponent(fs)}`,
    shortCircuit: true,
  };
}
