// Reports of files that the programs wrote. The figures to expect are read from those files.
import assert from "node:assert/strict";
import { textOf, textsOf, withPage } from "../browser.mjs";
import { goWrong, inProject, kinebench, readJson, scored, scratch, writeJson } from "../suite.mjs";
import { barsIn, DESKTOP, linesIn, sectionsOf, withReport } from "./support.mjs";

/** @typedef {import("../browser.mjs").Browser} Browser */

const BRIEFLY = ["--repeat", "2", "--benchmark_min_time=1x"];
const FRAMES = ["--filter", "world.frame", "--size", "100,200", "--threads", "1", ...BRIEFLY];

/** @type {(value: number) => string} */
const rounded = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });

/** @param {Browser} browser */
export async function aRunWritesItsOwnReport(browser) {
  kinebench("run", ...FRAMES, "--isa", "scalar,best", "--html", "own.html");
  await withPage(browser, scratch("own.html"), DESKTOP, async (page) => {
    assert.deepEqual(await sectionsOf(page), [
      "throughput",
      "size",
      "isa",
      "cycles",
      "frames",
      "figures",
    ]);
    assert.match(await textOf(page, "#size table"), /working set/);
    assert.match(await textOf(page, "#frames .bars"), /broadphase [\d.]+ ms/);
    assert.deepEqual(await textsOf(page, "#figures summary"), ["4 cases"]);
  });
}

/** @param {Browser} browser */
export async function aSweepStaysWithItsOwnRun(browser) {
  kinebench("run", ...FRAMES, "--json", "before.json");
  kinebench("run", ...FRAMES, "--quick", "--json", "after.json");
  const sweep = [
    "sweep",
    "size",
    "--quick",
    "--filter",
    "springs.rope",
    "--size",
    "100,200",
    "--repeat",
    "1",
  ];
  kinebench(...sweep, "--json", "after-size.json");
  const [before, after] = ["before.json", "after.json"].map(readJson);
  const ratio = rounded(after.cases[1].items_per_second / before.cases[1].items_per_second);
  const files = ["before.json", "after.json", "after-size.json"];
  await withReport(browser, files, async (page) => {
    const [first, second] = await textsOf(page, "article");
    assert.ok(first.startsWith("before: ") && first.includes(`Host${before.context.host_name}`));
    assert.doesNotMatch(first, /quick|after-size/);
    assert.match(second, /^after: .*quick run.*after-size\.json/);
    assert.match(await textOf(page, "#throughput h3"), /quick run: after/);
    assert.deepEqual(await textsOf(page, "#size .card:first-child .legend span:not(.swatch)"), [
      "after, 1 thread",
    ]);
    const bars = await barsIn(page, "throughput");
    assert.match(bars[0], /^world\.frame \| before \| .* \| 1×$/);
    assert.ok(bars[1].endsWith(` | ${ratio}×`), `${bars[1]} for ${ratio}`);
  });
  // A sweep whose name tells nothing stands alone, and the order of the files changes no name.
  const others = [writeJson("size.json", readJson("after-size.json")), ...files.reverse()];
  await withReport(browser, others, async (page) => {
    const names = (await textsOf(page, "article h3")).map((title) => title.split(":")[0]);
    assert.deepEqual(names, ["size", "after", "before"]);
  });
}

/** @param {Browser} browser */
export async function twoScenesAreNotCompared(browser) {
  for (const name of ["ball", "bead"]) {
    writeJson(`${name}.scene`, { version: 1, bodies: [{ shape: "sphere", radius: 1 }] });
    kinebench(
      "run",
      "--scene",
      `${name}.scene`,
      "--threads",
      "1",
      ...BRIEFLY,
      "--json",
      `${name}.json`,
    );
  }
  const [{ load_seconds: load, build_seconds: build }] = readJson("ball.json").cases;
  await withReport(browser, ["ball.json", "bead.json"], async (page) => {
    const rows = await textsOf(page, "#throughput .name");
    assert.deepEqual(rows, ["scene.frame on ball.scene", "scene.frame on bead.scene"]);
    const stack = `load ${rounded(1000 * load)} msbuild ${rounded(1000 * build)} ms`;
    assert.ok(
      (await barsIn(page, "frames")).some((bar) => bar.endsWith(stack)),
      stack,
    );
  });
}

/** @param {Browser} browser */
export async function wrongResultsKeepTheirPlaces(browser) {
  const cases = ["--filter", "trial.(right|threads|fault)", "--size", "1000", "--threads", "1,2"];
  goWrong("run", ...cases, ...BRIEFLY, "--json", "wrong.json");
  goWrong(
    "sweep",
    "threads",
    "--filter",
    "trial.threads",
    ...cases.slice(2),
    "--quick",
    "--json",
    "wrong-threads.json",
  );
  await withReport(browser, ["wrong.json", "wrong-threads.json"], async (page) => {
    const wrong = (await barsIn(page, "throughput")).filter((bar) => bar.includes("WRONG"));
    assert.deepEqual(
      wrong,
      ["fault", "threads", "fault"].map((name) => `trial.${name} | WRONG`),
    );
    assert.match(await textOf(page, "#throughput .wrong"), /trial\.fault.*a beam left the room/);
    assert.match(await textOf(page, "article summary.wrong"), /^\d wrong results$/);
    assert.deepEqual((await linesIn(page, "threads")).points[0], [[1, 1], null]);
    assert.ok((await barsIn(page, "threads")).includes("trial.threads | 2 threads | WRONG"));
    assert.doesNotMatch(await textOf(page, "#figures"), /in no plot/);
  });
}

/** @param {Browser} browser */
export function scoresOfBothProgramsStandBesideAReleasedFile(browser) {
  scored("--score", "--repeat", "3", "--benchmark_min_time=1x", "--json", "full.json");
  scored("mini", "mini.json");
  const [full, mini] = ["full.json", "mini.json"].map(
    (name) => readJson(name).scores.one_thread.value,
  );
  const files = ["full.json", "mini.json", inProject("tests/promises/frozen/result.json")];
  return withReport(browser, files, async (page) => {
    const cards = await textsOf(page, "article");
    assert.ok(cards[0].includes(`Score on one thread${Math.round(full).toLocaleString("en-US")}`));
    assert.ok(cards[1].includes(`${rounded(mini / full)}× full`));
    assert.match(cards[2], /This is suite 1, and full is suite 2/);
    assert.match(
      (await barsIn(page, "scores", true))[0],
      /^plain\.a, .* things a second, typically/,
    );
    assert.doesNotMatch(await textOf(page, "#figures"), /in no plot|no figure/);
  });
}

/** @param {Browser} browser */
export function aLadderOnACaptureHasItsRatios(browser) {
  const scene = writeJson("field.json", {
    version: 1,
    generators: [{ kind: "field", count: 200 }],
  });
  const input = ["--scene", scene, "--steps", "2", "--filter", "overlap.pairs"];
  kinebench("sweep", "variant", ...input, "--quick", "--repeat", "1", "--json", "ladder.json");
  const { rows } = readJson("ladder.json").sweep;
  return withReport(browser, ["ladder.json"], async (page) => {
    assert.match(await textOf(page, "#ladders h3"), /^overlap\.pairs on field\S* quick run$/);
    const bars = await barsIn(page, "ladders");
    assert.equal(bars.length, rows.length);
    const gains = `${rounded(rows[2].step_gain)}× ${rows[1].variant}, ${rounded(rows[2].speedup)}× ${rows[0].variant}`;
    assert.ok(bars[2].endsWith(gains), `${bars[2]} for ${gains}`);
  });
}
