// The report in Chromium: from a real run, and from made-up files whose every figure is known.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { withBrowser, withPage } from "./browser.mjs";

/** @typedef {import("./browser.mjs").Page} Page */

const MARKUP = `</script><!--<img src=x onerror="alert(1)">&amp;`;
const folder = mkdtempSync(join(tmpdir(), "kinebench-"));

/** @param {string[]} args */
function kinebench(...args) {
  execFileSync(process.argv[2], args, { cwd: folder, stdio: "pipe" });
}

/**
 * Writes a result file in which each case has repetitions at 0.9, 1 and 1.2 times its rate.
 * @param {string} path
 * @param {string} cpu
 * @param {Record<string, number>} rates
 * @param {object} more
 */
function writeResults(path, cpu, rates, more = {}) {
  const benchmarks = Object.entries(rates).flatMap(([name, rate]) =>
    [0.9, 1.2, 1].map((factor) => ({ name, items_per_second: rate * factor })),
  );
  const context = { suite_version: 1, cpu, caches: [{ type: "Data", level: 1, size: 32768 }] };
  writeFileSync(join(folder, path), JSON.stringify({ context, benchmarks, ...more }));
  return path;
}

/** @type {(size: number, isa?: string, threads?: number) => string} */
const named = (size, isa = "best", threads = 1) => `a.b/size:${size}/isa:${isa}/threads:${threads}`;

function writeEveryKind() {
  const cpu = MARKUP;
  const frames = { median: 0.002, p99: 0.003, samples: [0.001, 0.002, 0.002, 0.003] };
  const run = {
    cases: [
      { name: named(1000), working_set_bytes: 1e4, unit: "bodies" },
      { name: named(10000), working_set_bytes: 1e5, frames, phases: { [MARKUP]: 0.002 } },
    ],
    scores: { one_thread: { value: 1234, low: 1200, high: 1250, families: { a: { value: 900 } } } },
    headline: [{ threads: 1, budget: 0.0167, bodies: 4321 }],
    warnings: [{ text: MARKUP }],
    wrong_results: [{ name: "c.d", error_message: MARKUP }],
  };
  const [plain, pair] = [`${named(1000, "scalar")}/variant:plain`, named(1000, "best", 2)];
  /** @type {Record<string, number>} */
  const ceilings = {
    "ceiling.add/isa:scalar": 5e9,
    "ceiling.add/isa:avx2": 4e10,
    [named(10)]: 1,
    [named(20)]: 2,
    [named(20, "best", 2)]: 4,
  };
  /** @type {(axis: string, rates: Record<string, number>, rows: object[]) => string} */
  const sweep = (axis, rates, rows) =>
    writeResults(`${axis}.json`, cpu, rates, { sweep: { axis, rows } });
  return [
    writeResults(
      "one.json",
      cpu,
      { [named(1000)]: 800, [named(10000)]: 600, [named(10000, "scalar")]: 150, "c.d": 5 },
      run,
    ),
    sweep("variant", { [plain]: 100, [named(1000)]: 800 }, [{ name: plain, why: MARKUP }]),
    sweep("threads", { [named(1000)]: 800, [pair]: 1200 }, [
      { name: named(1000), scaling: "strong", speedup: 1 },
      { name: pair, scaling: "strong", speedup: 1.5, serial_fraction: 1 / 3 },
      { name: named(1000), scaling: "modelled", modelled_cores: 16, modelled_speedup: 9 },
    ]),
    sweep(
      "ceiling",
      ceilings,
      Object.keys(ceilings).map((name) =>
        name.startsWith("a.b")
          ? { name, kind: "kernel", fits_in: "L1", bandwidth_share: ceilings[name] / 8 }
          : { name, kind: "arithmetic" },
      ),
    ),
    writeResults("peers.json", cpu, {
      "a.b/size:9/engine:kinebench": 7,
      "a.b/size:9/engine:other": 3,
      "a.b/size:9/engine:kinebench/mesh:hall": 5,
      "a.b/size:9/engine:other/mesh:hall": 6,
    }),
    writeResults(
      "two.json",
      "Second",
      { [named(10000)]: 300 },
      { scores: 5, cases: [null], warnings: "" },
    ),
  ];
}

/**
 * What a section's first plot has drawn.
 * @param {Page} page
 * @param {string} section
 * @returns {Promise<{values: unknown[][], axis: string, colour: string, inked: boolean}>}
 */
function plotIn(page, section) {
  return page
    .locator(`#${section} canvas`)
    .first()
    .evaluate((canvas) => {
      const plot = Reflect.get(window, "Chart").getChart(canvas);
      /** @type {{data: unknown[]}[]} */
      const datasets = plot.data.datasets;
      return {
        values: datasets.map(({ data }) => data),
        axis: plot.options.scales.x.title.text,
        colour: plot.options.color,
        inked: plot.ctx.getImageData(0, 0, plot.width, plot.height).data.some(Boolean),
      };
    });
}

/** @type {(page: Page) => Promise<string[]>} */
const sectionsOf = (page) =>
  page.locator("section[id]").evaluateAll((sections) => sections.map(({ id }) => id));

/** @param {Page} page */
async function checkFigures(page) {
  const expected = {
    scores: [[1234, 900]],
    throughput: [[600], [300]],
    size: [
      [
        { x: 1e4, y: 800 },
        { x: 1e5, y: 600 },
      ],
    ],
    threads: [
      [
        { x: 1, y: 1 },
        { x: 2, y: 1.5 },
      ],
      [
        { x: 1, y: 1 },
        { x: 2, y: 2 },
      ],
    ],
    isa: [[4]],
    ladders: [[100, 800]],
    ceilings: [[5e9, 4e10]],
    frames: undefined,
    peers: [[7, 3]],
  };
  assert.deepEqual(await sectionsOf(page), [...Object.keys(expected), "figures"]);
  for (const [section, values] of Object.entries(expected)) {
    const plot = await plotIn(page, section);
    assert.ok(plot.inked && plot.axis, section);
    if (values) assert.deepEqual(plot.values, values, section);
  }
  assert.deepEqual((await plotIn(page, "ceilings .wide")).values, [[0.125, 0.25, 0.5]]);
  assert.match(await page.locator("#peers").innerText(), /a\.b on hall/);
  assert.equal(await page.locator("article").count(), 2);
  assert.deepEqual(await page.locator(".tiles strong").allTextContents(), ["1,234", "4,321"]);
  assert.match(await page.locator("#threads").innerText(), /serial fraction 33\.3%/);
  assert.match(await page.locator("#threads").innerText(), /a\.b, modelled\s+Not measured/);
}

/** @param {Page} page */
async function checkTextAndLooks(page) {
  for (const place of ["article h3", ".warning", ".wrong", ".steps li", "#frames .wide .legend"])
    assert.ok((await page.locator(place).first().textContent())?.includes(MARKUP), place);
  assert.equal(await page.locator("img").count(), 0);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  const light = (await plotIn(page, "scores")).colour;
  await page.emulateMedia({ colorScheme: "dark" });
  await page.waitForFunction((old) => Reflect.get(window, "Chart").defaults.color !== old, light);
  assert.notEqual((await plotIn(page, "scores")).colour, light);
}

/** @param {Page} page */
async function checkRealRun(page) {
  assert.deepEqual(await sectionsOf(page), ["throughput", "size", "isa", "cycles", "frames", "figures"]);
  assert.match((await plotIn(page, "size")).axis, /working set/);
  assert.equal(await page.locator("#frames canvas").count(), 2);
  assert.doesNotMatch(await page.locator("main").innerText(), /NaN|undefined/);
}

/** @param {Page} page */
async function checkSceneRun(page) {
  const [{ load_seconds: load, build_seconds: build }] = JSON.parse(
    readFileSync(join(folder, "scene-result.json"), "utf8"),
  ).cases;
  assert.match(await page.locator("#frames").innerText(), /scene.frame: loading and building/);
  const series = await page
    .locator("#frames canvas")
    .last()
    .evaluate((canvas) =>
      Reflect.get(window, "Chart")
        .getChart(canvas)
        .data.datasets.map((/** @type {{data: unknown}} */ set) => JSON.stringify(set.data)),
    );
  assert.equal(series.length, 2);
  // The JSON file has 12 significant digits, and the page has them all.
  for (const [index, seconds] of [load, build].entries())
    assert.equal(Number(JSON.parse(series[index])[0].toPrecision(12)), seconds);
}

/** @param {Page} page */
async function checkSweptSizes(page) {
  assert.deepEqual((await plotIn(page, "size")).values, [
    [
      { x: 8192, y: 800 },
      { x: 65536, y: 600 },
    ],
  ]);
}

/**
 * The median lies in the first bins, so a name centred on it would reach the y axis's ticks.
 * @param {Page} page
 */
async function checkMarkNames(page) {
  const gap = await page
    .locator("#frames canvas")
    .first()
    .evaluate((canvas) => {
      const plot = Reflect.get(window, "Chart").getChart(canvas);
      let left = NaN;
      /** @type {(text: string, x: number) => void} */
      const record = (text, x) => void (left = text.startsWith("median") ? x : left);
      plot.ctx.fillText = record;
      plot.draw();
      return left - plot.chartArea.left;
    });
  assert.ok(gap >= 0, `the name starts ${-gap} pixels left of the plot`);
}

function writeHardware() {
  /** @type {(axis: string, rows: Record<string, unknown>[], rate: number) => string} */
  const sweep = (axis, rows, rate) =>
    writeResults(`${axis}.json`, "", { [named(4)]: rate }, { sweep: { axis, rows } });
  const name = named(4);
  const intervals = [9, 7].map((rate, i) => ({
    name,
    items_per_second: rate,
    elapsed_seconds: i + 1,
    clock_hz: 3e9,
    watts: 50,
    joules_per_frame: 0.1,
  }));
  const shares = { retiring_share: 0.5, back_end_share: 0.25, event_a_per_item: 3 };
  const counted = [{ name, items_per_second: 1, cycles_per_item: 12, ...shares }];
  const context = { suite_version: 1, cpu: "", sustain_seconds: 2 };
  return [
    sweep("latency", [{ name, kind: "memory", working_set_bytes: 4096 }], 1e9),
    sweep("features", [{ name, feature: "FMA", uses_feature: true, speedup: 1.25 }], 8),
    writeResults("counted.json", "", {}, { benchmarks: counted }),
    writeResults("sustain.json", "", {}, { context, benchmarks: intervals }),
  ];
}

/** @param {Page} page */
async function checkHardware(page) {
  assert.deepEqual((await plotIn(page, "latency")).values, [[{ x: 4096, y: 1e-9 }]]);
  assert.deepEqual((await plotIn(page, "features")).values, [[1.25]]);
  assert.deepEqual((await plotIn(page, "cycles")).values, [[12]]);
  assert.equal(await page.locator("#cycles canvas").count(), 3);
  assert.deepEqual((await plotIn(page, "sustain")).values, [
    [
      { x: 1, y: 9 },
      { x: 2, y: 7 },
    ],
  ]);
  assert.equal(await page.locator("#sustain canvas").count(), 4);
}

function writeSweptSizes() {
  /** @type {(small: number, large: number) => object[]} */
  const sets = (small, large) => [
    { name: named(128), working_set_bytes: small },
    { name: named(1024), working_set_bytes: large },
  ];
  const more = { cases: sets(1e5, 1e6), sweep: { axis: "size", rows: sets(8192, 65536) } };
  const frames = { median: 0.001, p99: 0.02, samples: [0.001, 0.001, 0.001, 0.02] };
  return [
    writeResults("size.json", "", { [named(128)]: 800, [named(1024)]: 600 }, more),
    writeResults("tail.json", "", { [named(9)]: 1 }, { cases: [{ name: named(9), frames }] }),
  ];
}

try {
  kinebench("report", ...writeSweptSizes(), "--html", "swept.html");
  kinebench("report", ...writeHardware(), "--html", "hardware.html");
  kinebench("report", ...writeEveryKind(), "--html", "made.html");
  const cases = ["--filter", "world.frame", "--size", "100,200", "--isa", "scalar,best"];
  const briefly = ["--threads", "1", "--repeat", "2", "--benchmark_min_time=1x"];
  kinebench("run", ...cases, ...briefly, "--html", "real.html");
  const scene = { version: 1, bodies: [{ shape: "sphere", radius: 1 }] };
  writeFileSync(join(folder, "scene.json"), JSON.stringify(scene));
  const outputs = ["--html", "scene.html", "--json", "scene-result.json"];
  kinebench("run", "--scene", "scene.json", ...briefly, ...outputs);
  await withBrowser(async (browser) => {
    /** @param {Page} page */
    const checkMade = (page) => checkFigures(page).then(() => checkTextAndLooks(page));
    const phone = { viewport: { width: 360, height: 740 } };
    await withPage(browser, join(folder, "made.html"), checkMade, phone);
    await withPage(browser, join(folder, "hardware.html"), checkHardware);
    await withPage(browser, join(folder, "real.html"), checkRealRun);
    await withPage(browser, join(folder, "scene.html"), checkSceneRun);
    await withPage(browser, join(folder, "swept.html"), (page) =>
      checkSweptSizes(page).then(() => checkMarkNames(page)),
    );
  });
} finally {
  rmSync(folder, { recursive: true });
}
