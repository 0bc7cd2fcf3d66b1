// Plots of horizontal bars. They are elements and not a canvas, so that a long name wraps and every
// figure is text.
"use strict";

/** @typedef {Datum & {row: string}} Bar */
/** @typedef {{ticks: number[], shareOf: (value: number) => number}} Ruler */

const MOST_BAR_TICKS = 4;

/** @type {(share: number) => string} */
const cssShare = (share) => `${(100 * share).toFixed(2)}%`;

/**
 * @param {Axis} axis
 * @param {number[]} values that it must reach
 * @returns {Ruler}
 */
function rulerOf(axis, values) {
  const { low, high } = figureOf(values.filter((value) => value > 0));
  const most = high || 1;
  const least = axis.base ? (low || 1) / 2 : 0;
  const scale = axis.base ? Math.log : Number;
  return {
    ticks: ticksOf(axis, least, most, MOST_BAR_TICKS),
    shareOf: (value) => Math.max((scale(value) - scale(least)) / (scale(most) - scale(least)), 0),
  };
}

/**
 * @param {string} className
 * @param {number} from a share of the track
 * @param {number} to
 * @param {Ink} [ink]
 */
function spanOf(className, from, to, ink) {
  const span = element("span", className);
  Object.assign(span.style, { left: cssShare(from), width: cssShare(to - from) });
  if (ink) span.style.background = ink.colour;
  return span;
}

/**
 * The lines of a plot, above its axis. Each track has the ticks' and the marks' lines behind it.
 * @param {Caption & {axis: Axis}} spec
 * @param {Ruler} ruler
 * @param {HTMLElement[]} lines
 */
function barGrid({ axis, marks = [] }, { ticks, shareOf }, lines) {
  const labels = ticks.map((tick) => {
    const label = element("span", "", [axis.format(tick)]);
    label.style.left = cssShare(shareOf(tick));
    return label;
  });
  const title = joined([axis.title, axis.base ? "(log scale)" : ""], " ");
  const marked = marks.map(({ text }) => `the strong line is ${text}`);
  const grid = element("div", "bars", [
    ...lines,
    element("div", "ticks", labels),
    element("div", "axis", [joined([title, ...marked], "; ")]),
  ]);
  const rules = [...marks, ...ticks.map((at) => ({ at, ink: { colour: "var(--rule)" } }))].map(
    ({ at, ink: { colour } }) =>
      `linear-gradient(${colour}, ${colour}) ${cssShare(shareOf(at))} 0 / 1px 100% no-repeat`,
  );
  grid.style.setProperty("--rules", rules.join());
  return grid;
}

/** @type {(bar: Bar, format: Format) => HTMLElement} */
const valueElement = (bar, format) =>
  element("span", bar.sources[0]?.fault ? "value fault" : "value", [valueText(bar, format)]);

/**
 * @param {Bar} bar
 * @param {Ink} ink
 * @param {Ruler} ruler
 * @param {Format} format
 */
function barLine(bar, ink, { shareOf }, format) {
  const track = element("span", "track");
  if (isKnown(bar)) track.append(spanOf("fill", 0, shareOf(bar.value), ink));
  if (bar.low < bar.high) track.append(spanOf("whisker", shareOf(bar.low), shareOf(bar.high)));
  track.title = rangeText(bar, format);
  return element("div", "bar", [
    element("span", "series", [seriesLabel(bar)]),
    track,
    valueElement(bar, format),
    element("span", "ratio", [bar.ratio ?? ""]),
    ...(bar.remark ? [element("span", "remark", [bar.remark])] : []),
  ]);
}

/**
 * Bars with a whisker, grouped in rows. The hue is the machine's, or with one machine the series'.
 * @param {Caption & {axis: Axis, reach?: number[]}} spec `reach` has further values for the axis
 * @param {Bar[]} given
 * @returns {HTMLElement[]} a card, unless there are no bars
 */
function barCard(spec, given) {
  if (given.length === 0) return [];
  const { axis, marks = [], reach = [] } = spec;
  const rows = groupsOf(given, (bar) => bar.row).map((row) => {
    const ordered = groupsOf(row, (bar) => bar.series).flatMap((alike) =>
      alike.sort((a, b) => a.machine.index - b.machine.index),
    );
    return spec.ratios ? withRatios(ordered, (bar) => bar.series) : ordered;
  });
  const bars = rows.flat();
  const ends = bars.flatMap((bar) => [bar.low, bar.high]);
  const ruler = rulerOf(axis, [...ends, ...marks.map((mark) => mark.at), ...reach]);
  const series = distinct(bars.map((bar) => bar.series));
  /** @type {(bar: Bar) => Ink} */
  const inkOf = (bar) =>
    bar.machine.label
      ? seriesInk(bar.machine.index)
      : (bar.ink ?? seriesInk(series.indexOf(bar.series)));
  const lines = rows.map((row) =>
    element("div", "row", [
      element("span", "name", [row[0].row]),
      ...row.map((bar) => barLine(bar, inkOf(bar), ruler, axis.format)),
    ]),
  );
  const grid = barGrid(spec, ruler, lines);
  grid.classList.toggle(
    "grouped",
    rows.some((row) => row.length > 1),
  );
  return [plotCard(spec, bars, axis, (bar) => bar.row, [grid])];
}

/**
 * One bar for each row, made of its series end to end, with their figures below it.
 * @param {Caption & {axis: Axis}} spec
 * @param {Bar[]} parts
 * @returns {HTMLElement[]} a card, unless there are no parts
 */
function stackCard(spec, parts) {
  if (parts.length === 0) return [];
  const { format } = spec.axis;
  const stacks = groupsOf(parts, (part) => joined([part.machine.label, part.row]));
  /** @type {(stack: Bar[]) => number} */
  const sumOf = (stack) => stack.reduce((sum, { value }) => sum + (value || 0), 0);
  const ruler = rulerOf(spec.axis, stacks.map(sumOf));
  const series = distinct(parts.map((part) => part.series));
  const lines = stacks.map((stack) => {
    const inks = stack.map((part) => seriesInk(series.indexOf(part.series)));
    const ends = [0, ...stack.map((_, i) => ruler.shareOf(sumOf(stack.slice(0, i + 1))))];
    const keys = stack.map((part, i) =>
      element("span", "", [swatchOf(inks[i]), `${part.series} ${valueText(part, format)}`]),
    );
    const total = { ...stack[0], value: stack.some(isKnown) ? sumOf(stack) : NaN };
    return element("div", "row", [
      element("span", "name", [joined([stack[0].machine.label, stack[0].row])]),
      element("div", "bar", [
        element(
          "span",
          "track",
          inks.map((ink, i) => spanOf("fill", ends[i], ends[i + 1], ink)),
        ),
        valueElement(total, format),
        element("span", "remark legend", isKnown(total) ? keys : []),
      ]),
    ]);
  });
  return [plotCard(spec, parts, spec.axis, (part) => part.row, [barGrid(spec, ruler, lines)])];
}
