// The text over the picture. Whatever comes from a scene is set as text, and never as markup.
"use strict";

const MAX_ROPE_READINGS = 4;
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

  /** @param {Moment} moment */
  draw(moment) {
    const { clock, ropes } = moment.now;
    element("slow").hidden = clock.time_scale[0] >= 1;
    setText("slow", `Slow motion ×${clock.time_scale[0].toFixed(1)}`);
    const shown = ropes.count <= MAX_ROPE_READINGS ? ropes.count : 0;
    element("readings").replaceChildren(
      ...Array.from({ length: shown }, (_, row) => {
        const name = recording.texts[ropes.name[row]] || `rope ${ropes.index[row]}`;
        const reading = ropes.points[row] ? `${roughNumbers.format(ropes.tension[row])} N` : "off";
        return make("div", "spread", make("span", "name", name), make("b", "", reading));
      }),
    );
    element("labels").replaceChildren(...this.labels(moment));
  }

  /** @param {Moment} moment */
  *labels(moment) {
    const { bodies, jumpers } = moment.now;
    const { texts } = recording;
    for (const row of this.survey.labelled) {
      if (bodies.shape[row] === SHAPE.none) continue;
      const top = positionAt(moment, row);
      top.y += reachOf(bodies, row, THREE.Object3D.DefaultUp);
      yield* this.label(top, texts[bodies.name[row]], bodyDetails(bodies, row));
    }
    for (let row = 0; row < jumpers.count && jumpers.count <= MAX_LABELS; row++) {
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
