// Usage: node screenshot.mjs PAGE.html[#t=SECONDS] PICTURE.png [WIDTH [HEIGHT [dark]]]
// Without a height, or with 0, the picture has the whole page.
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { withBrowser, withPage } from "./browser.mjs";

const [file, path, width = "1240", height = "0", scheme] = process.argv.slice(2);
const viewport = { width: Number(width), height: Number(height) || 800 };

await withBrowser(
  (browser) =>
    withPage(browser, resolve(file), viewport, async (page) => {
      await page.waitForSelector('body:not([aria-busy="true"])');
      writeFileSync(path, await page.screenshot({ fullPage: !Number(height) }));
    }),
  scheme === "dark",
);
