// What the first view takes in, and which walls the cutaway opens.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { scratch } from "../suite.mjs";
import {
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

/** @param {Browser} browser */
export async function whatFallsOffLeavesTheViewClose(browser) {
  const bodies = [
    { shape: "sphere", radius: 0.5, position: [0, 3, 0], velocity: [3, 0, 0] },
    { shape: "box", half_extents: [3, 0.2, 2], type: "static" },
  ];
  const heights = { [writeScene("falls.json", { bodies })]: 3, [shipped("shielded-core.json")]: 9 };
  for (const [scene, height] of Object.entries(heights))
    await withReplay(browser, record(scene, 400).path, async (page) => {
      const [, top] = await placeOnScreen(page, `new THREE.Vector3(0, ${height}, 0)`);
      const [, bottom] = await placeOnScreen(page, "new THREE.Vector3()");
      assert.ok(top < 1 && bottom > -1 && top - bottom > 0.6, `${scene}: from ${bottom} to ${top}`);
    });
}

/** A closed room in the shape of an L, with every other wall wound the wrong way. */
function writeBentRoom() {
  const plan = [
    [0, 0],
    [12, 0],
    [12, 4],
    [4, 4],
    [4, 12],
    [0, 12],
  ];
  const vertices = [0, 3].flatMap((y) => plan.map(([x, z]) => `v ${x} ${y} ${-z}`));
  const walls = plan.map((_, i) => [i, (i + 1) % 6, ((i + 1) % 6) + 6, i + 6]);
  const faces = [[0, 1, 2, 3, 4, 5], [6, 7, 8, 9, 10, 11], ...walls].map(
    (face, i) => `f ${(i % 2 ? face.reverse() : face).map((corner) => corner + 1).join(" ")}`,
  );
  writeFileSync(scratch("bent.obj"), [...vertices, ...faces, ""].join("\n"));
  return "bent.obj";
}

/**
 * Whether a pixel at each point is lit by more than a dark wall gives.
 * @param {Page} page
 * @param {number[][]} points
 */
async function litAt(page, points) {
  const places = [];
  for (const point of points) places.push(await placeOnScreen(page, `new THREE.Vector3(${point})`));
  return page.evaluate(
    async (source, all) => {
      const image = Object.assign(new Image(), { src: String(source) });
      await image.decode();
      const { width, height } = image;
      const pen = new OffscreenCanvas(width, height).getContext("2d");
      pen?.drawImage(image, 0, 0);
      return all.map(([x, y]) => {
        const pixels = pen?.getImageData(
          ((1 + x) * width) / 2 - 1,
          ((1 - y) * height) / 2 - 1,
          3,
          3,
        ).data;
        return pixels?.some((value, i) => i % 4 < 3 && value > 150);
      });
    },
    await picture(page),
    places,
  );
}

/** @param {Browser} browser */
export async function everyRoomOpensFromEverySide(browser) {
  /** @type {(origin: number[], direction: number[]) => object} */
  const beam = (origin, direction) => ({ origin, direction, reflections: 0 });
  const rooms = [-15, 15].map((x) => ({
    kind: "room",
    half_extents: [3, 2, 3],
    position: [x, 2, 0],
  }));
  const scenes = [
    {
      contents: { generators: rooms, beams: [-17, 13].map((x) => beam([x, 1, 0], [1, 0, 0])) },
      points: [
        [-15, 1, 0],
        [15, 1, 0],
      ],
    },
    {
      contents: {
        bodies: [{ shape: "mesh", file: writeBentRoom() }],
        beams: [beam([1, 0.5, -3.5], [1, 0, 0]), beam([3.5, 0.5, -1], [0, 0, -1])],
      },
      points: [
        [10, 0.5, -3.5],
        [3.5, 0.5, -6],
        [3.5, 0.5, -10],
      ],
    },
  ];
  for (const { contents, points } of scenes)
    await withReplay(browser, record(writeScene("rooms.json", contents), 1).path, async (page) => {
      for (let side = 0; side < 3; side++) {
        assert.deepEqual(
          await litAt(page, points),
          points.map(() => true),
          `side ${side}`,
        );
        await page.evaluate(`player.view.orbit(${side ? 0.7 : 2.6}, 0, 1)`);
      }
      await press(page, "c");
      assert.deepEqual(
        await litAt(page, points),
        points.map(() => false),
        "closed walls hide the beams",
      );
    });
}
