// The cutaway: which walls stand between the camera and the action.
//
// Lines of sight run from the eye to points of the action, taken from the whole recording so that a
// wall does not come and go while it plays. A wall is a slab-like box, or a patch of a mesh: triangles
// that join without a crease. A line that crosses a patch an odd number of times ends behind it, and
// the side of the patch that it met first is then cut. One that leaves again has passed through a
// hill, and cuts nothing.
"use strict";

/** @typedef {{patch: number, side: number, distance: number, level: boolean}} Crossing */

const SIDE = { front: 1, back: 2 };
const CREASE_DEGREES = 25;
const LEVEL_SLOPE = 0.7; // a surface whose normal has more y than this is a floor or a roof
const SMALLEST_WALL = 4; // square metres
const TRIANGLES_IN_A_CHUNK = 64;
const MOST_SIGHT_LINES = 1000;
const MOST_SIGHT_TESTS = 2e5; // of a line against a chunk or a box, for one picture
const UP = new THREE.Vector3(0, 1, 0);

/**
 * Numbers a mesh's patches, and turns triangles over so that those of a patch are wound alike.
 * @param {THREE.Triangle[]} triangles
 * @returns {number[]} each triangle's patch
 */
function findPatches(triangles) {
  /** @type {Map<string, number>} */
  const vertices = new Map();
  const corners = triangles.map(({ a, b, c }) =>
    [a, b, c].map(({ x, y, z }) => {
      const key = `${x} ${y} ${z}`;
      if (!vertices.has(key)) vertices.set(key, vertices.size);
      return Number(vertices.get(key));
    }),
  );
  /** @type {(triangle: number) => number[][]} */
  const edgesOf = (triangle) => corners[triangle].map((from, i, all) => [from, all[(i + 1) % 3]]);
  /** @type {(from: number, to: number) => number} */
  const keyOf = (from, to) => Math.min(from, to) * vertices.size + Math.max(from, to);
  /** @type {Map<number, number[]>} the triangles at each edge */
  const sharing = new Map();
  for (const triangle of triangles.keys()) {
    for (const [from, to] of edgesOf(triangle)) {
      const others = sharing.get(keyOf(from, to));
      if (others) others.push(triangle);
      else sharing.set(keyOf(from, to), [triangle]);
    }
  }
  const normals = triangles.map((triangle) => triangle.getNormal(new THREE.Vector3()));
  const smooth = Math.cos(THREE.Math.degToRad(CREASE_DEGREES));
  const patches = triangles.map(() => -1);
  for (const seed of triangles.keys()) {
    if (patches[seed] >= 0) continue;
    patches[seed] = seed;
    const reached = [seed];
    for (const triangle of reached) {
      for (const [from, to] of edgesOf(triangle)) {
        for (const other of sharing.get(keyOf(from, to)) ?? []) {
          if (patches[other] >= 0) continue;
          // Neighbours that are wound alike run along their edge in opposite directions.
          const isTurned = edgesOf(other).some((edge) => edge[0] === from && edge[1] === to);
          if ((isTurned ? -1 : 1) * normals[triangle].dot(normals[other]) < smooth) continue;
          if (isTurned) {
            const { a, b, c } = triangles[other];
            triangles[other] = new THREE.Triangle(c, b, a);
            corners[other].reverse();
            normals[other].negate();
          }
          patches[other] = seed;
          reached.push(other);
        }
      }
    }
  }
  return patches;
}

/** A box or a mesh that may be in the way. */
class Obstacle {
  /**
   * @param {number} row of its body
   * @param {THREE.Triangle[]} triangles local to the body
   * @param {boolean} isBox then it is one patch, and a line's way out of it does not count
   */
  constructor(row, triangles, isBox) {
    this.row = row;
    this.isBox = isBox;
    this.patches = isBox ? triangles.map(() => 0) : findPatches(triangles);
    this.triangles = triangles;
    /** @type {number[]} by patch */
    this.areas = [];
    triangles.forEach((triangle, i) => {
      this.areas[this.patches[i]] = (this.areas[this.patches[i]] ?? 0) + triangle.getArea();
    });
    this.chunks = Array.from(
      { length: Math.ceil(triangles.length / TRIANGLES_IN_A_CHUNK) },
      (_, i) => {
        const own = triangles.slice(i * TRIANGLES_IN_A_CHUNK, (i + 1) * TRIANGLES_IN_A_CHUNK);
        return new THREE.Box3()
          .setFromPoints(own.flatMap(({ a, b, c }) => [a, b, c]))
          .expandByScalar(1e-3);
      },
    );
    /** Whether it is both over and under some of the action. */
    this.isRoom = false;
    /** @type {Map<number, number>} for each patch that is cut, the bits of its sides that are */
    this.cuts = new Map();
    this.toLocal = new THREE.Matrix4();
    this.up = new THREE.Vector3();
    this.ray = new THREE.Ray();
    this.hit = new THREE.Vector3();
  }

  /** @param {Moment} moment */
  place(moment) {
    const rotation = turnAt(moment, this.row, new THREE.Quaternion());
    this.toLocal.getInverse(
      new THREE.Matrix4().compose(positionAt(moment, this.row), rotation, UNIT),
    );
    this.up.copy(UP).applyQuaternion(rotation.conjugate());
  }

  /**
   * @param {THREE.Ray} line in the world
   * @param {number} length
   * @returns {Crossing[]} the nearest first
   */
  crossings(line, length) {
    const { ray, hit, triangles } = this;
    ray.copy(line).applyMatrix4(this.toLocal);
    /** @type {Crossing[]} */
    const found = [];
    this.chunks.forEach((box, chunk) => {
      if (!ray.intersectBox(box, hit)) return;
      const end = Math.min(triangles.length, (chunk + 1) * TRIANGLES_IN_A_CHUNK);
      for (let i = chunk * TRIANGLES_IN_A_CHUNK; i < end; i++) {
        const { a, b, c } = triangles[i];
        if (!ray.intersectTriangle(a, b, c, this.isBox, hit)) continue;
        const distance = hit.distanceTo(ray.origin);
        const normal = triangles[i].getNormal(hit);
        const side = normal.dot(ray.direction) < 0 ? SIDE.front : SIDE.back;
        const level = Math.abs(normal.dot(this.up)) > LEVEL_SLOPE;
        // A line through an edge meets both of its triangles.
        const isNew = !found.some(
          (o) => o.patch === this.patches[i] && Math.abs(o.distance - distance) < 1e-4,
        );
        if (distance < length && isNew)
          found.push({ patch: this.patches[i], side, distance, level });
      }
    });
    return found.sort((a, b) => a.distance - b.distance);
  }
}

/**
 * @param {(row: number) => THREE.Vector3} cornerAt
 * @param {number} corners three for each triangle
 */
function trianglesOf(cornerAt, corners) {
  return Array.from(
    { length: corners / 3 },
    (_, i) => new THREE.Triangle(cornerAt(3 * i), cornerAt(3 * i + 1), cornerAt(3 * i + 2)),
  );
}

/**
 * @param {BodyTable} bodies
 * @param {Fixed} fixed
 * @param {Survey} survey
 */
function findObstacles(bodies, { meshes, corners }, survey) {
  const cube = boxGeometry().toNonIndexed().attributes.position;
  const obstacles = [];
  for (let row = 0; row < bodies.count; row++) {
    if (!isWall(bodies, row, survey)) continue;
    const size = sizeAt(bodies, row);
    /** @type {(i: number) => THREE.Vector3} */
    const cornerAt = (i) => new THREE.Vector3().fromArray(cube.array, 3 * i).multiply(size);
    obstacles.push(new Obstacle(row, trianglesOf(cornerAt, cube.count), true));
  }
  for (let mesh = 0; mesh < meshes.count; mesh++) {
    const row = rowOfBody(bodies, meshes.body[mesh]);
    const triangles = trianglesOf(
      (i) => pointAt(corners, meshes.first[mesh] + i),
      meshes.corners[mesh],
    );
    if (row >= 0) obstacles.push(new Obstacle(row, triangles, false));
  }
  return obstacles;
}

class Cutaway {
  /**
   * @param {Film} film
   * @param {Survey} survey
   */
  constructor(film, survey) {
    const moment = film.momentAt(0);
    const { bodies } = moment.now;
    this.middleHeight = survey.centre.y;
    this.obstacles = findObstacles(bodies, film.fixed, survey);
    this.byRow = new Map(this.obstacles.map((obstacle) => [obstacle.row, obstacle]));
    this.solid = this.obstacles.filter(({ row }) => bodies.sensor[row] === SENSOR.none);
    for (const obstacle of this.obstacles) obstacle.place(moment);
    const tests = this.solid.reduce((sum, { chunks }) => sum + chunks.length, 1);
    const lines = Math.min(MOST_SIGHT_LINES, Math.ceil(MOST_SIGHT_TESTS / tests));
    this.subjects = spreadSample(survey.subjects, lines).map((point) => this.subjectAt(point));
    for (const { over, under } of this.subjects)
      for (const obstacle of over) obstacle.isRoom ||= under.includes(obstacle);
    /** What the cuts were last found for. */
    this.sight = "";
  }

  /** @param {THREE.Vector3} point */
  subjectAt(point) {
    const [over, under] = [UP, UP.clone().negate()].map((direction) =>
      this.solid.filter(
        (obstacle) => obstacle.crossings(new THREE.Ray(point, direction), Infinity).length,
      ),
    );
    return { point, over, under };
  }

  /**
   * @param {Moment} moment
   * @param {THREE.Vector3 | null} eye null while the cutaway is off
   * @param {THREE.Vector3[]} followed further points to keep in sight
   */
  update(moment, eye, followed) {
    const { bodies } = moment.now;
    const moving = this.solid.filter(({ row }) => bodies.type[row] !== TYPE.static);
    const sight = JSON.stringify([eye, followed, moving.length && moment.time]);
    if (sight === this.sight) return;
    this.sight = sight;
    for (const obstacle of moving) obstacle.place(moment);
    for (const obstacle of this.solid) obstacle.cuts = new Map();
    if (!eye) return;
    for (const subject of [...this.subjects, ...followed.map((point) => this.subjectAt(point))])
      this.clearLine(eye, subject);
  }

  /**
   * @param {THREE.Vector3} eye
   * @param {ReturnType<Cutaway["subjectAt"]>} subject
   */
  clearLine(eye, { point, over, under }) {
    const line = new THREE.Ray(eye, point.clone().sub(eye).normalize());
    const length = eye.distanceTo(point);
    for (const obstacle of this.solid) {
      const crossings = obstacle.crossings(line, length);
      for (const crossing of crossings) {
        const { patch, side, distance, level } = crossing;
        const own = crossings.filter((other) => other.patch === patch);
        if (own[0] !== crossing || own.length % 2 === 0) continue;
        if (!obstacle.isBox && !obstacle.isRoom && obstacle.areas[patch] < SMALLEST_WALL) continue;
        // The ground stays, whatever has fallen under it. A roof is high, or has a floor below it.
        const isHigh = eye.y + distance * line.direction.y > this.middleHeight;
        const isRoof = over.length > 0 && (under.length > 0 || isHigh);
        if (level && line.direction.y < 0 && !isRoof) continue;
        obstacle.cuts.set(patch, (obstacle.cuts.get(patch) ?? 0) | side);
      }
    }
  }
}
