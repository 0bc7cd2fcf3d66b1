// A report never hides a case, and never draws one in another's place.
import assert from "node:assert/strict";
import { textOf, textsOf } from "../browser.mjs";
import { barsIn, linesIn, named, withReport, writeResults } from "./support.mjs";

/** @typedef {import("../browser.mjs").Browser} Browser */

/** @param {Browser} browser */
export function aWrongCaseIsNeverReplaced(browser) {
  const [plain, tree] = ["plain", "tree"].map((name) => `${named(9)}/variant:${name}`);
  const files = [
    writeResults("run.json", { [named(1000)]: 800, [named(10000)]: NaN, [named(100000)]: 400 }),
    writeResults(
      "ladder.json",
      { [plain]: 100, [tree]: NaN, [named(9)]: 800 },
      { sweep: { axis: "variant" } },
    ),
  ];
  return withReport(browser, files, async (page) => {
    assert.deepEqual(await barsIn(page, "throughput"), ["a.b | WRONG"]);
    assert.deepEqual(await barsIn(page, "throughput", true), [
      "a.b, size 1,000 | 800",
      "a.b, size 100,000 | 400",
    ]);
    assert.deepEqual((await linesIn(page, "size")).points, [[[1000, 800], null, [100000, 400]]]);
    assert.deepEqual(await barsIn(page, "ladders"), [
      "plain | 100",
      "tree | WRONG",
      "tuned | 800 | 8× plain",
    ]);
    for (const section of ["throughput", "size", "ladders"])
      assert.match(await textOf(page, `#${section} .wrong`), /it differs/);
  });
}

/** @param {Browser} browser */
export function otherSizesAndBaselinesAreShown(browser) {
  const isas = {
    [named(10, "scalar")]: 1,
    [named(10, "avx2")]: 4,
    [named(20, "avx2")]: 6,
    [named(20, "sse4")]: 2,
    [named(30, "avx2")]: 7,
  };
  const files = [
    writeResults("x.json", { [named(10000)]: 600 }),
    writeResults("x-isa.json", isas, { sweep: { axis: "isa" } }),
    writeResults("y.json", { [named(500)]: 300 }, { context: { host_name: "y" } }),
  ];
  return withReport(browser, files, async (page) => {
    assert.deepEqual(await barsIn(page, "throughput"), [
      "a.b, size 10,000 | x | 600",
      "a.b, size 500 | y | 300",
    ]);
    assert.deepEqual(await barsIn(page, "isa"), [
      "a.b, size 10 | x, avx2 | 4×",
      "a.b, size 20 | x, avx2 | 3× | over sse4, as there is no figure for scalar",
      "a.b, size 30 | x, avx2 | 1× | 7 items a second, with nothing to compare",
    ]);
  });
}

/** @param {Browser} browser */
export function manySeriesStayApart(browser) {
  const cases = Array.from({ length: 12 }, (_, i) => 1 + 3 * i).flatMap((threads) =>
    [128, 1024].map((size) => ({ name: named(size, "best", threads), size, threads })),
  );
  const rates = Object.fromEntries(cases.map(({ name, size, threads }) => [name, threads / size]));
  const more = {
    cases: cases.map(({ name }) => ({ name, working_set_bytes: 1e6 })),
    sweep: {
      axis: "size",
      rows: cases.map(({ name, size }) => ({ name, working_set_bytes: 64 * size })),
    },
  };
  return withReport(browser, [writeResults("size.json", rates, more)], async (page) => {
    const { points, colours, yScale } = await linesIn(page, "size");
    assert.deepEqual(points[0], [
      [8192, 1 / 128],
      [65536, 1 / 1024],
    ]);
    assert.equal(new Set(colours).size, 12);
    assert.equal(yScale, "logarithmic");
  });
}

/**
 * Seeded runs of random cases, some of them wrong, on three machines.
 * @param {Browser} browser
 */
export function everyCaseOfAnyRunIsPlotted(browser) {
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  /** @type {(...choices: (string | number)[]) => string | number} */
  const pick = (...choices) => choices[Math.floor(random() * choices.length)];
  const files = ["x", "y", "z"].flatMap((host) =>
    ["run", "isa", "size"].map((axis) => {
      const rates = Array.from({ length: axis === "run" ? 40 : 5 }, () => [
        `${pick("a.b", "c.d")}/size:${pick(10, 10000)}/isa:${pick("scalar", "avx2", "best")}` +
          `/threads:${pick(1, 2, "all")}${pick("", "", "/variant:v", "/core:2", "/capture:game")}`,
        random() < 0.15 ? NaN : 1e6 * random(),
      ]);
      const sweep = axis === "run" ? undefined : { axis };
      return writeResults(`${host}-${axis}.json`, Object.fromEntries(rates), {
        context: { host_name: host },
        sweep,
      });
    }),
  );
  return withReport(browser, files, async (page) => {
    assert.equal((await textsOf(page, "#figures summary")).length, files.length);
    assert.doesNotMatch(await textOf(page, "#figures"), /in no plot/);
  });
}
