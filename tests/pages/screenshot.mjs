// Usage: node screenshot.mjs PAGE.html PICTURE.png [WIDTH [HEIGHT [dark]]]
// Without a height, or with 0, the picture has the whole page.
import { resolve } from "node:path";
import { withBrowser, withPage } from "./browser.mjs";

const [file, path, width = "1240", height = "0", scheme] = process.argv.slice(2);

await withBrowser((browser) =>
  withPage(
    browser,
    resolve(file),
    async (page) => void (await page.screenshot({ path, fullPage: !Number(height) })),
    {
      viewport: { width: Number(width), height: Number(height) || 800 },
      colorScheme: scheme === "dark" ? "dark" : "light",
    },
  ),
);
