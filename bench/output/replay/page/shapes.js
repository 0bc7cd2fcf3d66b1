// Every shape but a mesh, drawn in one look. Each hull is built once, for all that have it.
"use strict";

const UNIT = new THREE.Vector3(1, 1, 1);

function boxGeometry() {
  return new THREE.BoxBufferGeometry(2, 2, 2);
}

/**
 * Each face is a fan round its middle. `inset` has a corner's distance from the outer edge of its
 * triangle, and the greatest such distance.
 * @param {Fixed} fixed
 * @param {number} model its row
 */
function hullGeometry({ models, hull_corners: corners }, model) {
  /** @type {THREE.Vector3[]} */
  const points = [];
  /** @type {number[]} */
  const insets = [];
  /** @type {number[]} */
  const normals = [];
  /** @type {THREE.Vector3[]} */
  let face = [];
  for (let row = models.first[model]; row < models.first[model] + models.rows[model]; row++) {
    face.push(pointAt(corners, row));
    if (!corners.last[row]) continue;
    const middle = face.reduce((sum, corner) => sum.add(corner), new THREE.Vector3());
    middle.divideScalar(face.length);
    const fan = face.map((a, i) => new THREE.Triangle(middle, a, face[(i + 1) % face.length]));
    const normal = fan
      .reduce(
        (sum, part) => sum.addScaledVector(part.getNormal(new THREE.Vector3()), part.getArea()),
        new THREE.Vector3(),
      )
      .normalize();
    for (const part of fan) {
      const height = (2 * part.getArea()) / (part.b.distanceTo(part.c) || 1);
      points.push(part.a, part.b, part.c);
      insets.push(height, height, 0, height, 0, height);
      normals.push(...normal.toArray(), ...normal.toArray(), ...normal.toArray());
    }
    face = [];
  }
  const geometry = new THREE.BufferGeometry().setFromPoints(points);
  geometry.setAttribute("inset", new THREE.Float32BufferAttribute(insets, 2));
  geometry.setAttribute("normal", new THREE.Float32BufferAttribute(normals, 3));
  return geometry;
}

class Shapes {
  /**
   * @param {THREE.Scene} scene
   * @param {Fixed} fixed
   * @param {Look} [look]
   */
  constructor(scene, fixed, look = {}) {
    const crowd = capacityOf("bodies") + capacityOf("jumpers") + fixed.parts.count;
    const detail = crowd > 5000 ? 4 : crowd > 400 ? 8 : 20;
    const sphere = new THREE.SphereBufferGeometry(1, 2 * detail, detail + 2);
    const cap = new THREE.SphereBufferGeometry(
      1,
      2 * detail,
      detail / 2 + 1,
      0,
      2 * Math.PI,
      0,
      Math.PI / 2,
    );
    const tube = new THREE.CylinderBufferGeometry(1, 1, 2, 2 * detail, 1, true);
    this.scene = scene;
    this.fixed = fixed;
    this.look = look;
    this.spheres = new Solids(scene, "SPHERE", sphere, look);
    this.boxes = new Solids(scene, "BOX", boxGeometry(), look);
    this.caps = new Solids(scene, "CAPSULE", cap, look);
    this.tubes = new Solids(scene, "CAPSULE", tube, look);
    /** @type {Map<number, Solids>} by model */
    this.hulls = new Map();
    this.size = new THREE.Vector3();
    this.matrix = new THREE.Matrix4();
    this.part = {
      position: new THREE.Vector3(),
      rotation: new THREE.Quaternion(),
      pose: new THREE.Matrix4(),
    };
  }

  /**
   * @param {FormTable} forms
   * @param {number} row
   * @param {THREE.Matrix4} pose in place of the row's own
   * @param {THREE.Color} color
   * @param {number} [glow]
   */
  add(forms, row, pose, color, glow = 0) {
    const shape = forms.shape[row];
    const model = forms.model[row] - 1;
    const size = sizeAt(forms, row, this.size).clampScalar(1e-3, Infinity);
    if (shape === SHAPE.capsule) this.addCapsule(size.x, size.y - size.x, pose, color, glow);
    else if (shape === SHAPE.hull && model >= 0) this.hullsOf(model).add(pose, color, glow);
    else if (shape === SHAPE.compound && model >= 0) this.addParts(model, pose, color, glow);
    else {
      const solids = shape === SHAPE.sphere ? this.spheres : this.boxes;
      solids.add(this.matrix.copy(pose).scale(size), color, glow);
    }
  }

  /**
   * @param {number} radius
   * @param {number} halfHeight
   * @param {THREE.Matrix4} pose
   * @param {THREE.Color} color
   * @param {number} glow
   */
  addCapsule(radius, halfHeight, pose, color, glow) {
    const { matrix } = this;
    matrix.makeScale(radius, Math.max(halfHeight, 1e-6), radius);
    this.tubes.add(matrix.premultiply(pose), color, glow);
    for (const side of [1, -1]) {
      // Two axes change sign, so the lower cap is the upper one turned, and not mirrored.
      matrix.makeScale(side * radius, side * radius, radius).setPosition(0, side * halfHeight, 0);
      this.caps.add(matrix.premultiply(pose), color, glow);
    }
  }

  /**
   * @param {number} model
   * @param {THREE.Matrix4} pose
   * @param {THREE.Color} color
   * @param {number} glow
   */
  addParts(model, pose, color, glow) {
    const { models, parts } = this.fixed;
    const { part } = this;
    for (let row = models.first[model]; row < models.first[model] + models.rows[model]; row++) {
      pointAt(parts, row, part.position);
      part.pose.compose(part.position, rotationAt(parts, row, part.rotation), UNIT);
      this.add(parts, row, part.pose.premultiply(pose), color, glow);
    }
  }

  /** @param {number} model */
  hullsOf(model) {
    const solids =
      this.hulls.get(model) ??
      new Solids(this.scene, "HULL", hullGeometry(this.fixed, model), this.look);
    this.hulls.set(model, solids);
    return solids;
  }

  upload() {
    for (const solids of [this.spheres, this.boxes, this.caps, this.tubes, ...this.hulls.values()])
      solids.upload();
  }
}

/** The look of what has no contacts: sensors and sweeps. */
const GHOST = { casts: false, opacity: 0.14, edgeShade: 1.5 };
