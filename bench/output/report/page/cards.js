// What every plot has: colours, an axis, ratios between machines, its wrong results, and its figures
// as a table that a keyboard and a screen reader can reach.
"use strict";

/** @typedef {{colour: string, line?: "solid" | "dashed" | "dotted"}} Ink the colour is in CSS */
/** @typedef {{title: string, format: Format, base?: number, whole?: boolean}} Axis logarithmic with a `base` */
/** @typedef {{at: number, text: string, ink: Ink}} Mark a line across the x axis */

/**
 * One figure of a plot.
 * @typedef {object} DatumFacts
 * @property {Machine} machine
 * @property {string} series
 * @property {Case[]} sources its own case, and then any that it was divided by
 * @property {string} [remark]
 * @property {string} [ratio] to the first machine, as `withRatios` sets it
 * @property {Ink} [ink]
 */
/** @typedef {DatumFacts & Figure} Datum */

/**
 * @typedef {object} Caption
 * @property {string} title
 * @property {string} [note]
 * @property {Mark[]} [marks]
 * @property {boolean} [ratios] whether a ratio between machines means anything
 */

const PALETTE_SIZE = 8;
const GOLDEN_ANGLE = 137.508; // degrees of hue, which keep any number of colours apart
const NEUTRAL = { colour: "var(--neutral)" };
const MUTED = { colour: "var(--muted)" };

/** The cases that some plot shows, by their `repetitions`, which a copy of a case shares. */
const plotted = new Set();

/** @type {(index: number) => Ink} */
const seriesInk = (index) => ({
  colour:
    index < PALETTE_SIZE
      ? `var(--series-${index})`
      : `hsl(${(index * GOLDEN_ANGLE) % 360} ${index % 2 ? 85 : 50}% var(--further-lightness))`,
});

/** @type {(c: Case, figure?: Figure) => Datum} */
const datumOf = (c, figure = c.rate) => ({
  machine: c.machine,
  series: "",
  sources: [c],
  ...figure,
});

/** @type {(datum: Datum) => string} */
const seriesLabel = ({ machine, series }) => joined([machine.label, series]);

/** @type {(cases: Case[]) => Axis} */
const rateAxis = (cases) => ({
  title: `${cases.find((c) => !c.fault)?.unit ?? "items"} per second`,
  format: rateText,
});

/** @param {Ink} ink */
function swatchOf({ colour, line }) {
  const swatch = element("span", line ? "swatch line" : "swatch");
  if (line) swatch.style.borderTop = `2px ${line} ${colour}`;
  else swatch.style.background = colour;
  return swatch;
}

/**
 * @param {Datum} datum
 * @param {Format} format
 */
function valueText(datum, format) {
  return isKnown(datum) ? format(datum.value) : datum.sources[0]?.fault ? "WRONG" : "no figure";
}

/**
 * @param {Figure} figure
 * @param {Format} format
 */
function rangeText({ low, high }, format) {
  return low < high ? `${format(low)} to ${format(high)}` : "";
}

/**
 * A new suite may change a case's work, and then its checksum changes too.
 * @param {Datum} a
 * @param {Datum} b
 */
function isSameWork(a, b) {
  const [first, second] = [a, b].map(({ sources }) => sources[0]?.summary.checksum);
  return a.machine.suite === b.machine.suite || (Boolean(first) && first === second);
}

/**
 * Gives each datum its ratio to the first machine that has the same one.
 * @template {Datum} Item
 * @param {Item[]} items in the order of the machines
 * @param {(item: Item) => string} keyOf
 * @returns {Item[]}
 */
function withRatios(items, keyOf) {
  const compared = groupsOf(items.filter(isKnown), keyOf).filter((alike) =>
    alike.some(({ machine }) => machine !== alike[0].machine),
  );
  const bases = new Map(compared.map(([base]) => [keyOf(base), base]));
  return items.map((item) => {
    const base = bases.get(keyOf(item));
    if (!base || !isKnown(item) || !base.value) return item;
    const ratio = isSameWork(item, base) ? timesText(item.value / base.value) : "other work";
    return { ...item, ratio };
  });
}

/**
 * Round values from `least` to `most`, and no more than `limit` of them.
 * @param {Axis} axis
 * @param {number} least
 * @param {number} most
 * @param {number} limit
 */
function ticksOf({ base }, least, most, limit) {
  /** @type {(first: number, last: number) => number[]} */
  const whole = (first, last) =>
    Array.from({ length: Math.floor(last) - Math.ceil(first) + 1 }, (_, i) => Math.ceil(first) + i);
  if (!base) {
    const power = 10 ** Math.floor(Math.log10((most - least) / limit));
    const step = power * ([1, 2, 5].find((k) => k * power * limit > most - least) ?? 10);
    return whole(least / step, most / step).map((i) => i * step);
  }
  const powers = whole(Math.log(least) / Math.log(base) - 1, Math.log(most) / Math.log(base));
  const choices = (
    base === 10 ? [[1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1, 3], [1]] : [[1, 2], [1]]
  ).map((factors) =>
    distinct(powers.flatMap((power) => factors.map((factor) => factor * base ** power))).filter(
      (value) => value >= least && value <= most,
    ),
  );
  const ticks = choices.find(({ length }) => length <= limit) ?? choices[choices.length - 1];
  return ticks.filter((_, i) => i % Math.ceil(ticks.length / limit) === 0);
}

/**
 * On a narrow card each row becomes a paragraph, and each cell is then led by its heading. A column
 * that is empty is left out.
 * @param {string[]} headings
 * @param {string[][]} rows
 */
function tableOf(headings, rows) {
  const columns = [...headings.keys()].filter((i) => rows.some((cells) => cells[i]));
  const head = columns.map((i) => element("th", "", [headings[i]]));
  const body = rows.map((cells) =>
    columns.map((i) => {
      const cell = element("td", cells[i] === "WRONG" ? "fault" : "", cells[i] ? [cells[i]] : []);
      cell.dataset.heading = headings[i];
      return cell;
    }),
  );
  return element(
    "table",
    "",
    [head, ...body].map((cells) => element("tr", "", cells)),
  );
}

/** @param {Case[]} cases */
function faultNotices(cases) {
  const texts = cases
    .filter((c) => c.fault)
    .map((c) => `Wrong result, so no figure: ${joined([c.machine.label, c.name, c.fault], ": ")}`);
  return distinct(texts).map((text) => element("p", "wrong", [text]));
}

/**
 * Says when a plot's figures are from quick runs, and whose they are.
 * @param {Case[]} cases
 */
function quickText(cases) {
  const quick = cases.filter((c) => c.file.context.quick === true);
  const owners = joined(distinct(quick.map((c) => c.machine.label)));
  return quick.length ? joined(["quick run", owners], ": ") : "";
}

/**
 * @template {Datum} Item
 * @param {Caption} caption
 * @param {Item[]} items
 * @param {Axis} axis of their values
 * @param {(item: Item) => string} placeOf an item in the plot
 * @param {HTMLElement[]} picture
 */
function plotCard({ title, note = "" }, items, axis, placeOf, picture) {
  const sources = items.flatMap((item) => item.sources);
  for (const c of sources) plotted.add(c.repetitions);
  const quick = quickText(sources);
  const rows = items.map((item) => [
    joined([placeOf(item), seriesLabel(item)]),
    valueText(item, axis.format),
    rangeText(item, axis.format),
    item.ratio ?? "",
    item.remark ?? "",
  ]);
  return element("figure", "card", [
    element("h3", "", quick ? [title, " ", element("span", "tag", [quick])] : [title]),
    element("p", "note", [note]),
    ...picture,
    ...faultNotices(sources),
    element("details", "figures", [
      element("summary", "", ["Figures"]),
      tableOf([axis.title, "value", "range", "ratio", "note"], rows),
    ]),
  ]);
}

/**
 * Gives a card a row of its own.
 * @param {HTMLElement} card
 */
function widened(card) {
  card.classList.add("wide");
  return card;
}

/**
 * Cards behind a line that opens them. A wrong result among them is never folded away.
 * @param {string} title
 * @param {HTMLElement[]} cards
 * @returns {HTMLElement[]} one fold, unless there are no cards
 */
function folded(title, cards) {
  if (cards.length === 0) return [];
  const fold = element("details", "fold wide", [
    element("summary", "", [title]),
    element("div", "cards", cards),
  ]);
  fold.open = Boolean(fold.querySelector(".wrong"));
  return [fold];
}
