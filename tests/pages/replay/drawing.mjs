// What a replay draws, and that it is where the simulation put it.
import assert from "node:assert/strict";
import { textOf, textsOf } from "../browser.mjs";
import {
  assertEndsAt,
  picture,
  press,
  record,
  scrub,
  shipped,
  withReplay,
  writeScene,
} from "./support.mjs";

/** @typedef {import("../browser.mjs").Browser} Browser */
/** @typedef {import("../browser.mjs").Page} Page */

/** @param {Browser} browser */
export async function controlsWorkAndNamesStayText(browser) {
  const names = [
    "</script><script>alert(1)</script>",
    "<!--<script>",
    "<img src=x onerror=alert(1)> é",
  ];
  const title = "<title>&amp; <b>.json";
  const scene = writeScene(title, {
    bodies: [
      { name: names[0], shape: "sphere", radius: 0.5, position: [3, 5, 0] },
      {
        name: names[1],
        shape: "box",
        half_extents: [0.5, 0.5, 0.5],
        position: [0, 0, 1],
        type: "kinematic",
      },
    ],
    ropes: [{ name: names[2], body: 0, anchor: [0, 5, 0], length: 3, stiffness: 200 }],
    beams: [{ origin: [-3, 0, 1], direction: [1, 0, 0], reflections: 1 }],
  });
  const { path, stderr, state } = record(scene, 100);
  assert.equal(stderr, "");
  await withReplay(browser, path, async (page) => {
    await assertEndsAt(page, state);
    const start = await picture(page);
    assert.ok((await page.title()).endsWith(title));
    assert.deepEqual(await textsOf(page, ".label b"), names.slice(0, 2));
    assert.equal(await textOf(page, "#readings .name"), names[2]);
    assert.equal((await page.$$("script, img")).length, 3);

    assert.ok((await scrub(page, 0.7)) !== start, "scrubbing changes the picture");
    assert.ok((await press(page, "Home")) === start, "a time has one picture");
    await press(page, "ArrowRight");
    assert.equal(await textOf(page, "#step"), "step 1");
    const end = await press(page, "End");
    assert.equal(await textOf(page, "#time"), "2.00 / 2.00 s");

    await page.mouse.move(300, 100);
    await page.mouse.down();
    await page.mouse.move(380, 120);
    await page.mouse.up();
    assert.ok((await picture(page)) !== end, "dragging orbits");
    await page.keyboard.press("ArrowUp");
    assert.equal(await textOf(page, "#speed :checked"), "2×");
    await page.keyboard.press(" ");
    assert.equal(await textOf(page, "#play"), "Pause");
    await page.waitForFunction(
      () => !/^step (0|100)$/.test(document.getElementById("step")?.textContent ?? ""),
    );
  });
}

/** @param {Browser} browser */
export async function closedRoomsOpen(browser) {
  const ball = {
    shape: "sphere",
    radius: 0.5,
    type: "kinematic",
    position: [2, 1, 2],
    velocity: [0, 1, 0],
  };
  const rooms = [
    {
      bodies: [ball],
      generators: [{ kind: "room", position: [2, 2, 2], half_extents: [1.5, 1.6, 1.5] }],
    },
    { bodies: [ball, { shape: "mesh", file: shipped("corridor.obj") }] },
  ];
  for (const room of rooms) {
    await withReplay(browser, record(writeScene("room.json", room), 50).path, async (page) => {
      await page.evaluate("player.view.orbit(0, 0, 3)");
      assert.ok((await picture(page)) !== (await scrub(page, 1)), "the ball is seen to move");
      assert.ok((await press(page, "c")) === (await scrub(page, 0)), "closed walls hide it");
    });
  }
}

/**
 * The bounds of all that the page draws for each body of the first frame, as low and high corners.
 * @param {Page} page
 */
function drawnBounds(page) {
  return /** @type {Promise<number[][]>} */ (
    page.evaluate(`{
    const film = new Film();
    const { bodies } = film.now.seek(0);
    Array.from({ length: bodies.count }, (_, row) => {
      const scene = new THREE.Scene();
      const shapes = new Shapes(scene, film.fixed);
      const matrix = new THREE.Matrix4().compose(pointAt(bodies, row), rotationAt(bodies, row), UNIT);
      shapes.add(bodies, row, matrix, WHITE);
      shapes.upload();
      const box = new THREE.Box3();
      for (const mesh of scene.children) {
        for (let i = 0; i < mesh.count; i++) {
          mesh.getMatrixAt(i, matrix);
          const corners = matrix.applyToBufferAttribute(mesh.geometry.attributes.position.clone());
          box.union(new THREE.Box3().setFromBufferAttribute(corners));
        }
      }
      return [...box.min.toArray(), ...box.max.toArray()];
    });
  }`)
  );
}

/** @param {Browser} browser */
export async function shapesAreDrawnWhereTheyAre(browser) {
  // Neither its centre nor its principal axes are those of its points.
  const corners = [
    [1, 0, 0],
    [4, 0, 0],
    [1, 2, 0],
    [1, 0, 1],
  ];
  const hull = { shape: "hull", points: corners };
  const capsule = { shape: "capsule", radius: 0.5, half_height: 2 };
  const parts = [hull, { ...capsule, position: [-3, 0, 0] }];
  const rotation = [0, 0, 1, 1];
  const scene = writeScene("shapes.json", {
    bodies: [
      { ...capsule, rotation },
      { ...hull, position: [0, 10, 0] },
      { ...hull, position: [0, 20, 0], rotation },
      { shape: "compound", position: [0, 30, 0], rotation, parts },
    ],
  });
  const expected = [
    [-2.5, -0.5, -0.5, 2.5, 0.5, 0.5],
    [1, 10, 0, 4, 12, 1],
    [-2, 21, 0, 0, 24, 1],
    [-2.5, 26.5, -0.5, 2.5, 34, 1],
  ];
  const { path, state } = record(scene, 20);
  await withReplay(browser, path, async (page) => {
    await assertEndsAt(page, state);
    const drawn = await drawnBounds(page);
    expected.forEach((bounds, body) =>
      assert.ok(
        bounds.every((value, i) => Math.abs(value - drawn[body][i]) < 0.01),
        `${body}: ${drawn[body]}`,
      ),
    );
    assert.equal(await page.evaluate("new Film().fixed.models.count"), 2, "the hull is shared");
  });
}

/**
 * In each scene, one thing is all that can change the picture.
 * @param {Browser} browser
 */
export async function meshesSensorsJointsAndSweepsAreSeen(browser) {
  const ball = { shape: "sphere", radius: 0.5, type: "kinematic" };
  const still = { ...ball, type: "dynamic", gravity_scale: 0 };
  const sensor = { shape: "box", half_extents: [0.6, 0.6, 0.6], type: "static", sensor: true };
  const sweep = { kind: "sweep", shape: "capsule", radius: 0.1, half_height: 0.1 };
  const bowl = { shape: "mesh", file: shipped("bowl.obj"), type: "kinematic" };
  /** @type {(contents: object, seconds: number[]) => Promise<unknown[]>} */
  const pictures = async (contents, seconds) => {
    /** @type {unknown[]} */
    const taken = [];
    const { path } = record(writeScene("seen.json", contents), 10);
    await withReplay(browser, path, async (page) => {
      for (const time of seconds) taken.push(await scrub(page, time));
    });
    return taken;
  };
  /** @type {Record<string, object>} */
  const changing = {
    mesh: { bodies: [{ ...bowl, angular_velocity: [1, 0, 0] }] },
    "a ball in a sensor": { bodies: [{ ...ball, angular_velocity: [5, 0, 0] }, sensor] },
  };
  for (const [name, contents] of Object.entries(changing)) {
    const [early, late] = await pictures(contents, [0.1, 0.2]);
    assert.ok(early !== late, name);
  }
  // Both fit in the view of the two balls, so the camera stays where it is.
  const bodies = [still, { ...still, position: [3, 0, 0] }];
  const [plain] = await pictures({ bodies }, [0]);
  const additions = {
    joints: [{ kind: "distance", body: 0, anchor: [2, 0, 0] }],
    queries: [{ ...sweep, position: [1.5, 0, 0], direction: [1, 0, 0] }],
  };
  for (const [key, list] of Object.entries(additions))
    assert.ok((await pictures({ bodies, [key]: list }, [0]))[0] !== plain, key);
}

/** @param {Browser} browser */
export async function longAndLargeRecordingsAreThinned(browser) {
  // Boxes in layers that never meet, so that all of them fly and spin to the end.
  const bodies = Array.from({ length: 1000 }, (_, i) => ({
    shape: "box",
    half_extents: [0.2, 0.2, 0.2],
    position: [0, i, 0],
    velocity: [20 + (i % 50), 0, -20 - (i % 7)],
    angular_velocity: [3, 5 + (i % 9), 7],
  }));
  const busy = writeScene("busy.json", { bodies });
  assert.equal(record(busy, 500).stderr, "");

  const long = record(busy, 1001);
  assert.match(long.stderr, /^kinebench: .* thinned to 1 step in 2,.*\n$/);
  await withReplay(browser, long.path, async (page) => {
    assert.match(await textOf(page, "#notices"), /thinned to 1 step in 2,/);
    await assertEndsAt(page, long.state);
  });

  const large = writeScene("large.json", { generators: [{ kind: "field", count: 26000 }] });
  assert.match(record(large, 0).stderr, /1 in 2 of the scene's bodies/);

  const hulls = Array.from({ length: 2005 }, (_, i) => ({
    shape: "hull",
    points: [
      [0, 0, 0],
      [1, 0, 0],
      [0, 1, 0],
      [0, 0, 1 + i / 1000],
    ],
  }));
  const varied = writeScene("varied.json", { bodies: hulls });
  assert.match(record(varied, 0).stderr, /draws 5 hulls and compounds as boxes/);
}

/** @param {Browser} browser */
export async function anEmptySceneOpens(browser) {
  await withReplay(browser, record(writeScene("empty.json", {}), 0).path, async (page) => {
    await press(page, " ");
    assert.equal(await textOf(page, "#time"), "0.00 / 0.00 s");
  });
}
