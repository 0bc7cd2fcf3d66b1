// Jumpers, and all bodies but meshes.
"use strict";

const PALETTE = [0xffb347, 0x4fc3f7, 0xf06f8e, 0x7ddc8c, 0xb392f0, 0xffe066, 0x5fd6c9].map(linear);
const TEAM_COLORS = [0x6be585, 0xff5470, 0x38b6ff, 0xffd23f, 0xc084fc, 0xff9142];
const BLOCK_COLORS = [0xd9824b, 0xe0a458, 0xc96a4a].map(linear);
const CORE_COLOR = linear(0xff3d81);
const SCENERY_COLOR = linear(0x5c7099);
const WALL_COLOR = linear(0x27314a);
const GLASS_COLOR = linear(0x8fb4e6);
const SENSOR_COLOR = linear(0x5ad1ff);
const TOUCHED_COLOR = linear(0xffd23f);
const SPENT_COLOR = new THREE.Color(0.4, 0.4, 0.4).convertSRGBToLinear();
const WHITE = new THREE.Color(1, 1, 1);
const FLASH_SECONDS = 0.15;
const JITTER_METRES = 0.06;

/** @param {number} team */
function teamColor(team) {
  return TEAM_COLORS[team % TEAM_COLORS.length];
}

/**
 * @param {BodyTable} bodies
 * @param {number} row
 */
function sensorColor(bodies, row) {
  return bodies.sensor[row] === SENSOR.touched ? TOUCHED_COLOR : SENSOR_COLOR;
}

class Bodies {
  /**
   * @param {THREE.Scene} scene
   * @param {Film} film
   * @param {Survey} survey
   * @param {Cutaway} cutaway
   */
  constructor(scene, film, survey, cutaway) {
    const capacity = capacityOf("bodies");
    this.survey = survey;
    this.cutaway = cutaway;
    this.shapes = new Shapes(scene, film.fixed);
    this.sensors = new Shapes(scene, film.fixed, GHOST);
    // A roof that cast a shadow would leave its room dark.
    this.walls = new Solids(scene, "BOX", boxGeometry(), {
      casts: false,
      edgeShade: 2.5,
      tiled: true,
    });
    this.glass = new Solids(scene, "BOX", boxGeometry(), {
      casts: false,
      opacity: 0.02,
      edgeShade: 2,
    });
    this.halos = new Flats(scene, capacity, "SQUARE", GLOW_PAINT, LIGHT);
    this.shields = new Flats(
      scene,
      capacity,
      "SQUARE",
      `float r = length(vAt);
       float ripple = 0.85 + 0.15 * sin(18.0 * r - 5.0 * time);
       gl_FragColor = vec4(vTint.rgb, (0.1 + pow(r, 6.0)) * ripple * smoothstep(1.0, 0.96, r));`,
      LIGHT,
    );
    this.position = new THREE.Vector3();
    this.rotation = new THREE.Quaternion();
    this.size = new THREE.Vector3();
    this.matrix = new THREE.Matrix4();
    this.color = new THREE.Color();
  }

  /** @param {Moment} moment */
  draw(moment) {
    const { bodies, jumpers } = moment.now;
    for (let row = 0; row < bodies.count; row++) {
      const shape = bodies.shape[row];
      if (shape !== SHAPE.none && shape !== SHAPE.mesh) this.drawBody(moment, row);
    }
    for (let row = 0; row < jumpers.count; row++) this.drawJumper(moment, row);
    for (const batch of [
      this.shapes,
      this.sensors,
      this.walls,
      this.glass,
      this.halos,
      this.shields,
    ])
      batch.upload();
  }

  /**
   * @param {Moment} moment
   * @param {number} row
   */
  drawBody(moment, row) {
    const { bodies } = moment.now;
    const { position, rotation, size, matrix, color } = this;
    positionAt(moment, row, position);
    turnAt(moment, row, rotation);
    sizeAt(bodies, row, size).clampScalar(1e-3, Infinity);
    const hitAt = bodies.hit_at[row];
    const flash = hitAt > 0 ? Math.max(0, 1 - (moment.time - hitAt) / FLASH_SECONDS) : 0;
    if (flash > 0) {
      position.x += JITTER_METRES * flash * noise(row, moment.time);
      position.y += JITTER_METRES * flash * noise(moment.time, row);
    }
    matrix.compose(position, rotation, UNIT);
    if (bodies.sensor[row] !== SENSOR.none) {
      this.sensors.add(bodies, row, matrix, sensorColor(bodies, row), 0.6);
      return;
    }
    const wall = this.cutaway.byRow.get(row);
    if (wall) {
      matrix.scale(size);
      if (wall.cuts.size > 0) this.glass.add(matrix, GLASS_COLOR, 0.5);
      else this.walls.add(matrix, WALL_COLOR);
      return;
    }
    this.paint(bodies, row).lerp(WHITE, flash);
    const role = bodies.role[row];
    const core = role === ROLE.core || role === ROLE.shieldedCore;
    this.shapes.add(bodies, row, matrix, color, core ? 0.7 : 0.6 * flash);
    if (core) this.drawAura(role === ROLE.shieldedCore, moment.time);
  }

  /**
   * Sets `color` to the body's own, greyed by the damage that it has taken.
   * @param {BodyTable} bodies
   * @param {number} row
   */
  paint(bodies, row) {
    const { color } = this;
    const role = bodies.role[row];
    const index = bodies.index[row];
    if (isScenery(bodies, row)) return color.copy(SCENERY_COLOR);
    if (role === ROLE.none) {
      const group = this.survey.groups.get(index);
      if (group === undefined) return color.copy(PALETTE[index % PALETTE.length]);
      return color.copy(PALETTE[group % PALETTE.length]).multiplyScalar(index % 2 ? 0.8 : 1);
    }
    if (role === ROLE.player) color.set(teamColor(bodies.team[row])).convertSRGBToLinear();
    else if (bodies.color[row] > 0) color.set(bodies.color[row]).convertSRGBToLinear();
    else color.copy(role === ROLE.block ? BLOCK_COLORS[index % BLOCK_COLORS.length] : CORE_COLOR);
    return color.lerp(SPENT_COLOR, 1 - Math.max(0, bodies.health[row]));
  }

  /**
   * @param {boolean} shielded
   * @param {number} time
   */
  drawAura(shielded, time) {
    const { position } = this;
    const size = this.size.length();
    const color = this.color.clone().convertLinearToSRGB();
    const alpha = 0.55 + 0.15 * Math.sin(4 * time);
    this.halos.add(position, position, { color, alpha, size: 2.4 * size, pixels: 0 });
    if (!shielded) return;
    color.set(0x5ad1ff);
    this.shields.add(position, position, { color, alpha: 1, size: 1.3 * size, pixels: 0 });
  }

  /**
   * A ball over a pad, which marks its ground.
   * @param {Moment} moment
   * @param {number} row
   */
  drawJumper(moment, row) {
    const { jumpers } = moment.now;
    const { matrix } = this;
    matrix
      .makeScale(JUMPER_RADIUS, JUMPER_RADIUS, JUMPER_RADIUS)
      .setPosition(jumperAt(moment, row));
    this.shapes.spheres.add(matrix, PALETTE[row % PALETTE.length]);
    const pad = jumperPlace(row, jumpers.count, jumpers.ground[row] - 0.05);
    this.shapes.boxes.add(matrix.makeScale(0.6, 0.05, 0.6).setPosition(pad), SCENERY_COLOR);
  }
}

/**
 * The centre of a jumper's ball.
 * @param {Moment} moment
 * @param {number} row
 */
function jumperAt({ now, next, blend }, row) {
  const altitude = THREE.Math.lerp(now.jumpers.altitude[row], next.jumpers.altitude[row], blend);
  return jumperPlace(row, now.jumpers.count, altitude + JUMPER_RADIUS);
}
