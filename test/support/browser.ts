import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, type Browser, type Page } from "playwright-core";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { describeWith } from "./availability.js";

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) =>
    ["chromium", "chromium-browser"].map((name) => join(folder, name)),
  )
  .find(existsSync);

/** A suite that shares one Chromium. Each page from `newPage` lasts until its test ends. */
export function describeBrowser(
  name: string,
  suite: (newPage: () => Promise<Page>) => void,
) {
  return describeWith(
    "chromium on PATH",
    executablePath !== undefined,
    name,
    () => {
      let browser: Browser;
      beforeAll(async () => {
        // Playwright's own flags already stop Chromium's background requests.
        browser = await chromium.launch({
          executablePath,
          args: ["--disable-gpu", "--disable-quic"],
        });
      });
      afterAll(() => browser?.close());
      suite(async () => {
        const page = await browser.newPage({
          viewport: { width: 1100, height: 540 },
        });
        page.setDefaultTimeout(90_000);
        onTestFinished(() => page.close());
        return page;
      });
    },
  );
}
