// Where the action is: what the first view must show, and what walls must not hide.
"use strict";

const SURVEYED_ROWS = 2000; // of a table, in a frame
const SUBJECTS_IN_A_FRAME = 500;
const FARTHEST_REACH = 60; // metres from the start, unless the start is larger
const STRAY_REACH = 5; // the same for debris, and for a body that falls out of the scene
const TRAVEL_SECONDS = 1;
const INSET = 0.8; // of a body's size, which keeps a point clear of what the body rests on
const MOST_ALONG_A_BEAM = 30; // subjects between two hits

/**
 * Calls `visit` for an even sample of a table's rows.
 * @param {{count: number}} table
 * @param {(row: number) => void} visit
 */
function sampleRows({ count }, visit) {
  for (let row = 0; row < count; row += Math.ceil(count / SURVEYED_ROWS)) visit(row);
}

/**
 * Shares from 0 to 1 that spread evenly, and fall in with no pattern.
 * @param {number} index
 */
function goldenShare(index) {
  return (index * 0.618034) % 1;
}

/**
 * At most `limit` of the items, from all parts of the list.
 * @template Item
 * @param {Item[]} items
 * @param {number} limit
 */
function spreadSample(items, limit) {
  if (items.length <= limit) return items;
  return Array.from({ length: limit }, (_, i) => items[Math.floor(goldenShare(i) * items.length)]);
}

/**
 * Two opposite corners of a body, or of a share of it.
 * @param {FormTable} forms
 * @param {number} row
 */
function cornersOf(forms, row, share = 1) {
  const size = sizeAt(forms, row).multiplyScalar(share);
  if (forms.shape[row] !== SHAPE.sphere) size.applyQuaternion(rotationAt(forms, row));
  return [pointAt(forms, row).add(size), pointAt(forms, row).sub(size)];
}

/**
 * Calls `visit` with the points of a sample of the paths, up to each one's last hit.
 * @param {Frame} frame
 * @param {(points: THREE.Vector3[]) => void} visit
 */
function samplePaths({ paths, path_points }, visit) {
  const step = Math.ceil(path_points.count / SURVEYED_ROWS);
  for (let row = 0, first = 0; row < paths.count; first += paths.points[row++]) {
    const length = Math.min(paths.points[row], paths.hits[row] + 1);
    if (row % step === 0) visit(Array.from({ length }, (_, i) => pointAt(path_points, first + i)));
  }
}

/**
 * Rough bounds of the bodies that `counts` accepts, with their meshes.
 * @param {BodyTable} bodies
 * @param {Fixed} fixed
 * @param {(row: number) => boolean} counts
 */
function boundsOf(bodies, { meshes, corners }, counts) {
  const box = new THREE.Box3();
  for (let row = 0; row < bodies.count; row++)
    if (bodies.shape[row] !== SHAPE.none && bodies.shape[row] !== SHAPE.mesh && counts(row))
      for (const corner of cornersOf(bodies, row)) box.expandByPoint(corner);
  for (let mesh = 0; mesh < meshes.count; mesh++) {
    const row = rowOfBody(bodies, meshes.body[mesh]);
    if (row < 0 || !counts(row)) continue;
    const [position, rotation] = [pointAt(bodies, row), rotationAt(bodies, row)];
    for (let i = 0; i < meshes.corners[mesh]; i++)
      box.expandByPoint(
        pointAt(corners, meshes.first[mesh] + i)
          .applyQuaternion(rotation)
          .add(position),
      );
  }
  return box;
}

/**
 * The value that this share of the values is under.
 * @param {number[]} values
 * @param {number} share
 */
function quantile(values, share) {
  return Float64Array.from(values).sort()[Math.round(share * (values.length - 1))];
}

class Framing {
  /** @param {Film} film */
  constructor(film) {
    const first = film.next.seek(0);
    this.isGame = first.game.count > 0;
    /** Of everything at the start, scenery included. */
    this.whole = boundsOf(first.bodies, film.fixed, () => true);
    /** @type {Set<number>} the rows of the bodies that count only while they are `near` */
    this.strays = new Set();
    this.near = new THREE.Box3();
    /** @type {THREE.Vector3[]} the outlines of the action */
    this.outlines = [];
    /** @type {THREE.Vector3[]} points within it, none of them on a wall */
    this.subjects = [];
    this.add(first);
    this.start = new THREE.Box3().setFromPoints(this.outlines);
    this.whole.union(this.start);
    if (this.whole.isEmpty()) this.whole.expandByPoint(new THREE.Vector3());
    this.near = this.around(STRAY_REACH);
    this.near.min.y = this.whole.min.y - 1;
    this.findStrays(film);
  }

  /**
   * The start, and that many metres around it.
   * @param {number} reach
   */
  around(reach) {
    const start = this.start.isEmpty() ? this.whole : this.start;
    return start
      .clone()
      .expandByScalar(Math.max(reach, start.getSize(new THREE.Vector3()).length() / 2));
  }

  /**
   * Those are the blocks, which blasts throw far, and what ends up falling below the whole scene.
   * @param {Film} film
   */
  findStrays(film) {
    const last = film.times.length - 1;
    const before = film.now.seek(Math.max(0, last - 1)).bodies;
    const { bodies } = film.next.seek(last);
    for (let row = 0; row < bodies.count; row++) {
      const isFalling = bodies.y[row] < this.near.min.y && bodies.y[row] < before.y[row];
      const isBlock = bodies.role[row] !== ROLE.none && bodies.role[row] !== ROLE.player;
      // One that fell for long enough has been removed.
      if (isBlock || isFalling || bodies.shape[row] === SHAPE.none) this.strays.add(row);
    }
  }

  /** @param {Frame} frame */
  add(frame) {
    const { bodies, rope_points, joints, sweeps, jumpers } = frame;
    const { outlines } = this;
    /** @type {THREE.Vector3[]} */
    const subjects = [];
    /** @type {(row: number) => boolean} */
    const isAway = (row) => this.strays.has(row) && !this.near.containsPoint(pointAt(bodies, row));
    sampleRows(bodies, (row) => {
      if (bodies.shape[row] === SHAPE.none || isScenery(bodies, row) || isAway(row)) return;
      // A game's level fills the view, whatever flies out of it.
      if (!this.isGame || bodies.type[row] !== TYPE.dynamic)
        outlines.push(...cornersOf(bodies, row));
      if (!isSlab(bodies, row) && bodies.shape[row] !== SHAPE.mesh)
        subjects.push(pointAt(bodies, row), ...cornersOf(bodies, row, INSET / Math.sqrt(3)));
    });
    sampleRows(rope_points, (row) => outlines.push(pointAt(rope_points, row)));
    sampleRows(joints, (row) => {
      if (!isAway(rowOfBody(bodies, joints.body[row] - 1)))
        outlines.push(pointAt(joints, row).add(spanAt(joints, row)));
    });
    sampleRows(sweeps, (row) => {
      outlines.push(...cornersOf(sweeps, row));
      subjects.push(pointAt(sweeps, row));
      if (sweeps.hit[row] > 0) outlines.push(pointAt(sweeps, row).add(spanAt(sweeps, row)));
    });
    sampleRows(jumpers, (row) => {
      outlines.push(jumperPlace(row, jumpers.count, jumpers.ground[row]));
      outlines.push(jumperPlace(row, jumpers.count, jumpers.altitude[row] + 4 * JUMPER_RADIUS));
    });
    const along = Math.min(
      MOST_ALONG_A_BEAM,
      Math.ceil(SUBJECTS_IN_A_FRAME / frame.path_points.count),
    );
    samplePaths(frame, (points) => {
      outlines.push(...points);
      for (let i = 0; i < along * (points.length - 1); i++) {
        const [from, to] = [0, 1].map((end) => points[Math.floor(i / along) + end]);
        subjects.push(from.clone().lerp(to, 0.05 + 0.9 * goldenShare(subjects.length)));
      }
    });
    this.subjects.push(...spreadSample(subjects, SUBJECTS_IN_A_FRAME));
  }

  /** All of the start and nearly all of the rest, but not what flies far away. */
  bounds() {
    if (this.outlines.length === 0) return this.whole.clone();
    const box = new THREE.Box3();
    for (const axis of /** @type {const} */ (["x", "y", "z"])) {
      const values = this.outlines.map((point) => point[axis]);
      box.min[axis] = quantile(values, 0.01);
      box.max[axis] = quantile(values, 0.99);
    }
    return box.intersect(this.around(FARTHEST_REACH)).union(this.start);
  }
}

/**
 * A core can explode far from where it stood. So the view travels to a blast that it would miss, and
 * comes back after it. It widens for several at once.
 * @param {THREE.Box3} box of the action
 * @param {BlastTable} blasts
 * @param {number} time
 */
function boxWithBlasts(box, blasts, time) {
  const end = countUpTo(blasts.time, blasts.count, time + TRAVEL_SECONDS);
  const first = countUpTo(blasts.time, blasts.count, time - RING_SECONDS - 2 * TRAVEL_SECONDS);
  const nearby = Array.from({ length: end - first }, (_, i) => {
    const age = time - blasts.time[first + i];
    const wait = Math.max(-age, age - RING_SECONDS - TRAVEL_SECONDS);
    const weight = 1 - THREE.Math.smoothstep(wait, 0, TRAVEL_SECONDS);
    return { centre: pointAt(blasts, first + i), weight };
  });
  const total = nearby.reduce((sum, { weight }) => sum + weight, 0);
  const middle = box.getCenter(new THREE.Vector3());
  const moved = box.clone();
  for (const { centre, weight } of nearby)
    if (!box.containsPoint(centre))
      moved.translate(
        centre
          .clone()
          .sub(middle)
          .multiplyScalar(weight / Math.max(1, total)),
      );
  const widened = moved.clone();
  for (const { centre, weight } of nearby)
    widened.expandByPoint(moved.clampPoint(centre, new THREE.Vector3()).lerp(centre, weight));
  return widened;
}
