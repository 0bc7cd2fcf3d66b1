// Opens pages from files in headless Chromium. KINEBENCH_CHROMIUM names the program, if it is not
// `chromium` on the PATH.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Browser} Browser */
/** @typedef {import("playwright-core").Page} Page */

const FLAGS = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--no-first-run",
  "--disable-quic",
  // WebGL in software, so that no graphics card is needed.
  "--use-angle=swiftshader",
  "--enable-unsafe-swiftshader",
];

/**
 * Starts the browser, runs `use`, and closes the browser whatever happens.
 * @param {(browser: Browser) => Promise<void>} use
 */
export async function withBrowser(use) {
  const name = process.env.KINEBENCH_CHROMIUM ?? "chromium";
  const executablePath = execFileSync("which", [name], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: FLAGS });
  try {
    await use(browser);
  } finally {
    await browser.close();
  }
}

/**
 * Opens a file and runs `use`. Fails if the page logs an error, throws, opens a dialog, or asks for
 * anything outside itself.
 * @param {Browser} browser
 * @param {string} path
 * @param {(page: Page) => Promise<void>} use
 * @param {import("playwright-core").BrowserContextOptions} [options] such as the viewport
 */
export async function withPage(browser, path, use, options = {}) {
  const address = pathToFileURL(path).href;
  const context = await browser.newContext({ offline: true, ...options });
  /** @type {string[]} */
  const faults = [];
  try {
    const page = await context.newPage();
    page.setDefaultTimeout(120_000);
    page.on("console", (message) => {
      if (message.type() === "error") faults.push(`console: ${message.text()}`);
    });
    page.on("pageerror", (error) => faults.push(`exception: ${error.stack}`));
    page.on("dialog", (dialog) => {
      faults.push(`dialog: ${dialog.message()}`);
      void dialog.dismiss();
    });
    page.on("request", (request) => {
      const url = request.url();
      if (url !== address && !/^(data|blob):/.test(url)) faults.push(`request: ${url}`);
    });
    await page.goto(address);
    assert.deepEqual(faults, []);
    await use(page);
    assert.deepEqual(faults, []);
  } finally {
    await context.close();
  }
}
