// Sweeps: the shape where it starts and where it stops, its way between them, and the point hit.
"use strict";

const SWEEP_COLOR = 0x7dffb0;

class Sweeps {
  /**
   * @param {THREE.Scene} scene
   * @param {Fixed} fixed
   */
  constructor(scene, fixed) {
    this.shapes = new Shapes(scene, fixed, GHOST);
    this.ways = new Flats(
      scene,
      capacityOf("sweeps"),
      "STRIP",
      "gl_FragColor = vec4(vTint.rgb, vTint.a * (1.0 - vAt.y * vAt.y));",
      LIGHT,
    );
    this.sparks = new Flats(scene, capacityOf("sweeps"), "SQUARE", GLOW_PAINT, LIGHT);
  }

  /** @param {Moment} moment */
  draw({ now: { sweeps }, next: { sweeps: next }, blend }) {
    const color = new THREE.Color(SWEEP_COLOR);
    const lit = linear(SWEEP_COLOR);
    const pose = new THREE.Matrix4();
    /** @type {(table: SweepTable, row: number) => THREE.Vector3} */
    const hitAt = (table, row) => new THREE.Vector3(table.px[row], table.py[row], table.pz[row]);
    for (let row = 0; row < sweeps.count; row++) {
      const share = sweeps.hit[row] === next.hit[row] ? blend : 0;
      const start = pointAt(sweeps, row);
      const end = spanAt(sweeps, row).lerp(spanAt(next, row), share).add(start);
      this.shapes.add(sweeps, row, pose.compose(start, rotationAt(sweeps, row), UNIT), lit, 0.2);
      this.ways.add(start, end, { color, alpha: 0.6, size: 0, pixels: 1.4 });
      if (sweeps.hit[row] === 0) continue;
      this.shapes.add(sweeps, row, pose.setPosition(end), lit, 0.7);
      const point = hitAt(sweeps, row).lerp(hitAt(next, row), share);
      this.sparks.add(point, point, { color, alpha: 1, size: 0.05, pixels: 9 });
    }
    for (const batch of [this.shapes, this.ways, this.sparks]) batch.upload();
  }
}
