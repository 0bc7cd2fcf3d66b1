// The keys, the lists, the address, and what the page says in words.
import assert from "node:assert/strict";
import { cutTexts, textOf, textsOf } from "../browser.mjs";
import {
  drawn,
  picture,
  placeOnScreen,
  press,
  record,
  shipped,
  withReplay,
  writeScene,
} from "./support.mjs";

/** @typedef {import("../browser.mjs").Browser} Browser */
/** @typedef {import("../browser.mjs").Page} Page */

/**
 * Chooses as a click does, without the list's own window, which a headless browser cannot work.
 * @param {Page} page
 * @param {string} list
 * @param {string} text
 */
async function choose(page, list, text) {
  const place = (await textsOf(page, `${list} option`)).indexOf(text);
  await page.focus(list);
  await page.$eval(
    list,
    (select, selectedIndex) => {
      select.dispatchEvent(new Event("pointerdown", { bubbles: true }));
      Object.assign(select, { selectedIndex }).dispatchEvent(new Event("change"));
    },
    place,
  );
  await drawn(page);
}

/** @param {Page} page */
async function checkFollowing(page) {
  /** @type {() => Promise<number>} */
  const across = async () => (await placeOnScreen(page, "player.view.followedAt"))[0];
  await choose(page, "#follow", "blue");
  assert.ok(Math.abs(await across()) < 1e-3, "the body is in the middle");
  await page.keyboard.press("L");
  const panned = await across();
  assert.ok(panned < -0.02, "a capital pans, also while following");
  await page.keyboard.press("End");
  assert.ok(Math.abs((await across()) - panned) < 1e-3, "the pan lasts");
  await choose(page, "#follow", "blue");
  await page.keyboard.press("r");
  assert.equal(await textOf(page, "#follow :checked"), "nothing");
}

/** @param {Page} page */
async function checkLists(page) {
  await choose(page, "#speed", "0.5×");
  await page.keyboard.press("Home");
  await page.keyboard.press("ArrowRight");
  await drawn(page);
  assert.equal(await textOf(page, "#step, #speed :checked"), "step 1\n0.5×");
  await page.focus("#scrubber");
  await page.keyboard.press("Tab");
  await page.keyboard.press("ArrowDown");
  assert.equal(await textOf(page, "#speed :checked"), "1×", "after Tab, a list has its arrows");
}

/** @param {Page} page */
async function checkAddress(page) {
  assert.equal(await textOf(page, "#step"), "step 15");
  await page.evaluate(() => void (location.hash = "t=0.7"));
  await page.waitForFunction(() => document.getElementById("step")?.textContent === "step 35");
  const missed = await page.evaluate(
    "player.film.times.filter((_, step) => player.film.frameAt(Number((step / 50).toFixed(2))) !== step)",
  );
  assert.deepEqual(missed, []);
}

/** @param {Page} page */
async function checkLostContext(page) {
  const before = await picture(page);
  await page.evaluate(
    "window.losing = player.view.renderer.getContext().getExtension('WEBGL_lose_context'), losing.loseContext()",
  );
  await page.waitForSelector("#lost:not([hidden])");
  await page.evaluate("losing.restoreContext()");
  await page.waitForSelector("#lost[hidden]");
  assert.ok((await picture(page)) === before, "the picture is as it was");
}

/** @param {Browser} browser */
export function theDuelCanBeWorked(browser) {
  return withReplay(
    browser,
    `${record(shipped("laser-duel.json"), 100).path}#t=0.3`,
    async (page) => {
      await checkAddress(page);
      await checkLostContext(page);
      await checkFollowing(page);
      await checkLists(page);
    },
  );
}

/** @param {Browser} browser */
export function everyNameAndTensionIsShown(browser) {
  const balls = Array.from({ length: 13 }, (_, i) => ({
    name: `bounce 0.${i}`,
    shape: "sphere",
    radius: 0.4,
    position: [i, 7, 0],
    mass: 50,
  }));
  const scene = writeScene("names.json", {
    bodies: [
      ...balls,
      { shape: "box", half_extents: [20, 0.5, 20], position: [0, -0.5, 0], type: "static" },
    ],
    generators: [
      {
        kind: "wall",
        name: "brick",
        position: [0, 0, -3],
        columns: 2,
        rows: 2,
        half_extents: [0.2, 0.2, 0.2],
      },
    ],
    ropes: [
      { body: 0, anchor: [0, 8.1, 0], length: 3, stiffness: 500, max_length: 4, at_max: "break" },
    ],
  });
  return withReplay(browser, `${record(scene, 500).path}#t=9`, async (page) => {
    assert.deepEqual(
      await textsOf(page, ".label"),
      balls.map(({ name }) => name),
    );
    // It snaps when it is stretched by 1 m, at 500 N.
    const scale = parseFloat(await textOf(page, "#full-tension"));
    assert.ok(scale > 400 && scale <= 510, `${scale} N`);
  });
}

/** @param {Browser} browser */
export function theGameFitsAPhoneAndShowsEveryBlast(browser) {
  const check = async (/** @type {Page} */ page) => {
    assert.equal(await textOf(page, "#total"), "0");
    const missed = await page.evaluate(`{
      const { blasts } = player.film.fixed;
      Array.from({ length: blasts.count }, (_, row) => {
        player.view.frameAction(blasts.time[row]);
        player.view.camera.updateMatrixWorld();
        const { x, y } = pointAt(blasts, row).project(player.view.camera);
        return Math.max(Math.abs(x), Math.abs(y)) > 1;
      });
    }`);
    assert.deepEqual([...new Set(/** @type {boolean[]} */ (missed))], [false]);
    assert.ok((await picture(page)) !== (await press(page, "End")));
    assert.match(await textOf(page, "#total, #quota"), /^of 1,300,000\n[1-9]/);
    for (const items of ["#comments li", "#donations li"])
      assert.ok((await textsOf(page, items)).length > 0, items);
    await page.$eval("details", (keys) => (keys.open = true));
    assert.deepEqual(await cutTexts(page, "#stream .card > :not(#lane), #goals, footer"), []);
  };
  return withReplay(browser, record(shipped("demolition.json"), 600).path, check, {
    width: 390,
    height: 700,
  });
}
