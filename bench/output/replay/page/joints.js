// Joints: a pin at each anchor, an arm from there to the body, and an axle, a rail or a rod.
"use strict";

const ARM_COLOR = new THREE.Color(0xaab6cc);
const AXLE_COLOR = new THREE.Color(0xff9142);
const STRIPS_PER_JOINT = 3;

class Joints {
  /** @param {THREE.Scene} scene */
  constructor(scene) {
    const capacity = capacityOf("joints");
    const few = capacity <= 32;
    this.strips = new Flats(scene, STRIPS_PER_JOINT * capacity, "STRIP", CORD_PAINT);
    this.pins = new Flats(scene, 2 * capacity, "SQUARE", PIN_PAINT);
    this.arm = { color: ARM_COLOR, alpha: 1, size: 0.008, pixels: few ? 1.2 : 0.5 };
    this.axle = { color: AXLE_COLOR, alpha: 1, size: 0.012, pixels: few ? 1.8 : 0.7 };
    this.pin = { color: AXLE_COLOR, alpha: 1, size: 0.025, pixels: few ? 4.5 : 1.2 };
  }

  /** @param {Moment} moment */
  draw(moment) {
    const { joints } = moment.now;
    for (let row = 0; row < joints.count; row++)
      if (joints.body[row] > 0) this.drawJoint(moment, row);
    this.strips.upload();
    this.pins.upload();
  }

  /**
   * @param {Moment} moment
   * @param {number} row
   */
  drawJoint(moment, row) {
    const { joints, bodies } = moment.now;
    const { joints: next } = moment.next;
    const anchor = pointAt(joints, row).lerp(pointAt(next, row), moment.blend);
    const other = spanAt(joints, row).lerp(spanAt(next, row), moment.blend).add(anchor);
    const body = rowOfBody(bodies, joints.body[row] - 1);
    this.drawEnd(moment, anchor, body);
    this.drawEnd(moment, other, rowOfBody(bodies, joints.other[row] - 1));
    const kind = joints.kind[row];
    if (kind === JOINT.distance) this.strips.add(anchor, other, this.axle);
    if (kind !== JOINT.hinge && kind !== JOINT.slider) return;
    // It just shows on both sides of the body, and a rail goes on to where the body started.
    const axis = new THREE.Vector3(joints.ax[row], joints.ay[row], joints.az[row]);
    const travel = anchor.clone().sub(other).dot(axis);
    const reach = body < 0 ? 0.1 : 1.15 * reachOf(bodies, body, axis);
    this.strips.add(
      other.clone().addScaledVector(axis, Math.min(0, travel) - reach),
      other.clone().addScaledVector(axis, Math.max(0, travel) + reach),
      this.axle,
    );
  }

  /**
   * @param {Moment} moment
   * @param {THREE.Vector3} anchor
   * @param {number} body its row, or -1
   */
  drawEnd(moment, anchor, body) {
    this.pins.add(anchor, anchor, this.pin);
    if (body >= 0 && !isScenery(moment.now.bodies, body))
      this.strips.add(anchor, positionAt(moment, body), this.arm);
  }
}
