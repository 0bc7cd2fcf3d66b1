// Records a scene, and works its replay as a person would.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { textOf, withPage } from "../browser.mjs";
import { inProject, kinebench, readJson, scratch, writeJson } from "../suite.mjs";

/** @typedef {import("../browser.mjs").Page} Page */

const SIZE_LIMIT = 15e6;
/** Small, since the processor draws it. */
const WINDOW = { width: 640, height: 360 };

/** @type {(name: string) => string} */
export const shipped = (name) => inProject(`datasets/scenes/${name}`);
/** @type {(name: string, contents: object) => string} */
export const writeScene = (name, contents) => writeJson(name, { version: 1, ...contents });

/**
 * @param {string} scene
 * @param {number} steps
 */
export function record(scene, steps) {
  const outputs = ["--replay", "replay.html", "--json", "state.json"];
  const stderr = kinebench(
    "simulate",
    scene,
    "--steps",
    String(steps),
    "--threads",
    "1",
    ...outputs,
  );
  const path = scratch("replay.html");
  assert.ok(statSync(path).size < SIZE_LIMIT);
  return { path, stderr, state: readJson("state.json") };
}

/**
 * Waits until a paused page has drawn every change. It looks between frames, since a new layout asks
 * for another picture at the end of a frame.
 * @param {Page} page
 */
export function drawn(page) {
  return page.evaluate(async () => {
    do await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    while (document.body.ariaBusy !== "false");
  });
}

/**
 * @param {import("../browser.mjs").Browser} browser
 * @param {string} path
 * @param {(page: Page) => Promise<void>} use
 */
export function withReplay(browser, path, use, viewport = WINDOW) {
  return withPage(browser, path, viewport, async (page) => {
    assert.doesNotMatch(await textOf(page, "#notices"), /WebGL/);
    await drawn(page);
    await use(page);
  });
}

/**
 * The canvas's pixels, once the page has drawn every change.
 * @param {Page} page
 */
export async function picture(page) {
  await drawn(page);
  return page.$eval("canvas", (canvas) => canvas.toDataURL());
}

/**
 * @param {Page} page
 * @param {number} seconds
 */
export async function scrub(page, seconds) {
  await page.$eval(
    "#scrubber",
    (scrubber, value) => {
      Object.assign(scrubber, { value }).dispatchEvent(new Event("input"));
    },
    seconds,
  );
  return picture(page);
}

/**
 * @param {Page} page
 * @param {import("puppeteer-core").KeyInput} key
 */
export async function press(page, key) {
  await page.keyboard.press(key);
  return picture(page);
}

/**
 * The page's own reader must end on the state file's positions, also after winding back.
 * @param {Page} page
 * @param {{bodies: {position: number[], centre_of_mass?: number[]}[]}} state
 */
export async function assertEndsAt(page, state) {
  const rows = /** @type {[number, number[]][]} */ (
    await page.evaluate(`{
    const film = new Film();
    film.momentAt(0);
    const { bodies } = film.momentAt(film.duration).now;
    Array.from({ length: bodies.count }, (_, row) => [bodies.index[row], pointAt(bodies, row).toArray()]);
  }`)
  );
  assert.ok(rows.length > 0);
  for (const [index, position] of rows) {
    const centre = state.bodies[index].centre_of_mass ?? state.bodies[index].position;
    position.forEach((value, axis) =>
      assert.ok(Math.abs(value - centre[axis]) < 5e-4, `${index}: ${position} for ${centre}`),
    );
  }
}

/**
 * Where the picture has a point, from -1 to 1 across and upward. Only drawing brings the camera's
 * matrices up to date.
 * @param {Page} page
 * @param {string} point an expression
 */
export async function placeOnScreen(page, point) {
  await drawn(page);
  return /** @type {Promise<number[]>} */ (
    page.evaluate(`${point}.clone().project(player.view.camera).toArray()`)
  );
}
