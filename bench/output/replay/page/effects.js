// Blast rings, the camera's shake and the drone. Each is a function of the playback time alone, so
// scrubbing shows what playing does, and slow motion leaves them at full speed.
"use strict";

const RING_SECONDS = 0.5;
const MAX_RINGS = 256;
const SHAKES = {
  hammer: { seconds: 0.25, intensity: 0.15 },
  core: { seconds: 0.5, intensity: 0.3 },
  shot: { seconds: 0.1, intensity: 0.2 },
};

/**
 * The rows of the blasts that are under way, the newest first.
 * @param {BlastTable} blasts
 * @param {number} time
 */
function recentBlasts(blasts, time) {
  const end = countUpTo(blasts.time, blasts.count, time);
  const count = end - countUpTo(blasts.time, blasts.count, time - RING_SECONDS);
  return Array.from({ length: Math.min(count, MAX_RINGS) }, (_, i) => end - 1 - i);
}

/**
 * How far the camera may be thrown, in metres: the time left times the intensity.
 * @param {BlastTable} blasts
 * @param {Moment} moment
 */
function shakeAt(blasts, { time, now }) {
  /** @type {(shake: typeof SHAKES.shot, start: number) => number} */
  const reach = ({ seconds, intensity }, start) => (start + seconds - time) * intensity;
  const shotAt = now.clock.shot_at[0];
  return Math.max(
    0,
    shotAt > 0 ? reach(SHAKES.shot, shotAt) : 0,
    ...recentBlasts(blasts, time).map((row) =>
      reach(blasts.core[row] ? SHAKES.core : SHAKES.hammer, blasts.time[row]),
    ),
  );
}

// vExtra.x is the ring's age, from 0 to 1. The ring is the outer 0.4 of its radius.
const RING_PAINT = `
  float age = vExtra.x, r = length(vAt);
  vec3 color = age < 0.3 ? mix(vec3(1.0), vec3(1.0, 0.9, 0.3), age / 0.3)
             : age < 0.6 ? mix(vec3(1.0, 0.9, 0.3), vec3(1.0, 0.5, 0.1), (age - 0.3) / 0.3)
                         : mix(vec3(1.0, 0.5, 0.1), vec3(0.9, 0.1, 0.05), (age - 0.6) / 0.4);
  float band = smoothstep(0.58, 0.62, r) * mix(0.2, 1.0, pow(max(0.0, r - 0.6) / 0.4, 2.0)) * smoothstep(1.0, 0.97, r);
  gl_FragColor = vec4(color, band * min(1.0, (1.0 - age) / 0.4));`;

class Rings {
  /**
   * @param {THREE.Scene} scene
   * @param {BlastTable} blasts
   */
  constructor(scene, blasts) {
    this.blasts = blasts;
    this.rings = new Flats(scene, MAX_RINGS, "SQUARE", RING_PAINT, { ...LIGHT, depthTest: false });
  }

  /** @param {Moment} moment */
  draw({ time }) {
    const { blasts } = this;
    for (const row of recentBlasts(blasts, time)) {
      const age = (time - blasts.time[row]) / RING_SECONDS;
      const size = blasts.radius[row] * (1 - 0.85 * (1 - age) ** 2);
      const centre = pointAt(blasts, row);
      this.rings.add(centre, centre, { color: WHITE, alpha: 1, size, pixels: 0 }, age);
    }
    this.rings.upload();
  }
}

const DRONE_LEG_SECONDS = 4;

/** The stream's camera, which hovers over the level. */
class Drone {
  /**
   * @param {THREE.Scene} scene
   * @param {Survey} survey
   */
  constructor(scene, { box, radius }) {
    this.box = box;
    this.model = new THREE.Group();
    const shell = new THREE.MeshStandardMaterial({ color: linear(0xe8edf7), metalness: 0 });
    const dark = new THREE.MeshStandardMaterial({ color: linear(0x232838), metalness: 0 });
    const blur = new THREE.MeshBasicMaterial({ color: 0x8fa3c8, transparent: true, opacity: 0.5 });
    this.addPart(new THREE.SphereBufferGeometry(0.3, 20, 12).scale(1.2, 0.7, 1), shell, 0, 0, 0);
    this.addPart(new THREE.SphereBufferGeometry(0.13, 12, 8), dark, 0, -0.08, 0.24);
    for (const x of [-0.45, 0.45]) {
      for (const z of [-0.35, 0.35]) {
        const arm = new THREE.BoxBufferGeometry(0.57, 0.05, 0.06).rotateY(-Math.atan2(z, x));
        this.addPart(arm, shell, x / 2, 0.06, z / 2);
        this.addPart(new THREE.CylinderBufferGeometry(0.26, 0.26, 0.02, 16), blur, x, 0.13, z);
      }
    }
    this.model.scale.setScalar(Math.max(0.7, radius / 10));
    this.lamp = new Flats(scene, 1, "SQUARE", GLOW_PAINT, LIGHT);
    scene.add(this.model);
  }

  /**
   * @param {THREE.BufferGeometry} geometry
   * @param {THREE.Material} material
   * @param {number} x
   * @param {number} y
   * @param {number} z
   */
  addPart(geometry, material, x, y, z) {
    const part = new THREE.Mesh(geometry.translate(x, y, z), material);
    part.castShadow = true;
    this.model.add(part);
  }

  /** @param {number} leg */
  waypoint(leg) {
    const { min, max } = this.box;
    const x = THREE.Math.lerp(min.x, max.x, 0.5 + 0.45 * noise(leg, 1));
    return new THREE.Vector3(x, max.y - 0.9 + 0.5 * noise(leg, 2), 1.5 * noise(leg, 3));
  }

  /** @param {Moment} moment */
  draw({ time }) {
    const leg = Math.floor(time / DRONE_LEG_SECONDS);
    const share = time / DRONE_LEG_SECONDS - leg;
    const [from, to] = [this.waypoint(leg), this.waypoint(leg + 1)];
    const { position, rotation, scale } = this.model;
    position.lerpVectors(from, to, THREE.Math.smoothstep(share, 0, 1));
    position.y += 0.15 * Math.sin(2.5 * time);
    rotation.set(0.25, 0, 0.3 * Math.tanh(from.x - to.x) * Math.sin(Math.PI * share));
    if (time % 1 < 0.5) {
      const lamp = new THREE.Vector3(0, 0.26, 0.1).multiply(scale).add(position);
      this.lamp.add(lamp, lamp, {
        color: new THREE.Color(0xff2030),
        alpha: 1.5,
        size: 0.35 * scale.x,
        pixels: 0,
      });
    }
    this.lamp.upload();
  }
}
