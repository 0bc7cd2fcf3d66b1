// Looks through the recording once, for what must not change while it plays: where the action is,
// the scale of tension, and which bodies get a label and a trail.
"use strict";

const SURVEYED_FRAMES = 80;
const MAX_TRAILS = 8;
const LARGEST_LABELLED_GROUP = 5;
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
 * Whether a body is a flat box that nothing pushes.
 * @param {BodyTable} bodies
 * @param {number} row
 */
function isSlab(bodies, row) {
  if (bodies.shape[row] !== SHAPE.box || bodies.type[row] === TYPE.dynamic) return false;
  const [thin, middle] = sizeAt(bodies, row)
    .toArray()
    .sort((a, b) => a - b);
  return bodies.role[row] === ROLE.none && thin < 0.6 * middle;
}

/**
 * Whether a body is a floor, a wall or a roof: a slab as large as a room's, or as the action.
 * @param {BodyTable} bodies
 * @param {number} row
 * @param {{radius: number}} action
 */
function isWall(bodies, row, { radius }) {
  if (!isSlab(bodies, row)) return false;
  const [, middle, long] = sizeAt(bodies, row)
    .toArray()
    .sort((a, b) => a - b);
  return 4 * middle * long >= SMALLEST_WALL || long > 0.4 * radius;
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

/**
 * Labels on all that a generator made, or on every limb of a ragdoll, would hide the scene. So the
 * first have none, and a large jointed group has one.
 * @param {BodyTable} bodies
 * @param {number[]} named rows
 * @param {Map<number, number>} groups
 */
function labelledRows(bodies, named, groups) {
  const listed = named.filter((row) => bodies.listed[row] > 0);
  return listed.filter((row) => {
    const group = groups.get(bodies.index[row]);
    const members = listed.filter((other) => groups.get(bodies.index[other]) === group);
    return group === undefined || members.length <= LARGEST_LABELLED_GROUP || members[0] === row;
  });
}

/**
 * Up to two significant digits.
 * @param {number} value positive
 */
function roundedUp(value) {
  const unit = 10 ** (Math.floor(Math.log10(value)) - 1);
  return Math.ceil(value / unit) * unit;
}

/** @param {Film} film */
function surveyFilm(film) {
  const framing = new Framing(film);
  const first = film.next.seek(0);
  const { bodies } = first;
  const actors = actorRows(bodies);
  const named = actors.filter((row) => bodies.name[row] > 0);
  const groups = jointedGroups(first);
  const labelled = labelledRows(bodies, named, groups);
  const movers = actors.filter(
    (row) => bodies.type[row] === TYPE.dynamic && bodies.role[row] !== ROLE.block,
  );
  const stars =
    movers.length <= MAX_TRAILS ? movers : movers.filter((row) => labelled.includes(row));
  const trails = stars.slice(0, MAX_TRAILS).map((row) => ({
    row,
    points: /** @type {THREE.Vector3[]} */ ([]),
  }));
  // A rope may be taut for one frame before it snaps, so every frame counts.
  let tension = -1;
  const step = Math.ceil(film.times.length / SURVEYED_FRAMES);
  for (let index = 0; index < film.times.length; index++) {
    const frame = film.now.seek(index);
    for (const { row, points } of trails) points.push(pointAt(frame.bodies, row));
    for (let row = 0; row < frame.ropes.count; row++)
      tension = Math.max(tension, Math.abs(frame.ropes.tension[row]));
    if (index % step === step - 1) framing.add(frame);
  }
  const box = framing.bounds();
  const subjects = framing.subjects.filter((point) => box.distanceToPoint(point) < 1);
  // Room for the drone, and for blocks to fall.
  if (framing.isGame) box.expandByVector(new THREE.Vector3(0.8, 0, 0)).max.y += 2.5;
  return {
    box,
    centre: box.getCenter(new THREE.Vector3()),
    radius: Math.max(0.5, box.getSize(new THREE.Vector3()).length() / 2),
    ground: Math.min(box.min.y, framing.whole.min.y),
    subjects,
    named,
    groups,
    labelled,
    trails,
    hasRopes: tension >= 0,
    fullTension: tension > 0 ? roundedUp(tension) : 1,
    isGame: framing.isGame,
  };
}

/** @typedef {ReturnType<typeof surveyFilm>} Survey */
