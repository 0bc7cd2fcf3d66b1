// Looks through the recording once, for what must not change while it plays: where the action is,
// the scale of tension, and which bodies get a label and a trail.
"use strict";

const SURVEYED_FRAMES = 80;
const SURVEYED_ROWS = 2000; // of a table, in a frame
const MAX_LABELS = 12;
const MAX_TRAILS = 8;
const JUMPER_RADIUS = 0.35;

/**
 * Whether a body is part of the setting, and not of the action.
 * @param {BodyTable} bodies
 * @param {number} row
 */
function isScenery(bodies, row) {
  return bodies.type[row] === TYPE.static && bodies.role[row] === ROLE.none;
}

/**
 * A jumper has only an altitude, so jumpers stand side by side, and many in rows.
 * @param {number} row
 * @param {number} count
 * @param {number} altitude
 */
function jumperPlace(row, count, altitude) {
  const across = Math.max(Math.min(count, 12), Math.ceil(Math.sqrt(count)));
  const x = (row % across) - (across - 1) / 2;
  return new THREE.Vector3(1.6 * x, altitude, -1.6 * Math.floor(row / across));
}

/**
 * Points that the camera should see in one frame.
 * @param {Frame} frame
 */
function actionPoints({ bodies, rope_points, paths, path_points, joints, sweeps, jumpers, game }) {
  /** @type {THREE.Vector3[]} */
  const points = [];
  /** @type {(count: number, visit: (row: number) => void) => void} */
  const sample = (count, visit) => {
    for (let row = 0; row < count; row += Math.ceil(count / SURVEYED_ROWS)) visit(row);
  };
  sample(bodies.count, (row) => {
    if (bodies.shape[row] === SHAPE.none || isScenery(bodies, row)) return;
    if (game.count > 0 && bodies.type[row] === TYPE.dynamic) return;
    const size = sizeAt(bodies, row);
    if (bodies.shape[row] !== SHAPE.sphere) size.applyQuaternion(rotationAt(bodies, row));
    points.push(pointAt(bodies, row).add(size), pointAt(bodies, row).sub(size));
  });
  sample(rope_points.count, (row) => points.push(pointAt(rope_points, row)));
  sample(joints.count, (row) => points.push(pointAt(joints, row).add(spanAt(joints, row))));
  sample(sweeps.count, (row) => {
    points.push(pointAt(sweeps, row).add(sizeAt(sweeps, row)));
    points.push(pointAt(sweeps, row).sub(sizeAt(sweeps, row)));
    if (sweeps.hit[row] > 0) points.push(pointAt(sweeps, row).add(spanAt(sweeps, row)));
  });
  sample(jumpers.count, (row) => {
    points.push(jumperPlace(row, jumpers.count, jumpers.ground[row]));
    points.push(jumperPlace(row, jumpers.count, jumpers.altitude[row] + 4 * JUMPER_RADIUS));
  });
  // A path's last stretch, into empty space, is left out.
  const step = Math.ceil(path_points.count / SURVEYED_ROWS);
  for (let row = 0, first = 0; row < paths.count; first += paths.points[row++]) {
    const count = row % step ? 0 : Math.min(paths.points[row], paths.hits[row] + 1);
    for (let i = 0; i < count; i++) points.push(pointAt(path_points, first + i));
  }
  return points;
}

/**
 * The value that this share of the values is under.
 * @param {number[]} values
 * @param {number} share
 */
function quantile(values, share) {
  return Float64Array.from(values).sort()[Math.round(share * (values.length - 1))];
}

/**
 * Rough bounds of every body and mesh.
 * @param {BodyTable} bodies
 * @param {Fixed} fixed
 */
function sceneryBounds(bodies, { corners }) {
  const box = new THREE.Box3();
  for (let row = 0; row < bodies.count; row++) {
    const size = sizeAt(bodies, row);
    box.expandByPoint(pointAt(bodies, row).add(size)).expandByPoint(pointAt(bodies, row).sub(size));
  }
  for (let row = 0; row < corners.count; row++) box.expandByPoint(pointAt(corners, row));
  return box.isEmpty() ? box.expandByPoint(new THREE.Vector3()) : box;
}

/**
 * All of the start and nearly all of the rest, but not what flies or falls far away.
 * @param {THREE.Vector3[]} start
 * @param {THREE.Vector3[]} all
 */
function actionBounds(start, all) {
  const box = new THREE.Box3();
  for (const axis of /** @type {const} */ (["x", "y", "z"])) {
    const values = all.map((point) => point[axis]);
    box.min[axis] = quantile(values, 0.01);
    box.max[axis] = quantile(values, 0.99);
  }
  if (start.length === 0) return box;
  const first = new THREE.Box3().setFromPoints(start);
  const reach = Math.max(60, first.getSize(new THREE.Vector3()).length() / 2);
  return box.intersect(first.clone().expandByScalar(reach)).union(first);
}

/**
 * The rows of the first frame's bodies that are worth following.
 * @param {BodyTable} bodies
 */
function actorRows(bodies) {
  return Array.from({ length: bodies.count }, (_, row) => row).filter(
    (row) => bodies.shape[row] !== SHAPE.none && !isScenery(bodies, row),
  );
}

/**
 * Numbers the groups of moving bodies that joints hold together, such as ragdolls.
 * @param {Frame} frame
 * @returns {Map<number, number>} from a body's index to its group
 */
function jointedGroups({ joints, bodies }) {
  /** @type {Map<number, number[]>} */
  const neighbours = new Map();
  /** @type {(index: number) => boolean} */
  const moves = (index) => bodies.type[rowOfBody(bodies, index)] === TYPE.dynamic;
  for (let row = 0; row < joints.count; row++) {
    const ends = [joints.body[row] - 1, joints.other[row] - 1];
    if (!ends.every(moves)) continue;
    for (const end of ends) neighbours.set(end, [...(neighbours.get(end) ?? []), ...ends]);
  }
  const groups = new Map();
  let count = 0;
  for (const first of neighbours.keys()) {
    if (groups.has(first)) continue;
    const members = new Set([first]);
    for (const member of members) {
      groups.set(member, count);
      for (const neighbour of neighbours.get(member) ?? []) members.add(neighbour);
    }
    count++;
  }
  return groups;
}

/** @param {Film} film */
function surveyFilm(film) {
  const first = film.next.seek(0);
  const start = actionPoints(first);
  const actors = actorRows(first.bodies);
  const named = actors.filter((row) => first.bodies.name[row] > 0);
  // A generator numbers its items' names, and they would hide the scene.
  const labelled = named.filter((row) => !/\.\d+$/.test(recording.texts[first.bodies.name[row]]));
  const movers = actors.filter(
    (row) => first.bodies.type[row] === TYPE.dynamic && first.bodies.role[row] !== ROLE.block,
  );
  const stars =
    movers.length <= MAX_TRAILS ? movers : movers.filter((row) => labelled.includes(row));
  const trails = (stars.length <= MAX_TRAILS ? stars : []).map((row) => ({
    row,
    points: /** @type {THREE.Vector3[]} */ ([]),
  }));
  /** @type {THREE.Vector3[]} */
  const all = [];
  /** @type {number[]} */
  const tensions = [];
  const step = Math.ceil(film.times.length / SURVEYED_FRAMES);
  for (let index = 0; index < film.times.length; index++) {
    const frame = film.now.seek(index);
    for (const { row, points } of trails) points.push(pointAt(frame.bodies, row));
    if (index % step !== 0) continue;
    all.push(...actionPoints(frame));
    const ropes = Math.min(frame.ropes.count, SURVEYED_ROWS);
    tensions.push(...frame.ropes.tension.slice(0, ropes).map(Math.abs));
  }
  const box = all.length > 0 ? actionBounds(start, all) : sceneryBounds(first.bodies, film.fixed);
  // Room for the drone, and for blocks to fall.
  if (first.game.count > 0) box.expandByVector(new THREE.Vector3(0.8, 0, 0)).max.y += 2.5;
  return {
    box,
    centre: box.getCenter(new THREE.Vector3()),
    radius: Math.max(0.5, box.getSize(new THREE.Vector3()).length() / 2),
    ground: Math.min(box.min.y, sceneryBounds(first.bodies, film.fixed).min.y),
    start,
    named,
    groups: jointedGroups(first),
    labelled: labelled.length <= MAX_LABELS ? labelled : [],
    trails,
    hasRopes: tensions.length > 0,
    fullTension: Number((quantile(tensions, 0.98) || 1).toPrecision(2)),
    isGame: first.game.count > 0,
  };
}

/** @typedef {ReturnType<typeof surveyFilm>} Survey */
