// Playback and its controls. This file comes last, and starts the page.
"use strict";

const HOLD_SECONDS = 1.5; // on the last frame, before playing again
const PAN_STEP = 0.04; // of the camera's distance

class Player {
  constructor() {
    this.film = new Film();
    const survey = surveyFilm(this.film);
    this.stream = survey.isGame ? new Stream() : null;
    this.view = new View(this.film, survey, () => this.requestDraw());
    this.panels = new Panels(survey, this.view.camera);
    this.scrubber = /** @type {HTMLInputElement} */ (element("scrubber"));
    this.speed = /** @type {HTMLSelectElement} */ (element("speed"));
    this.follow = /** @type {HTMLSelectElement} */ (element("follow"));
    this.cutaway = /** @type {HTMLInputElement} */ (element("cutaway"));
    this.time = 0;
    this.playing = false;
    /** Of the last picture while playing, in milliseconds. */
    this.drawnAt = 0;

    const { bodies } = this.film.now.seek(0);
    for (const row of survey.named)
      this.follow.add(new Option(recording.texts[bodies.name[row]], String(row)));
    element("following").hidden = survey.named.length === 0;
    this.scrubber.max = String(this.film.duration);
    this.listen();

    const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
    this.view.shakes = !calm;
    if (!this.seekToAddress()) this.play(!calm);
  }

  listen() {
    element("play").addEventListener("click", () => this.play(!this.playing));
    element("reset").addEventListener("click", () => this.resetCamera());
    this.scrubber.addEventListener("input", () => this.seek(this.scrubber.valueAsNumber));
    addEventListener("hashchange", () => this.seekToAddress());
    this.follow.addEventListener("change", () => {
      this.view.follow(Number(this.follow.value));
      this.requestDraw();
    });
    this.cutaway.addEventListener("change", () => this.requestDraw());
    /** @type {Record<string, () => void>} */
    const keys = {
      " ": () => this.play(!this.playing),
      ArrowLeft: () => this.step(-1),
      ArrowRight: () => this.step(1),
      PageUp: () => this.seek(Math.min(this.time, this.film.duration) - 1),
      PageDown: () => this.seek(this.time + 1),
      Home: () => this.seek(0),
      End: () => this.seek(this.film.duration),
      ArrowUp: () => this.changeSpeed(1),
      ArrowDown: () => this.changeSpeed(-1),
      a: () => this.view.orbit(-0.1, 0, 1),
      d: () => this.view.orbit(0.1, 0, 1),
      w: () => this.view.orbit(0, -0.1, 1),
      s: () => this.view.orbit(0, 0.1, 1),
      j: () => this.view.pan(-PAN_STEP, 0),
      l: () => this.view.pan(PAN_STEP, 0),
      i: () => this.view.pan(0, PAN_STEP),
      k: () => this.view.pan(0, -PAN_STEP),
      e: () => this.view.orbit(0, 0, 1 / 1.15),
      q: () => this.view.orbit(0, 0, 1.15),
      c: () => this.cutaway.click(),
      r: () => this.resetCamera(),
    };
    listenToKeys({
      ...keys,
      "Shift+ArrowLeft": keys.j,
      "Shift+ArrowRight": keys.l,
      "Shift+ArrowUp": keys.i,
      "Shift+ArrowDown": keys.k,
    });
  }

  /** Pauses at the time in the address, if it has one, and says whether it has. */
  seekToAddress() {
    const time = parseFloat(new URLSearchParams(location.hash.slice(1)).get("t") ?? "");
    if (!Number.isNaN(time)) this.seek(time);
    return !Number.isNaN(time);
  }

  /** @param {boolean} playing */
  play(playing) {
    if (playing && this.time >= this.film.duration) this.time = 0;
    this.playing = playing && this.film.duration > 0;
    this.drawnAt = performance.now();
    setText("play", this.playing ? "Pause" : "Play");
    this.requestDraw();
  }

  /**
   * Pauses at a time.
   * @param {number} time
   */
  seek(time) {
    this.time = THREE.Math.clamp(time, 0, this.film.duration);
    this.play(false);
  }

  /** @param {number} frames */
  step(frames) {
    this.seek(this.film.times[this.film.frameAt(this.time) + frames] ?? this.time);
  }

  /** @param {number} places */
  changeSpeed(places) {
    const { speed } = this;
    speed.selectedIndex = THREE.Math.clamp(speed.selectedIndex + places, 0, speed.length - 1);
  }

  resetCamera() {
    this.follow.selectedIndex = 0;
    this.view.reset();
    this.requestDraw();
  }

  /** A paused page draws only when something changes. It is busy until it has. */
  requestDraw() {
    if (document.body.ariaBusy === "true") return;
    document.body.ariaBusy = "true";
    requestAnimationFrame(() => {
      document.body.ariaBusy = "false";
      if (this.playing) this.advance();
      this.draw();
    });
  }

  advance() {
    const now = performance.now();
    // A hidden tab gets no frames, and goes on from where it was.
    const seconds = Math.min(0.5, (now - this.drawnAt) / 1000);
    this.drawnAt = now;
    this.time += seconds * (this.time < this.film.duration ? Number(this.speed.value) : 1);
    if (this.time > this.film.duration + HOLD_SECONDS) this.time = 0;
    this.requestDraw();
  }

  draw() {
    const { duration } = this.film;
    const moment = this.film.momentAt(Math.min(this.time, duration));
    this.view.cuts = this.cutaway.checked;
    this.view.draw(moment);
    this.panels.draw(moment, this.view.followed);
    this.stream?.draw(moment);
    this.scrubber.value = String(moment.time);
    setText("time", `${moment.time.toFixed(2)} / ${duration.toFixed(2)} s`);
    setText("step", `step ${wholeNumbers.format(moment.now.clock.step[0])}`);
  }
}

const player = document.createElement("canvas").getContext("webgl") && new Player();
if (!player)
  element("notices").append(
    make("li", "", "This page needs WebGL, which the browser does not offer."),
  );
