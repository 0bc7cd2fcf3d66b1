// Each kind of plot, from made-up files whose every figure is known.
import assert from "node:assert/strict";
import { cutTexts, IS_FIREFOX, textOf, textsOf } from "../browser.mjs";
import { writeJson } from "../suite.mjs";
import {
  barsIn,
  DESKTOP,
  linesIn,
  named,
  sectionsOf,
  withReport,
  writeResults,
} from "./support.mjs";

/** @typedef {import("../browser.mjs").Browser} Browser */
/** @typedef {import("../browser.mjs").Page} Page */

const MARKUP = `</script><!--<img src=x onerror="alert(1)">&amp;`;

function writeEveryKind() {
  const context = { cpu: MARKUP, host_name: "one" };
  const frames = { median: 0.001, p99: 0.02, samples: [0.001, 0.001, 0.001, 0.02] };
  const run = {
    context,
    cases: [
      { name: named(1000), working_set_bytes: 1e4, unit: "bodies" },
      { name: named(10000), working_set_bytes: 1e5, frames, phases: { [MARKUP]: 0.002, b: 0.001 } },
    ],
    warnings: [{ kind: "load", text: MARKUP }],
    wrong_results: [{ name: "c.d/size:10000/isa:best/threads:1", error_message: MARKUP }],
  };
  const [plain, tree] = ["plain", "tree"].map((name) => `${named(1000, "scalar")}/variant:${name}`);
  const pair = named(1000, "best", 2);
  const ceilings = { "ceiling.add/isa:scalar": 5e9, "ceiling.add/isa:avx2": 4e10, [named(10)]: 1 };
  const peers = { kinebench: [7, 2.5], other: [3, 2.5], winner: [9, 0.8] };
  /** @type {(axis: string, rates: Record<string, number>, rows: object[]) => string} */
  const sweep = (axis, rates, rows) =>
    writeResults(`${axis}.json`, rates, { context, sweep: { axis, rows } });
  return [
    sweep("variant", { [plain]: 100, [tree]: 400, [named(1000)]: 800 }, [
      { name: plain, why: MARKUP },
    ]),
    writeResults(
      "run.json",
      { [named(1000)]: 800, [named(10000)]: 600, [named(10000, "scalar")]: 150 },
      run,
    ),
    sweep("threads", { [named(1000)]: 800, [pair]: 1840 }, [
      { name: named(1000), scaling: "strong", speedup: 1 },
      { name: pair, scaling: "strong", speedup: 2.3, serial_fraction: -0.13 },
      { name: named(1000), scaling: "modelled", modelled_cores: 16, modelled_speedup: 9 },
    ]),
    sweep(
      "ceiling",
      ceilings,
      Object.keys(ceilings).map((name) =>
        name.startsWith("a.b")
          ? { name, kind: "kernel", fits_in: "L1", bandwidth_share: 0.125 }
          : { name, kind: "arithmetic" },
      ),
    ),
    writeResults(
      "peers.json",
      {},
      {
        context,
        benchmarks: Object.entries(peers).map(([engine, [rate, ratio]]) => ({
          name: `a.b/size:9/engine:${engine}/mesh:hall`,
          items_per_second: rate,
          ratio,
        })),
      },
    ),
    writeResults("two.json", { [named(10000)]: 300 }, { scores: 5, cases: [null], warnings: "" }),
  ];
}

/** @param {Page} page */
async function checkFigures(page) {
  const bars = {
    throughput: ["a.b | one | 600 | 1×", "a.b | two | 300 | 0.5×", "c.d | one | WRONG"],
    isa: ["a.b | one, best | 4×"],
    ladders: [
      "plain | one | 100",
      "tree | one | 400 | 4× plain",
      "tuned | one | 800 | 2× tree, 8× plain",
    ],
    ceilings: [
      "add, scalar | one, 1 thread | 5 G",
      "add, avx2 | one, 1 thread | 40 G",
      "a.b, L1, 1 thread | one, bandwidth | 12.5%",
    ],
    frames: [`one, size 10,000, 1 thread | 3 ms | ${MARKUP} 2 msb 1 ms`],
    peers: [
      "kinebench | one | 7",
      "other | one | 3 | Kinebench is 2.5× as fast",
      "winner | one | 9 | The peer wins: Kinebench is 0.8× as fast",
    ],
  };
  for (const [section, lines] of Object.entries(bars))
    assert.deepEqual(await barsIn(page, section), lines);
  assert.deepEqual((await linesIn(page, "size")).points, [
    [
      [1e4, 800],
      [1e5, 600],
    ],
  ]);
  assert.deepEqual((await linesIn(page, "threads")).points, [
    [
      [1, 1],
      [2, 2.3],
    ],
    [
      [1, 1],
      [2, 2],
    ],
  ]);
  const threads = await textOf(page, "#threads h3, #threads .note");
  assert.match(threads, /2\.3× on 2 threads, serial fraction −13%\nA fraction below 0/);
  assert.match(threads, /a\.b, modelled\nNot measured/);
  assert.equal(await textOf(page, "#peers h3"), "a.b on hall");
  const widths = await page.$$eval("#ladders .fill", (fills) =>
    fills.map((fill) => fill.getBoundingClientRect().width),
  );
  assert.ok(Math.abs(widths[2] / widths[1] - 2) < 0.02, "a bar is as long as its figure");
}

/** @param {Page} page */
async function checkTextStaysText(page) {
  for (const place of ["article h3", ".warning", ".wrong", ".steps li", "#frames .bars"])
    assert.ok((await textsOf(page, place))[0].includes(MARKUP), place);
  assert.match(await textOf(page, "article .warning"), /Stop the other programs/);
  assert.deepEqual(await textsOf(page, "img"), []);
}

/** @param {Page} page */
async function checkKeyboardAndPointer(page) {
  await page.focus("#threads .figures summary");
  await page.keyboard.press("Enter");
  assert.match(
    await textOf(page, "#threads .figures[open] tr"),
    /threads 2, one, strong2\.3×2\.07× to 2\.76×/,
  );
  await page.hover("#threads canvas");
  await page.waitForSelector("#threads .tooltip:not(:empty)");
  assert.deepEqual(await cutTexts(page, "#threads .card"), []);
}

/**
 * The median lies in the first bins, so a name centred on it would reach the y axis's ticks.
 * @param {Page} page
 */
async function checkMarkNames(page) {
  const gap = await page.$eval("#frames canvas", (canvas) => {
    const plot = Reflect.get(window, "Chart").getChart(canvas);
    let left = NaN;
    /** @type {(text: string, x: number) => void} */
    const record = (text, x) => void (left = text.startsWith("median") ? x : left);
    plot.ctx.fillText = record;
    plot.draw();
    return left - plot.chartArea.left;
  });
  assert.ok(gap >= 0, `the name starts ${-gap} pixels left of the plot`);
  assert.match(await textOf(page, "#frames .note"), /one: median 1 ms, p99 20 ms/);
}

/**
 * Only Chromium can be told to change to dark mode while a page is open.
 * @param {Page} page
 */
async function checkDarkMode(page) {
  const light = (await linesIn(page, "size")).colours[0];
  const before = await page.evaluate("Chart.defaults.color");
  await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
  await page.waitForFunction(`Chart.defaults.color !== "${before}"`);
  assert.notEqual((await linesIn(page, "size")).colours[0], light);
  await page.emulateMediaFeatures([]);
  await page.waitForFunction(`Chart.defaults.color === "${before}"`);
}

/** @param {Browser} browser */
export function everyKindOfPlotHasItsFigures(browser) {
  return withReport(browser, writeEveryKind(), async (page) => {
    await checkFigures(page);
    await checkTextStaysText(page);
    await checkKeyboardAndPointer(page);
    await checkMarkNames(page);
    if (!IS_FIREFOX) await checkDarkMode(page);
  });
}

/**
 * @param {string} host
 * @param {number} suite
 * @param {number} one its score on one thread
 * @param {number} bodies of its headline, or 0 if none fits
 */
function writeScores(host, suite, one, bodies) {
  /** @type {(threads: number) => object} */
  const score = (threads) => {
    const value = one * threads;
    return {
      threads,
      value,
      low: value - 10,
      high: value + 10,
      typical: value - 100,
      families: { a: { value: 900 } },
    };
  };
  const scored = { name: named(9), workload: "a.b", size: 9, threads: 1, items_per_second: 4 };
  const rates = { undisturbed_items_per_second: one / 100, reference_items_per_second: 10 };
  const more = suite > 1 ? { by_threads: [1, 4].map(score) } : {};
  return writeResults(
    `${host}.json`,
    { [named(9)]: one },
    {
      context: { host_name: host, suite_version: suite },
      cases: [{ name: named(9), checksum: String(suite) }],
      scored_cases: suite > 1 ? [{ ...scored, ...rates }] : [],
      scores: { reference: "Model R", confidence: 0.95, one_thread: score(1), ...more },
      headline: [
        { threads: 1, ...(bodies ? { bodies } : {}), trials: [{ bodies: 500 }, { bodies: 250 }] },
      ],
    },
  );
}

/** @param {Browser} browser */
export function scoresCompareOnlyWithinASuite(browser) {
  const files = [
    writeScores("x", 2, 1200, 4000),
    writeScores("y", 2, 1800, 5000),
    writeScores("old", 1, 600, 0),
  ];
  const check = async (/** @type {Page} */ page) => {
    const [x, y, old] = await textsOf(page, "article");
    assert.match(x, /Score on one thread1,20095% interval 1,190 to 1,210typically 1,100/);
    assert.match(
      x,
      /4,000at 60 frames a second.*one thread of the reference machine, Model R, which has 1,000/,
    );
    assert.match(y, /1,8001\.5× x.*5,0001\.25× x/);
    assert.match(old, /none fits.*the fewest tried was 250.*scores do not compare/);
    assert.doesNotMatch(old, /×/);
    const scores = await barsIn(page, "scores");
    assert.deepEqual(
      scores.filter((bar) => bar.startsWith("overall")),
      ["overall | x | 1,200 | 1×", "overall | y | 1,800 | 1.5×", "overall | old | 600"],
    );
    assert.ok(scores.includes("4 threads | y | 7,200 | 1.5× | 4× one thread, typically 7,100"));
    assert.match((await barsIn(page, "scores", true))[1], /^a\.b, size 9 \| y \| 1\.8× \| 1\.5×/);
    assert.equal((await barsIn(page, "throughput"))[2], "a.b | old | 600 | other work");
  };
  return withReport(browser, files, check, DESKTOP);
}

/** @param {Browser} browser */
export function theHardwareHasItsPlots(browser) {
  const name = named(4);
  /** @type {(axis: string, row: object, rate: number) => string} */
  const sweep = (axis, row, rate) =>
    writeResults(`${axis}.json`, { [name]: rate }, { sweep: { axis, rows: [{ name, ...row }] } });
  const power = { name, clock_hz: 3e9, watts: 50, joules_per_frame: 0.1 };
  const intervals = [9, 7].map((rate, i) => ({
    ...power,
    items_per_second: rate,
    elapsed_seconds: i + 1,
  }));
  const shares = { retiring_share: 0.5, back_end_share: 0.25, event_a_per_item: 3 };
  const files = [
    sweep("latency", { kind: "memory", working_set_bytes: 4096 }, 1e9),
    sweep("features", { feature: "FMA", uses_feature: true, speedup: 1.25 }, 8),
    writeResults(
      "counted.json",
      {},
      { benchmarks: [{ name, items_per_second: 1, cycles_per_item: 12, ...shares }] },
    ),
    writeResults("sustain.json", {}, { context: { sustain_seconds: 2 }, benchmarks: intervals }),
  ];
  return withReport(browser, files, async (page) => {
    assert.deepEqual(await sectionsOf(page), [
      "throughput",
      "latency",
      "features",
      "cycles",
      "sustain",
      "figures",
    ]);
    assert.deepEqual((await linesIn(page, "latency")).points, [[[4096, 1e-9]]]);
    assert.deepEqual(await barsIn(page, "features"), ["FMA, best | size 4, 1 thread | 1.25×"]);
    assert.deepEqual(await barsIn(page, "cycles"), [
      "a.b | counted | 12",
      "a.b | 75% | retiring 50%back end 25%",
      "a.b | 3",
    ]);
    assert.deepEqual((await linesIn(page, "sustain")).points, [
      [
        [1, 9],
        [2, 7],
      ],
    ]);
    assert.equal((await textsOf(page, "#sustain canvas")).length, 4);
  });
}

/** @param {Browser} browser */
export function anotherProgramsFileOpens(browser) {
  const benchmarks = [8, 64].map((n) => ({
    name: `BM_copy/${n}`,
    run_type: "iteration",
    items_per_second: 1e6 / n,
  }));
  return withReport(
    browser,
    [writeJson("foreign.json", { context: {}, benchmarks })],
    async (page) => {
      assert.deepEqual(await barsIn(page, "throughput"), [
        "BM_copy/8 | 125 k",
        "BM_copy/64 | 15.6 k",
      ]);
      assert.match(await textOf(page, "article"), /not Kinebench/);
    },
  );
}
