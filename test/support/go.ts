import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describeWith } from "./availability.js";
import { repository, writeFiles } from "./folders.js";
import { run } from "./processes.js";

export const GO = {
  what: "Go 1.25 or later",
  isAvailable: /go1\.(2[5-9]|[3-9]\d)/.test(
    spawnSync("go", ["version"], { encoding: "utf8" }).stdout ?? "",
  ),
};

export function describeGo(name: string, suite: () => void) {
  return describeWith(GO.what, GO.isAvailable, name, suite);
}

/** With -trimpath, Go's cache knows a package again in another folder. */
const ENVIRONMENT = { GOFLAGS: "-trimpath -buildvcs=false" };

/** Makes a folder the module example.com/app, with the versions that the support code is tested with. */
export function addGoModule(folder: string) {
  const read = (name) =>
    readFileSync(join(repository, "runtimes/go", name), "utf8");
  writeFiles(folder, {
    "go.mod": read("go.mod").replace(/^module .*/m, "module example.com/app"),
    "go.sum": read("go.sum"),
  });
  return folder;
}

/** Runs the `go` command, and gives what it printed. It throws if that fails. */
export async function runGo(args: string[], cwd: string, env = {}) {
  const { status, stdout, stderr } = await run("go", args, {
    cwd,
    env: { ...ENVIRONMENT, ...env },
  });
  if (status !== 0) throw new Error(`go ${args.join(" ")}\n${stdout}${stderr}`);
  return stdout;
}

/** `.ci/run` installs it here, unless STATICCHECK names another. */
const STATICCHECK =
  process.env.STATICCHECK ?? join(repository, ".scratch/go/staticcheck");

export function describeStaticcheck(name: string, suite: () => void) {
  return describeWith(
    `staticcheck at ${STATICCHECK}`,
    existsSync(STATICCHECK),
    name,
    suite,
  );
}

/** Runs gofmt, `go vet` and staticcheck on a module. Returns their complaints, or "". */
export async function checkGo(cwd: string) {
  const check = join(repository, "runtimes/go/check");
  const { status, stdout, stderr } = await run(check, [cwd], {
    env: { ...ENVIRONMENT, STATICCHECK },
  });
  return status === 0 ? "" : `${stdout}${stderr}(exit status ${status})`;
}
