// Ropes, beams and trails.
"use strict";

/** From slack to the survey's full tension. The legend has the same stops. */
const TENSION_COLORS = ["#4d8dff", "#3fdcc0", "#ffe14d", "#ff4d4d"];
const BEAM_HUES = [0.08, 0.5, 0.33, 0.95];
const BOLD_PATHS = 16;
const TRAIL_SECONDS = 2.5;
const TRAIL_SEGMENTS = 250;

/**
 * Calls `visit` with the points of each rope or path at a moment. A row is blended with the same row
 * of the next frame only if they agree in every column of `keys`.
 * @template {string} Key
 * @param {[Table<Key | "points">, PointTable]} now
 * @param {[Table<Key | "points">, PointTable]} next
 * @param {number} blend
 * @param {Key[]} keys
 * @param {(row: number, points: THREE.Vector3[], count: number) => void} visit
 */
function eachLine([lines, points], [nextLines, nextPoints], blend, keys, visit) {
  /** @type {THREE.Vector3[]} */
  const blended = [];
  const other = new THREE.Vector3();
  for (let row = 0, first = 0, nextFirst = 0; row < lines.count; row++) {
    const count = lines.points[row];
    const same =
      row < nextLines.count &&
      nextLines.points[row] === count &&
      keys.every((key) => lines[key][row] === nextLines[key][row]);
    for (let i = 0; i < count; i++) {
      blended[i] = pointAt(points, first + i, blended[i]);
      if (same) blended[i].lerp(pointAt(nextPoints, nextFirst + i, other), blend);
    }
    if (count > 1) visit(row, blended, count);
    first += count;
    nextFirst += nextLines.points[row];
  }
}

const CORD_PAINT = "gl_FragColor = vec4(vTint.rgb * (1.0 - 0.4 * vAt.y * vAt.y), 1.0);";
const PIN_PAINT = `
  if (length(vAt) > 1.0) discard;
  gl_FragColor = vec4(length(vAt) > 0.55 ? vTint.rgb : vec3(1.0), 1.0);`;

class Ropes {
  /**
   * @param {THREE.Scene} scene
   * @param {Survey} survey
   */
  constructor(scene, survey) {
    this.fullTension = survey.fullTension;
    this.stops = TENSION_COLORS.map((color) => new THREE.Color(color));
    this.cords = new Flats(scene, capacityOf("rope_points"), "STRIP", CORD_PAINT);
    this.anchors = new Flats(scene, capacityOf("ropes"), "SQUARE", PIN_PAINT);
  }

  /** @param {Moment} moment */
  draw({ now, next, blend }) {
    const few = now.ropes.count <= 32;
    const color = new THREE.Color();
    const cord = { color, alpha: 1, size: 0.012, pixels: few ? 1.8 : 0.7 };
    const anchor = { color, alpha: 1, size: 0.03, pixels: few ? 6 : 1.5 };
    const last = this.stops.length - 1;
    eachLine(
      [now.ropes, now.rope_points],
      [next.ropes, next.rope_points],
      blend,
      ["index", "generation"],
      (row, points, count) => {
        const place = last * Math.min(1, Math.abs(now.ropes.tension[row]) / this.fullTension);
        const stop = Math.min(last - 1, Math.floor(place));
        color.copy(this.stops[stop]).lerp(this.stops[stop + 1], place - stop);
        for (let i = 1; i < count; i++) this.cords.add(points[i - 1], points[i], cord);
        this.anchors.add(points[0], points[0], anchor);
      },
    );
    this.cords.upload();
    this.anchors.upload();
  }
}

// vExtra has the distance along the path at each end of the segment, and the path's length. The
// gradient spans the whole path, and the pattern runs on round each bounce.
const BEAM_PAINT = `
  float along = mix(vExtra.x, vExtra.y, 0.5 + 0.5 * vAt.x);
  float share = along / max(vExtra.z, 1e-6);
  vec3 color = mix(vTint.rgb, mix(vTint.rgb, vec3(0.85, 0.15, 1.0), 0.7), share);
  float pattern = 0.75 + 0.25 * sin(4.0 * along - 25.0 * time);
  float near = 1.0 - abs(vAt.y);
  float core = smoothstep(0.7, 1.0, near);
  gl_FragColor = vec4(color + 0.1 * core * vTint.a,
                      vTint.a * pattern * (1.0 - 0.55 * share) * (0.55 * near * near + 0.7 * core));`;

class Beams {
  /** @param {THREE.Scene} scene */
  constructor(scene) {
    this.rays = new Flats(scene, capacityOf("path_points"), "STRIP", BEAM_PAINT, LIGHT);
    this.sparks = new Flats(scene, capacityOf("path_points"), "SQUARE", GLOW_PAINT, LIGHT);
  }

  /** @param {Moment} moment */
  draw({ now, next, blend }) {
    const { paths } = now;
    // Light adds up, so a crowd of beams is drawn faint. The first, and lasers, stand out.
    const crowd = Math.min(1, (150 / now.path_points.count) ** 0.75);
    const color = new THREE.Color();
    const bright = { color, alpha: 1, size: 0.09, pixels: 6 };
    const faint = { color, alpha: crowd, size: 0, pixels: 2 };
    eachLine(
      [paths, now.path_points],
      [next.paths, next.path_points],
      blend,
      ["source", "laser", "route"],
      (row, points, count) => {
        const laser = paths.laser[row] > 0;
        const bold =
          crowd > 0.5 || (laser ? paths.count < 200 : row < BOLD_PATHS && paths.source[row] === 0);
        if (laser) color.set(teamColor(paths.team[row]));
        else color.setHSL(bold ? BEAM_HUES[paths.source[row] % BEAM_HUES.length] : 0.58, 1, 0.55);
        this.drawPath(points, count, paths.hits[row], bold ? bright : faint);
      },
    );
    this.rays.upload();
    this.sparks.upload();
  }

  /**
   * @param {THREE.Vector3[]} points
   * @param {number} count
   * @param {number} hits
   * @param {Parameters<Flats["add"]>[2]} pen
   */
  drawPath(points, count, hits, pen) {
    let length = 0;
    for (let i = 1; i < count; i++) length += points[i].distanceTo(points[i - 1]);
    const spark = { ...pen, size: 3 * pen.size, pixels: 2.4 * pen.pixels };
    for (let i = 1, from = 0; i < count; i++) {
      const to = from + points[i].distanceTo(points[i - 1]);
      this.rays.add(points[i - 1], points[i], pen, from, to, length);
      if (i <= hits) this.sparks.add(points[i], points[i], spark);
      from = to;
    }
  }
}

/** Where a few bodies have just been. */
class Trails {
  /**
   * @param {THREE.Scene} scene
   * @param {Film} film
   * @param {Survey} survey
   */
  constructor(scene, film, survey) {
    this.film = film;
    this.trails = survey.trails;
    this.strips = new Flats(
      scene,
      MAX_TRAILS * TRAIL_SEGMENTS,
      "STRIP",
      "gl_FragColor = vec4(vTint.rgb, vTint.a * (1.0 - vAt.y * vAt.y));",
      LIGHT,
    );
  }

  /** @param {Moment} moment */
  draw(moment) {
    const { times } = this.film;
    const newest = this.film.frameAt(moment.time);
    const oldest = Math.max(
      this.film.frameAt(moment.time - TRAIL_SECONDS),
      newest - TRAIL_SEGMENTS + 1,
    );
    const pen = { color: new THREE.Color(0xbcd4ff), alpha: 0, size: 0, pixels: 1.6 };
    for (const { row, points } of this.trails) {
      if (moment.now.bodies.shape[row] === SHAPE.none) continue;
      let head = positionAt(moment, row);
      for (let frame = newest; frame >= oldest; head = points[frame--]) {
        pen.alpha = 0.55 * Math.max(0, 1 - (moment.time - times[frame]) / TRAIL_SECONDS);
        this.strips.add(head, points[frame], pen);
      }
    }
    this.strips.upload();
  }
}
