// The demolition game's screen: its goals over the field, and the stream beside it.
"use strict";

const COMMENT_KINDS = ["stage", "core", "dance", "bad-press"];
const DONATION_CAUSES = ["blocks", "core", "note"];
const MARK_PLACE = 12; // percent of the lane's width, from the left
const JUDGEMENT_SECONDS = 0.6;

/**
 * A viewer's name, always in the same colour.
 * @param {number} text
 */
function viewerName(text) {
  const name = make("b", "name", recording.texts[text]);
  name.style.color = `hsl(${(text * 67) % 360} 80% 74%)`;
  return name;
}

class Stream {
  constructor() {
    element("stream").hidden = false;
    element("goals").hidden = false;
    /** The step that the text is of. */
    this.step = -1;
  }

  /** @param {Moment} moment */
  draw(moment) {
    const { now } = moment;
    if (now.clock.step[0] !== this.step) {
      this.step = now.clock.step[0];
      this.drawGoals(now.game);
      this.drawAudience(now.game);
      this.drawFeeds(now);
    }
    this.drawLane(moment);
  }

  /** @param {GameTable} game */
  drawGoals(game) {
    const { texts } = recording;
    const state = texts[game.state[0]];
    setText("level", texts[game.level[0]]);
    setText("level-name", texts[game.level_name[0]]);
    setText("taps", `${game.taps_left[0]} / ${game.taps[0]}`);
    setText("cores", `${game.cores_destroyed[0]} / ${game.cores[0]}`);
    setText("shield", game.shield[0] > game.hype[0] ? `until hype ${game.shield[0]}` : "down");
    setText("state", state);
    element("state").hidden = state === "playing";
  }

  /** @param {GameTable} game */
  drawAudience(game) {
    const quota = game.quota[0];
    setText("viewers", wholeNumbers.format(game.viewers[0]));
    setText("total", wholeNumbers.format(game.total[0]));
    setText("quota", quota > 0 ? `of ${wholeNumbers.format(quota)}` : "no quota");
    element("quota-bar").style.width =
      `${quota > 0 ? Math.min(100, (100 * game.total[0]) / quota) : 100}%`;
    setText("hype", String(game.hype[0]));
    setText("multiplier", `hammer ×${Number(game.multiplier[0].toFixed(2))}`);
    element("hype-bar").style.width = `${100 * game.hype_progress[0]}%`;
    setText("tempo", `${game.tempo[0]} bpm · ${recording.texts[game.phrase[0]]}`);
    setText("combo", `combo ${game.combo[0]}`);
  }

  /** @param {Frame} frame */
  drawFeeds({ comments, donations }) {
    element("comments").replaceChildren(
      ...Array.from({ length: comments.count }, (_, row) =>
        make(
          "li",
          COMMENT_KINDS[comments.kind[row]],
          viewerName(comments.viewer[row]),
          " ",
          recording.texts[comments.text[row]],
        ),
      ),
    );
    element("donations").replaceChildren(
      ...Array.from({ length: donations.count }, (_, row) =>
        make(
          "li",
          `spread ${DONATION_CAUSES[donations.kind[row]]}`,
          viewerName(donations.viewer[row]),
          make("span", "amount", `+${wholeNumbers.format(donations.amount[row])}`),
        ),
      ),
    );
  }

  /** @param {Moment} moment */
  drawLane({ now: { notes, game }, next, blend, time }) {
    const numbers = next.notes.number.subarray(0, next.notes.count);
    element("notes").replaceChildren(
      ...Array.from({ length: notes.count }, (_, row) => {
        const later =
          next.notes.position[numbers.indexOf(notes.number[row])] ?? notes.position[row];
        const position = THREE.Math.lerp(notes.position[row], later, blend);
        const multiplier = notes.multiplier[row];
        const note = make("i", `times-${multiplier}`, multiplier > 1 ? `×${multiplier}` : "");
        note.style.left = `${MARK_PLACE + (100 - MARK_PLACE) * position}%`;
        return note;
      }),
    );
    const judgement = recording.texts[game.judgement[0]];
    const fade = Math.max(0, 1 - (time - game.judged_at[0]) / JUDGEMENT_SECONDS);
    setText("judgement", judgement);
    element("judgement").className = judgement;
    element("judgement").style.opacity = String(Math.min(1, 2 * fade));
    element("mark").style.left = `${MARK_PLACE}%`;
  }
}
