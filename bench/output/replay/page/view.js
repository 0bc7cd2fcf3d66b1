// The 3D picture and its camera.
"use strict";

const FIELD_OF_VIEW = 35; // degrees, from top to bottom

class View {
  /**
   * @param {Film} film
   * @param {Survey} survey
   * @param {() => void} onChange called when the picture is out of date
   */
  constructor(film, survey, onChange) {
    const canvas = /** @type {HTMLCanvasElement} */ (element("picture"));
    this.film = film;
    this.survey = survey;
    this.renderer = rendererOn(canvas);
    canvas.addEventListener("webglcontextlost", () => (element("lost").hidden = false));
    // The shadows of three.js r111 keep buffers of the lost context, so only a new renderer is whole.
    canvas.addEventListener("webglcontextrestored", () => {
      element("lost").hidden = true;
      this.renderer.dispose();
      this.renderer = rendererOn(canvas);
      this.resize();
      onChange();
    });
    this.camera = new THREE.PerspectiveCamera(FIELD_OF_VIEW);
    this.controls = new THREE.OrbitControls(this.camera, canvas);
    this.controls.enableKeys = false;
    this.controls.screenSpacePanning = true;
    this.controls.addEventListener("change", onChange);
    this.controls.addEventListener("start", () => (this.moved = true));
    /** Until the viewer moves it, the camera frames the action by itself. */
    this.moved = false;
    this.cutaway = new Cutaway(film, survey);
    this.cuts = true;
    this.shakes = true;
    /** The row of the body that the camera follows, or -1. */
    this.followed = -1;
    /** Where that body was in the last picture. The camera moves as it does, so a pan lasts. */
    this.followedAt = new THREE.Vector3();

    const scene = (this.scene = new THREE.Scene());
    scene.background = backdrop();
    addLights(scene, survey);
    if (!survey.isGame) addGrid(scene, survey);
    /** @type {{draw(moment: Moment): void}[]} */
    this.layers = [
      new Bodies(scene, film, survey, this.cutaway),
      new Meshes(scene, film, this.cutaway),
      new Ropes(scene, survey),
      new Joints(scene),
      new Beams(scene),
      new Sweeps(scene, film.fixed),
      new Trails(scene, film, survey),
      new Rings(scene, film.fixed.blasts),
      ...(survey.isGame ? [new Drone(scene, survey)] : []),
    ];
    this.resize();
    this.frameAction(0);
    new ResizeObserver(() => {
      this.resize();
      onChange();
    }).observe(element("field"));
  }

  resize() {
    const width = Math.max(1, element("field").clientWidth);
    const height = Math.max(1, element("field").clientHeight);
    this.renderer.setPixelRatio(Math.min(2, devicePixelRatio));
    this.renderer.setSize(width, height, false);
    this.camera.aspect = width / height;
    flatUniforms.pixel.value = (2 * Math.tan(THREE.Math.degToRad(FIELD_OF_VIEW / 2))) / height;
  }

  /**
   * Looks at the action's broad side, from just far enough to see all of it.
   * @param {number} time
   */
  frameAction(time) {
    const { box, radius } = this.survey;
    const { x, y, z } = box.getSize(new THREE.Vector3());
    const seen = boxWithBlasts(box, this.film.fixed.blasts, time);
    const [centre, size] = [seen.getCenter(new THREE.Vector3()), seen.getSize(new THREE.Vector3())];
    const flat = Math.min(x, z) < 0.35 * Math.max(x, y, z);
    const turn = (z > 1.5 * x ? -Math.PI / 2 : 0) + (flat ? 0.25 : 0.35);
    const back = new THREE.Vector3().setFromSphericalCoords(1, flat ? 1.36 : 0.95, turn);
    const right = new THREE.Vector3(0, 1, 0).cross(back).normalize();
    const up = back.clone().cross(right);
    const slope = Math.tan(THREE.Math.degToRad(FIELD_OF_VIEW / 2)) / 1.06;
    let distance = 1.2 * radius;
    for (let corner = 0; corner < 8; corner++) {
      const at = new THREE.Vector3(corner & 1, (corner >> 1) & 1, corner >> 2)
        .subScalar(0.5)
        .multiply(size);
      const aside = Math.max(Math.abs(at.dot(up)), Math.abs(at.dot(right)) / this.camera.aspect);
      distance = Math.max(distance, at.dot(back) + (aside + 0.3) / slope);
    }
    this.controls.target.copy(centre);
    this.camera.position.copy(centre).addScaledVector(back, distance);
    this.camera.lookAt(centre);
  }

  /**
   * Moves the camera round its target, for the keyboard.
   * @param {number} turn radians
   * @param {number} tilt radians
   * @param {number} zoom a factor on the distance
   */
  orbit(turn, tilt, zoom) {
    const { position } = this.camera;
    const place = new THREE.Spherical().setFromVector3(position.sub(this.controls.target));
    place.set(place.radius * zoom, place.phi + tilt, place.theta + turn).makeSafe();
    position.setFromSpherical(place).add(this.controls.target);
    this.controls.update();
    this.moved = true;
  }

  /**
   * Moves the camera and its target across the picture, for the keyboard.
   * @param {number} right a share of the distance between them
   * @param {number} up
   */
  pan(right, up) {
    const { position, quaternion } = this.camera;
    const shift = new THREE.Vector3(right, up, 0).applyQuaternion(quaternion);
    shift.multiplyScalar(position.distanceTo(this.controls.target));
    position.add(shift);
    this.controls.target.add(shift);
    this.controls.update();
    this.moved = true;
  }

  /**
   * The next picture has that body in its middle.
   * @param {number} row or -1 for none
   */
  follow(row) {
    this.followed = row;
    this.followedAt.copy(this.controls.target);
    this.moved ||= row >= 0;
  }

  reset() {
    this.follow(-1);
    this.moved = false;
  }

  /** @param {Moment} moment */
  draw(moment) {
    const { camera } = this;
    const { target } = this.controls;
    if (!this.moved) this.frameAction(moment.time);
    if (this.followed >= 0) {
      const shift = positionAt(moment, this.followed).sub(this.followedAt);
      this.followedAt.add(shift);
      target.add(shift);
      camera.position.add(shift);
    }
    const eye = camera.position.clone();
    const distance = eye.distanceTo(target);
    camera.near = distance / 50;
    camera.far = 20 * (distance + this.survey.radius);
    camera.updateProjectionMatrix();
    flatUniforms.time.value = moment.time % (200 * Math.PI); // a whole number of every period
    this.cutaway.update(
      moment,
      this.cuts ? eye : null,
      this.followed >= 0 ? [this.followedAt] : [],
    );
    for (const layer of this.layers) layer.draw(moment);

    const shake = this.shakes ? shakeAt(this.film.fixed.blasts, moment) : 0;
    camera.translateX(shake * noise(moment.time, 1)).translateY(shake * noise(moment.time, 2));
    this.renderer.render(this.scene, camera);
    camera.position.copy(eye);
  }
}

/** @param {HTMLCanvasElement} canvas */
function rendererOn(canvas) {
  const renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
  renderer.gammaOutput = true;
  renderer.gammaFactor = 2.2;
  renderer.shadowMap.enabled = true;
  renderer.shadowMap.type = THREE.PCFSoftShadowMap;
  return renderer;
}

/** A dark sky, lighter toward the middle. */
function backdrop() {
  const canvas = Object.assign(document.createElement("canvas"), { width: 256, height: 256 });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const gradient = context.createRadialGradient(128, 110, 0, 128, 110, 200);
  gradient.addColorStop(0, "#1f2942");
  gradient.addColorStop(1, "#0a0d17");
  context.fillStyle = gradient;
  context.fillRect(0, 0, 256, 256);
  const texture = new THREE.CanvasTexture(canvas);
  texture.encoding = THREE.GammaEncoding;
  return texture;
}
