// The text over the picture. Whatever comes from a scene is set as text, and never as markup.
"use strict";

const MAX_ROPE_READINGS = 4;
const MOST_UNNAMED_JUMPERS = 12; // that get a label
const HIGHEST_LIFT = 160; // pixels
const wholeNumbers = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const roughNumbers = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(string | Node)} children strings become text
 */
function make(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/**
 * @param {string} id
 * @param {string} text
 */
function setText(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

/**
 * A label's second line: its hook, health and ammunition.
 * @param {BodyTable} bodies
 * @param {number} row
 */
function bodyDetails(bodies, row) {
  return [
    recording.texts[bodies.hook[row]],
    bodies.role[row] === ROLE.player && `${Math.ceil(100 * bodies.health[row])}%`,
    bodies.rounds[row] > 0 && `${wholeNumbers.format(bodies.rounds[row] - 1)} rounds`,
  ]
    .filter(Boolean)
    .join(" · ");
}

class Panels {
  /**
   * @param {Survey} survey
   * @param {THREE.Camera} camera
   */
  constructor(survey, camera) {
    this.survey = survey;
    this.camera = camera;
    setText("title", document.title);
    element("notices").append(
      ...recording.notices.map((text) =>
        make("li", "", `${text[0].toUpperCase()}${text.slice(1)}.`),
      ),
    );
    element("legend").hidden = !survey.hasRopes;
    element("ramp").style.background = `linear-gradient(to right, ${TENSION_COLORS.join()})`;
    setText("full-tension", `${roughNumbers.format(survey.fullTension)} N`);
  }

  /**
   * @param {Moment} moment
   * @param {number} followed the row of a body, or -1
   */
  draw(moment, followed) {
    const { clock, ropes } = moment.now;
    element("slow").hidden = clock.time_scale[0] >= 1;
    setText("slow", `Slow motion ×${clock.time_scale[0].toFixed(1)}`);
    const shown = Math.min(ropes.count, MAX_ROPE_READINGS);
    element("readings").replaceChildren(
      ...Array.from({ length: shown }, (_, row) => {
        const name = recording.texts[ropes.name[row]] || `rope ${ropes.index[row]}`;
        const reading = ropes.points[row] ? `${roughNumbers.format(ropes.tension[row])} N` : "off";
        return make("div", "spread", make("span", "name", name), make("b", "", reading));
      }),
      make(
        "small",
        "",
        ropes.count > shown ? `and ${wholeNumbers.format(ropes.count - shown)} more` : "",
      ),
    );
    const labels = [...this.labels(moment, followed)];
    element("labels").replaceChildren(...labels);
    spreadOut(labels);
  }

  /**
   * The followed body's label comes first, so that it always has room.
   * @param {Moment} moment
   * @param {number} followed
   */
  *labels(moment, followed) {
    const { bodies, jumpers } = moment.now;
    const { texts } = recording;
    for (const row of new Set([followed, ...this.survey.labelled])) {
      if (row < 0 || bodies.shape[row] === SHAPE.none) continue;
      const top = positionAt(moment, row);
      top.y += reachOf(bodies, row, THREE.Object3D.DefaultUp);
      yield* this.label(top, texts[bodies.name[row]], bodyDetails(bodies, row));
    }
    for (let row = 0; row < jumpers.count; row++) {
      if (row >= MOST_UNNAMED_JUMPERS && !jumpers.name[row]) continue;
      const top = jumperAt(moment, row);
      top.y += JUMPER_RADIUS;
      const details = `${texts[jumpers.phase[row]]} · ${jumpers.altitude[row].toFixed(2)} m`;
      yield* this.label(top, texts[jumpers.name[row]], details);
    }
  }

  /**
   * Gives a label over a point, unless that is out of view.
   * @param {THREE.Vector3} point
   * @param {string} name
   * @param {string} details
   */
  *label(point, name, details) {
    const { x, y, z } = point.project(this.camera);
    if (Math.max(Math.abs(x), Math.abs(y), Math.abs(z)) > 1) return;
    const label = make("div", "label", make("b", "name", name), details);
    label.style.left = `${50 + 50 * x}%`;
    label.style.top = `${50 - 50 * y}%`;
    yield label;
  }
}

/**
 * Moves each label into the field, and lifts it clear of those before it. One that finds no room is
 * taken out.
 * @param {HTMLElement[]} labels
 */
function spreadOut(labels) {
  const field = element("labels").getBoundingClientRect();
  const boxes = labels.map((label) => label.getBoundingClientRect());
  /** @type {DOMRect[]} */
  const taken = [];
  boxes.forEach(({ x, y, width, height }, i) => {
    const left = THREE.Math.clamp(x, field.left, field.right - width);
    const place = new DOMRect(left, Math.max(y, field.top), width, height);
    const inTheWay = taken.filter((other) => other.left < place.right && place.left < other.right);
    for (const other of inTheWay.sort((a, b) => b.bottom - a.bottom))
      if (other.top < place.bottom && place.top < other.bottom) place.y = other.top - height - 1;
    if (place.top < Math.max(field.top, y - HIGHEST_LIFT)) return labels[i].remove();
    taken.push(place);
    labels[i].style.translate = `${place.x - x}px ${place.y - y}px`;
    labels[i].style.setProperty("--lift", `${Math.max(0, y - place.y)}px`);
  });
}
