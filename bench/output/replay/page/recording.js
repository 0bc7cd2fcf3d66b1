// Reads the tapes that ../tape.h describes, and finds the frames around a time.
"use strict";

const SHAPE = { none: 0, sphere: 1, box: 2, mesh: 3, capsule: 4, hull: 5, compound: 6 };
const JOINT = { ball: 0, hinge: 1, slider: 2, fixed: 3, distance: 4 };
const SENSOR = { none: 0, empty: 1, touched: 2 };
const TYPE = { dynamic: 0, kinematic: 1, static: 2 };
const ROLE = { none: 0, block: 1, core: 2, shieldedCore: 3, player: 4 };
const TIME_TOLERANCE = 2 ** -23; // a float's precision

/** @param {string} id */
function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {Recording} */
const recording = JSON.parse(element("data").textContent ?? "");

/**
 * A place on a tape, with the tables as they are there. It starts before the first frame.
 * @template Tables
 */
class Cursor {
  /**
   * @param {TapeData} tape
   * @param {string} bytes one to a character
   */
  constructor(tape, bytes) {
    this.bytes = bytes;
    this.offset = 0;
    this.index = -1;
    /** Where each frame reached so far starts, and the one after. */
    this.starts = [0];
    /** @type {number[][]} each of those frames' counts of rows */
    this.counts = [];
    this.layouts = tape.tables.map(({ name, capacity, scales }) => {
      const columns = Object.keys(scales).map(() => new Float64Array(capacity));
      const named = Object.fromEntries(Object.keys(scales).map((key, i) => [key, columns[i]]));
      return { name, columns, scales: Object.values(scales), table: { ...named, count: 0 } };
    });
    this.tables = /** @type {Tables} */ (
      Object.fromEntries(this.layouts.map(({ name, table }) => [name, table]))
    );
  }

  varint() {
    let value = 0;
    for (let weight = 1; ; weight *= 128) {
      const byte = this.bytes.charCodeAt(this.offset++);
      value += (byte & 127) * weight;
      if (byte < 128) return value;
    }
  }

  /**
   * Adds a frame's differences, or with a `sign` of -1 takes them away.
   * @param {number} frame
   * @param {number} sign
   */
  apply(frame, sign) {
    this.offset = this.starts[frame];
    this.counts[frame] = this.layouts.map(({ columns, scales }) => {
      const rows = this.varint();
      for (let place = 0; place < rows * columns.length;) {
        const code = this.varint();
        if (code === 0) {
          place += this.varint();
          continue;
        }
        const column = Math.floor(place / rows);
        const change = code % 2 ? -(code + 1) / 2 : code / 2;
        columns[column][place++ - column * rows] += (sign * change) / scales[column];
      }
      return rows;
    });
    this.starts[frame + 1] = this.offset;
  }

  /** @param {number} frame */
  seek(frame) {
    while (this.index < frame) this.apply(++this.index, 1);
    while (this.index > frame) this.apply(this.index--, -1);
    this.layouts.forEach(({ table }, i) => (table.count = this.counts[frame][i]));
    return this.tables;
  }

  get atEnd() {
    return this.starts[this.index + 1] === this.bytes.length;
  }
}

class Film {
  constructor() {
    const bytes = atob(recording.frames.bytes);
    /** @type {Cursor<Frame>} */
    this.now = new Cursor(recording.frames, bytes);
    /** @type {Cursor<Frame>} */
    this.next = new Cursor(recording.frames, bytes);
    /** @type {Fixed} */
    this.fixed = new Cursor(recording.fixed, atob(recording.fixed.bytes)).seek(0);
    /** @type {number[]} of each frame, in seconds */
    this.times = [];
    while (!this.now.atEnd) this.times.push(this.now.seek(this.times.length).clock.time[0]);
    this.duration = this.times[this.times.length - 1];
  }

  /**
   * The last frame at or before a time. A frame's time is a sum of steps that were floats, and was
   * rounded for the tape, so it can lie just past the decimal number that names it.
   * @param {number} time
   */
  frameAt(time) {
    const limit = time + TIME_TOLERANCE * (1 + time);
    return Math.max(0, countUpTo(this.times, this.times.length, limit) - 1);
  }

  /**
   * @param {number} time
   * @returns {Moment}
   */
  momentAt(time) {
    const index = this.frameAt(time);
    const after = Math.min(index + 1, this.times.length - 1);
    const gap = this.times[after] - this.times[index];
    const blend = gap > 0 ? Math.max(0, time - this.times[index]) / gap : 0;
    return { time, now: this.now.seek(index), next: this.next.seek(after), blend };
  }
}

/**
 * How many of the first `count` rising values are at most `limit`.
 * @param {ArrayLike<number>} values
 * @param {number} count
 * @param {number} limit
 */
function countUpTo(values, count, limit) {
  let low = 0;
  for (let high = count; low < high;) {
    const middle = (low + high) >> 1;
    if (values[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * @param {PointTable} table
 * @param {number} row
 * @param {THREE.Vector3} [into]
 */
function pointAt(table, row, into = new THREE.Vector3()) {
  return into.set(table.x[row], table.y[row], table.z[row]);
}

/**
 * @param {FormTable} forms
 * @param {number} row
 * @param {THREE.Quaternion} [into]
 */
function rotationAt(forms, row, into = new THREE.Quaternion()) {
  return into.set(forms.qx[row], forms.qy[row], forms.qz[row], forms.qw[row]).normalize();
}

/**
 * @param {FormTable} forms
 * @param {number} row
 * @param {THREE.Vector3} [into]
 */
function sizeAt(forms, row, into = new THREE.Vector3()) {
  return into.set(forms.sx[row], forms.sy[row], forms.sz[row]);
}

/**
 * How far a shape reaches from its centre along a unit vector; for a hull or a compound, at most.
 * @param {FormTable} forms
 * @param {number} row
 * @param {THREE.Vector3} direction
 */
function reachOf(forms, row, direction) {
  const size = sizeAt(forms, row);
  const { x, y, z } = direction.clone().applyQuaternion(rotationAt(forms, row).conjugate());
  if (forms.shape[row] === SHAPE.sphere || forms.shape[row] === SHAPE.capsule)
    return size.x + Math.abs(y) * (size.y - size.x);
  return Math.abs(x) * size.x + Math.abs(y) * size.y + Math.abs(z) * size.z;
}

/**
 * From a joint's anchor to its other one, or from a sweep's start to its end.
 * @param {JointTable | SweepTable} table
 * @param {number} row
 */
function spanAt(table, row) {
  return new THREE.Vector3(table.dx[row], table.dy[row], table.dz[row]);
}

/**
 * The row of the body with an index, or -1 if the recording leaves it out.
 * @param {BodyTable} bodies
 * @param {number} index
 */
function rowOfBody(bodies, index) {
  const row = countUpTo(bodies.index, bodies.count, index) - 1;
  return bodies.index[row] === index ? row : -1;
}

/**
 * The moment's blend for a body; 0 if the next frame has another body in its row.
 * @param {Moment} moment
 * @param {number} row
 */
function blendOf({ now: { bodies }, next: { bodies: next }, blend }, row) {
  const same =
    next.index[row] === bodies.index[row] && next.generation[row] === bodies.generation[row];
  return row < next.count && same ? blend : 0;
}

const positionAt = (() => {
  const next = new THREE.Vector3();
  /**
   * Where a body is at a moment.
   * @param {Moment} moment
   * @param {number} row
   * @param {THREE.Vector3} [into]
   */
  return (moment, row, into) =>
    pointAt(moment.now.bodies, row, into).lerp(
      pointAt(moment.next.bodies, row, next),
      blendOf(moment, row),
    );
})();

const turnAt = (() => {
  const next = new THREE.Quaternion();
  /**
   * How a body is turned at a moment.
   * @param {Moment} moment
   * @param {number} row
   * @param {THREE.Quaternion} into
   */
  return (moment, row, into) =>
    rotationAt(moment.now.bodies, row, into).slerp(
      rotationAt(moment.next.bodies, row, next),
      blendOf(moment, row),
    );
})();

/**
 * From -1 to 1, and always the same for the same arguments, so that a moment has one picture.
 * @param {number} a
 * @param {number} b
 */
function noise(a, b) {
  return (Math.sin(a * 12.9898 + b * 78.233) * 43758.5453) % 1;
}
