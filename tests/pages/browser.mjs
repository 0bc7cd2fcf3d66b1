// Opens pages from files in a headless browser. KINEBENCH_BROWSER is "chromium", the default, or
// "firefox". KINEBENCH_CHROMIUM and KINEBENCH_FIREFOX name the programs, if they are not `chromium`
// and `firefox-esr` on the PATH.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

/** @typedef {import("puppeteer-core").Browser} Browser */
/** @typedef {import("puppeteer-core").Page} Page */
/** @typedef {{width: number, height: number}} Viewport */

export const IS_FIREFOX = process.env.KINEBENCH_BROWSER === "firefox";

const PATIENCE = 120_000; // milliseconds

// Both browsers stay off the network, draw WebGL in software, and ask for reduced motion, so that a
// replay opens paused.
const CHROMIUM_FLAGS = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--no-first-run",
  "--host-resolver-rules=MAP * ~NOTFOUND",
  "--use-angle=swiftshader",
  "--enable-unsafe-swiftshader",
  // The rest of a page is drawn much faster without an emulated GPU.
  "--disable-gpu-compositing",
  "--disable-gpu-rasterization",
  "--disable-accelerated-2d-canvas",
  "--force-prefers-reduced-motion",
  // A page that is left is freed, and the next one uses its process.
  "--disable-features=BackForwardCache,ProactivelySwapBrowsingInstance,RenderDocument",
  // Chromium's sandbox does not start as root.
  ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
];
const FIREFOX_PREFERENCES = {
  "app.normandy.enabled": false,
  "app.update.disabledForTesting": true,
  "browser.region.network.url": "",
  "datareporting.healthreport.uploadEnabled": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  "datareporting.usage.uploadEnabled": false,
  "dom.push.connection.enabled": false,
  "extensions.systemAddon.update.enabled": false,
  "extensions.update.enabled": false,
  "media.gmp-manager.updateEnabled": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.dns.disabled": true,
  "network.trr.mode": 5,
  "toolkit.telemetry.enabled": false,
  "webgl.force-enabled": true,
  "ui.prefersReducedMotion": 1,
};
const FIREFOX_ENVIRONMENT = {
  // Mesa then draws without a display.
  EGL_PLATFORM: "surfaceless",
  LIBGL_ALWAYS_SOFTWARE: "1",
  MOZ_WEBGL_FORCE_EGL: "1",
  // Without this, Firefox ignores Puppeteer's preference that turns off its remote settings.
  MOZ_REMOTE_SETTINGS_DEVTOOLS: "1",
};

/** @type {(name: string) => string} */
const pathOf = (name) => execFileSync("which", [name], { encoding: "utf8" }).trim();

/**
 * @param {boolean} dark
 * @returns {import("puppeteer-core").LaunchOptions}
 */
function launchOptions(dark) {
  if (!IS_FIREFOX)
    return {
      executablePath: pathOf(process.env.KINEBENCH_CHROMIUM ?? "chromium"),
      args: [...CHROMIUM_FLAGS, `--blink-settings=preferredColorScheme=${dark ? 0 : 1}`],
      pipe: true,
    };
  return {
    browser: "firefox",
    executablePath: pathOf(process.env.KINEBENCH_FIREFOX ?? "firefox-esr"),
    extraPrefsFirefox: { ...FIREFOX_PREFERENCES, "ui.systemUsesDarkTheme": Number(dark) },
    env: { ...process.env, ...FIREFOX_ENVIRONMENT },
  };
}

/**
 * Starts the browser, runs `use`, and closes the browser whatever happens.
 * @param {(browser: Browser) => Promise<void>} use
 */
export async function withBrowser(use, dark = false) {
  const browser = await puppeteer.launch({ ...launchOptions(dark), timeout: PATIENCE });
  try {
    await use(browser);
  } finally {
    await browser.close();
  }
}

/** @type {WeakMap<Browser, Page>} A tab costs more than most pages, so each browser has one. */
const tabs = new WeakMap();

/** Lets a WebGL canvas be read after it is shown, so that a test need not have it drawn again. */
function keepPictures() {
  const { prototype } = HTMLCanvasElement;
  prototype.getContext = new Proxy(prototype.getContext, {
    apply: (getContext, canvas, [kind, options]) =>
      getContext.call(canvas, kind, { ...options, preserveDrawingBuffer: true }),
  });
}

/** @param {Browser} browser */
async function tabOf(browser) {
  let page = tabs.get(browser);
  if (!page) {
    tabs.set(browser, (page = await browser.newPage()));
    page.setDefaultTimeout(PATIENCE);
    await page.evaluateOnNewDocument(keepPictures);
  }
  return page;
}

/**
 * Opens a file and runs `use`. Fails if the page logs an error, throws, opens a dialog, or asks for
 * anything outside itself.
 * @param {Browser} browser
 * @param {string} path which may end in a fragment, such as "#t=1"
 * @param {Viewport} viewport
 * @param {(page: Page) => Promise<void>} use
 */
export async function withPage(browser, path, viewport, use) {
  const [file, fragment = ""] = path.split(/(?=#[^/]*$)/);
  const address = pathToFileURL(file).href;
  /** @type {string[]} */
  const faults = [];
  const page = await tabOf(browser);
  try {
    page.on("console", (message) => {
      if (message.type() === "error") faults.push(`console: ${message.text()}`);
    });
    page.on("pageerror", (error) => faults.push(`exception: ${error}`));
    page.on("dialog", (dialog) => {
      faults.push(`dialog: ${dialog.message()}`);
      void dialog.dismiss();
    });
    page.on("request", (request) => {
      const url = request.url();
      if (!url.startsWith(address) && !/^(about|data|blob):/.test(url))
        faults.push(`request: ${url}`);
    });
    await page.setViewport(viewport);
    await page.goto(address + fragment);
    assert.deepEqual(faults, []);
    await use(page);
    assert.deepEqual(faults, []);
  } finally {
    for (const event of /** @type {const} */ (["console", "pageerror", "dialog", "request"]))
      page.off(event);
    await page.goto("about:blank");
  }
}

/**
 * The text of each element that matches.
 * @param {Page} page
 * @param {string} selector
 */
export function textsOf(page, selector) {
  return page.$$eval(selector, (found) => found.map(({ textContent }) => textContent ?? ""));
}

/**
 * The same as one string, with a line for each.
 * @param {Page} page
 * @param {string} selector
 */
export async function textOf(page, selector) {
  return (await textsOf(page, selector)).join("\n");
}

/**
 * The texts that are cut off by an element around them, or by the window's sides.
 * @param {Page} page
 * @param {string} selector of the elements that must hold their texts
 */
export function cutTexts(page, selector) {
  return page.$$eval(selector, (holders) =>
    holders.flatMap((holder) => {
      const cut = [];
      const walker = document.createTreeWalker(holder, NodeFilter.SHOW_TEXT);
      for (let node; (node = walker.nextNode());) {
        const range = document.createRange();
        range.selectNode(node);
        const { left, right, width } = range.getBoundingClientRect();
        for (let at = node.parentElement; at && width > 0; at = at.parentElement) {
          const box = at.getBoundingClientRect();
          const holds = at === holder || getComputedStyle(at).overflowX !== "visible";
          if (holds && (left < box.left - 1 || right > Math.min(box.right, innerWidth) + 1))
            cut.push(node.textContent);
        }
      }
      return cut;
    }),
  );
}
