import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ownPackage } from "../generator/own-package.js";
import { repository } from "./support/folders.js";

const read = (path: string) => readFileSync(join(repository, path), "utf8");
const pages = readdirSync(join(repository, "docs"))
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);

const isPacked = (path: string) =>
  ["LICENSE", ...ownPackage().files].some((entry) =>
    `${path}/`.startsWith(`${entry}/`),
  );

test("every page is in the README, and every link in the manual leads somewhere in the package", () => {
  const listAnchors = (path: string) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = ["README.md", "CHANGELOG.md", ...pages].flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g)]
      .filter(([, file, anchor]) => {
        const target = file ? join(dirname(page), file) : page;
        return (
          !isPacked(target) ||
          !existsSync(join(repository, target)) ||
          (anchor && !listAnchors(target).includes(anchor))
        );
      })
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
  expect(
    pages.filter((page) => !read("README.md").includes(`(${page})`)),
  ).toEqual([]);
});

test("every example that the manual names is in the repository", () => {
  const named = pages.flatMap((page) =>
    [...read(page).matchAll(/`(examples\/[\w./-]+)`/g)].map(([, path]) => path),
  );
  expect(named).not.toEqual([]);
  // This one lies in the folder of published schemas.
  const own = named.filter((path) => path !== "examples/published-tasks/");
  expect(own.filter((path) => !existsSync(join(repository, path)))).toEqual([]);
});
