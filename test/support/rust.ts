import { spawnSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describeWith } from "./availability.js";
import { repository, writeFiles } from "./folders.js";
import { run } from "./processes.js";

export const RUST = {
  what: "Cargo with Clippy and rustfmt",
  isAvailable: ["clippy", "fmt"].every(
    (tool) => spawnSync("cargo", [tool, "--version"]).status === 0,
  ),
};

export function describeRust(name: string, suite: () => void) {
  return describeWith(RUST.what, RUST.isAvailable, name, suite);
}

/** Every crate is built in one folder and with one profile, so that the dependencies are compiled once. */
export const CARGO_ENVIRONMENT = {
  CARGO_TARGET_DIR:
    process.env.CARGO_TARGET_DIR ?? join(repository, ".scratch/cargo"),
  CARGO_PROFILE_DEV_DEBUG: "0",
  CARGO_INCREMENTAL: "0",
  RUST_BACKTRACE: "0",
};

/** A build may have to compile the dependencies, or wait for another that does. */
export const BUILD_TIMEOUT = 900_000;

/** Gives a crate the versions that the support code is tested with. */
export function addLockfile(folder: string) {
  const name = "Cargo.lock";
  cpSync(join(repository, "runtimes/rust", name), join(folder, name));
  return folder;
}

/** Makes a folder a crate with the support code's own dependencies. Its name is the folder's, since programs share the target folder. */
export function addCrate(folder: string) {
  const own = readFileSync(
    join(repository, "runtimes/rust/Cargo.toml"),
    "utf8",
  );
  writeFiles(folder, {
    "Cargo.toml": own
      .replace('"mcpext"', `"${basename(folder)}"`)
      .replace(/^\[lib\]\n.*\n/m, ""),
  });
  return addLockfile(folder);
}

/** Runs `cargo`, and gives what it printed. It throws if that fails. */
export async function runCargo(args: string[], cwd: string, env = {}) {
  const { status, stdout, stderr } = await run("cargo", args, {
    cwd,
    env: { ...CARGO_ENVIRONMENT, ...env },
  });
  if (status !== 0)
    throw new Error(`cargo ${args.join(" ")}\n${stdout}${stderr}`);
  return stdout;
}

/** Builds the program of a crate that `addCrate` made, and gives its path. */
export async function buildProgram(cwd: string) {
  await runCargo(["build", "--quiet"], cwd);
  const program = join(cwd, "program");
  cpSync(
    join(CARGO_ENVIRONMENT.CARGO_TARGET_DIR, "debug", basename(cwd)),
    program,
  );
  return program;
}

/** `cargo clippy` would compile every dependency again in a form of its own. With this, a plain build runs Clippy. */
export const CLIPPY = { RUSTC_WORKSPACE_WRAPPER: "clippy-driver" };

/** Runs rustfmt and Clippy on a crate. Returns their complaints, or "". */
export async function checkRust(cwd: string, args: string[] = []) {
  const env = { ...CARGO_ENVIRONMENT, ...CLIPPY };
  const runs = [
    await run("cargo", ["fmt", "--check"], { cwd }),
    await run("cargo", ["build", "--quiet", ...args], { cwd, env }),
  ];
  return runs
    .map(({ status, stdout, stderr }) =>
      status === 0
        ? stdout + stderr
        : `${stdout}${stderr}(exit status ${status})`,
    )
    .join("");
}
