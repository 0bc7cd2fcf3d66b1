// Writes result files, and reads a report back as a person would.
import assert from "node:assert/strict";
import { cutTexts, textOf, withPage } from "../browser.mjs";
import { kinebench, scratch, writeJson } from "../suite.mjs";

/** @typedef {import("../browser.mjs").Page} Page */

export const PHONE = { width: 360, height: 740 };
export const DESKTOP = { width: 1240, height: 800 };

/** @type {(size: number, isa?: string, threads?: number) => string} */
export const named = (size, isa = "best", threads = 1) =>
  `a.b/size:${size}/isa:${isa}/threads:${threads}`;

/**
 * Writes a result file in which each case has repetitions at 0.9, 1 and 1.2 times its rate. A case
 * whose rate is NaN is wrong.
 * @param {string} path
 * @param {Record<string, number>} rates
 * @param {{context?: object, [member: string]: unknown}} more
 */
export function writeResults(path, rates, more = {}) {
  const cases = Object.entries(rates).map(([name, rate], place) => ({
    name,
    family_index: place,
    rate,
  }));
  const caches = [{ type: "Data", level: 1, size: 32768 }];
  return writeJson(path, {
    benchmarks: cases
      .filter(({ rate }) => rate)
      .flatMap((c) => [0.9, 1.2, 1].map((factor) => ({ ...c, items_per_second: c.rate * factor }))),
    wrong_results: cases
      .filter(({ rate }) => !rate)
      .map((c) => ({ ...c, error_message: "it differs" })),
    ...more,
    context: { suite_version: 1, caches, isas: ["scalar", "sse4", "avx2"], ...more.context },
  });
}

/**
 * Opens the report of some files. Whatever they hold, it must show no NaN, and cut off no text, even
 * with every fold open.
 * @param {import("../browser.mjs").Browser} browser
 * @param {string[]} files
 * @param {(page: Page) => Promise<void>} use
 */
export function withReport(browser, files, use, viewport = PHONE) {
  kinebench("report", ...files, "--html", "report.html");
  return withPage(browser, scratch("report.html"), viewport, async (page) => {
    await use(page);
    await page.$$eval("details", (folds) => folds.forEach((fold) => (fold.open = true)));
    await page.waitForFunction("plots.every(({ canvas }) => Chart.getChart(canvas)?.width > 0)");
    assert.doesNotMatch(await textOf(page, "main"), /NaN|undefined|Infinity|∞/);
    assert.deepEqual(await cutTexts(page, ".card"), []);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  });
}

/**
 * A section's bars, each as its row, series, value, ratio and remark.
 * @param {Page} page
 * @param {string} section
 * @param {boolean} folded whether to read those in its folds instead
 */
export function barsIn(page, section, folded = false) {
  return page.$$eval(`#${section} ${folded ? ".fold" : "> .cards > .card"} .bar`, (bars) =>
    bars.map((bar) =>
      [bar.parentElement?.firstChild, ...bar.children]
        .map((part) => part?.textContent)
        .filter(Boolean)
        .join(" | "),
    ),
  );
}

/**
 * What a section's first plot of lines has drawn. A gap in a line is null.
 * @param {Page} page
 * @param {string} section
 * @returns {Promise<{points: (number[] | null)[][], colours: string[], yScale: string}>}
 */
export function linesIn(page, section) {
  return page.$eval(`#${section} canvas`, (canvas) => {
    const plot = Reflect.get(window, "Chart").getChart(canvas);
    if (!plot.ctx.getImageData(0, 0, plot.width, plot.height).data.some(Boolean))
      throw new Error("nothing is drawn");
    /** @type {{data: {x: number, y: number}[], borderColor: string}[]} */
    const sets = plot.data.datasets;
    return {
      points: sets.map(({ data }) => data.map(({ x, y }) => (Number.isNaN(y) ? null : [x, y]))),
      colours: sets.map(({ borderColor }) => borderColor),
      yScale: plot.scales.y.type,
    };
  });
}

/** @type {(page: Page) => Promise<string[]>} */
export const sectionsOf = (page) => page.$$eval("section[id]", (all) => all.map(({ id }) => id));
