// Plots of lines, drawn by Chart.js. Colours are looked up when a plot is drawn, so that drawing
// again follows a change to dark mode.
"use strict";

/** @typedef {Datum & {x: number}} Point a wrong result may lack its x */
/** @typedef {{label: string, ink: Ink, members: Point[]}} Line */
/** @typedef {Caption & {x: Axis, y: Axis, histogram?: boolean, ideal?: boolean}} LineSpec */
/** @typedef {import("chart.js").Chart} Plot */
/** @typedef {import("chart.js").ChartConfiguration<any, any, any>} Configuration */

const DASHES = { solid: [], dashed: [6, 4], dotted: [2, 3] };
const LINE_STYLES = /** @type {const} */ (["solid", "dashed", "dotted"]);
const MOST_LINE_TICKS = 6;

/** @type {{canvas: HTMLCanvasElement, configure: () => Configuration}[]} */
const plots = [];
/** @type {Map<string, string>} */
const resolvedColours = new Map();

/**
 * A canvas knows no CSS variables, so an element resolves them.
 * @param {Ink} ink
 */
function colourOf({ colour }, alpha = 1) {
  if (!resolvedColours.has(colour)) {
    const probe = document.body.appendChild(element("span"));
    probe.style.color = colour;
    resolvedColours.set(colour, getComputedStyle(probe).color);
    probe.remove();
  }
  return String(resolvedColours.get(colour)).replace(/^rgb\((.*)\)$/, `rgba($1, ${alpha})`);
}

/**
 * Among several machines the hue is the machine's, as long as the styles of line tell its series
 * apart. Otherwise each series has a hue.
 * @param {Point[]} points
 * @returns {Line[]}
 */
function linesOf(points) {
  const owners = groupsOf(points, (point) => point.machine).map((own) =>
    groupsOf(own, (point) => point.series),
  );
  const byMachine =
    points[0].machine.label && owners.every((own) => own.length <= LINE_STYLES.length);
  return owners
    .flatMap((own) => own.map((members, place) => ({ members, place })))
    .map(({ members, place }, index) => ({
      label: seriesLabel(members[0]),
      ink: byMachine
        ? { ...seriesInk(members[0].machine.index), line: LINE_STYLES[place] }
        : {
            ...seriesInk(index),
            line: LINE_STYLES[Math.floor(index / PALETTE_SIZE) % LINE_STYLES.length],
          },
      members,
    }));
}

/**
 * @param {Axis} axis
 * @param {number[]} values that it must reach
 */
function scaleOf(axis, values) {
  const { title, format, base, whole } = axis;
  const { low, high } = figureOf(values.filter((value) => value > 0));
  const scale = {
    title: { display: true, text: base ? `${title} (log scale)` : title },
    grid: { color: colourOf({ colour: "var(--rule)" }), drawBorder: false, tickLength: 4 },
    ticks: {
      callback: format,
      maxTicksLimit: MOST_LINE_TICKS,
      maxRotation: 0,
      includeBounds: Boolean(whole),
      precision: whole ? 0 : undefined,
    },
  };
  if (!base) return { ...scale, type: "linear", suggestedMin: 0, suggestedMax: high || 1 };
  const [min, max] = [(low || 1) / 1.4, (high || 1) * 1.4];
  /** @param {{ticks: {value: number}[]}} built */
  const afterBuildTicks = (built) => {
    built.ticks = ticksOf(axis, min, max, MOST_LINE_TICKS).map((value) => ({ value }));
  };
  return { ...scale, type: "logarithmic", min, max, afterBuildTicks };
}

/**
 * Upright dashed lines, named above the plot where there is room. The card's note has every name.
 * @param {Plot} plot
 * @param {Mark[]} marks
 */
function drawMarks({ ctx: pen, chartArea: area, scales, width: edge }, marks) {
  pen.font = `11px ${Chart.defaults.font.family}`;
  pen.textBaseline = "middle";
  pen.lineWidth = 1;
  pen.setLineDash([4, 3]);
  let taken = area.left; // up to here by the y axis's ticks, and then by names
  for (const { at, text, ink } of [...marks].sort((a, b) => a.at - b.at)) {
    const x = scales.x.getPixelForValue(at);
    if (x < area.left || x > area.right + 1) continue;
    pen.strokeStyle = pen.fillStyle = colourOf(ink);
    pen.beginPath();
    pen.moveTo(x, area.top);
    pen.lineTo(x, area.bottom);
    pen.stroke();
    const width = pen.measureText(text).width;
    const left = Math.min(Math.max(x - width / 2, taken), edge - width);
    if (left < taken || left > x) continue;
    pen.fillText(text, left, area.top - 7);
    taken = left + width + 4;
  }
}

/**
 * A band from the low values to the high ones, which breaks where the line does.
 * @param {Plot} plot
 * @param {Line} line
 */
function drawBand({ ctx: pen, scales: { x, y } }, { ink, members }) {
  let breaks = 0;
  const pieces = groupsOf(members, (point) => (isKnown(point) ? breaks : -++breaks));
  pen.fillStyle = colourOf(ink, 0.16);
  for (const piece of pieces) {
    pen.beginPath();
    for (const point of piece)
      pen.lineTo(x.getPixelForValue(point.x), y.getPixelForValue(point.high));
    for (const point of piece.reverse())
      pen.lineTo(x.getPixelForValue(point.x), y.getPixelForValue(point.low));
    pen.fill();
  }
}

/**
 * @param {LineSpec} spec
 * @param {Line[]} lines
 * @param {(point?: Point, label?: string) => void} describe the point under the pointer
 * @returns {Configuration}
 */
function lineConfiguration(spec, lines, describe) {
  const { marks = [], histogram = false } = spec;
  const points = lines.flatMap(({ members }) => members);
  const xs = points.map(({ x }) => x);
  const ys = points.flatMap(({ low, high }) => [low, high]);
  const { low: min, high: max } = figureOf(xs);
  /** @param {{tooltip: import("chart.js").TooltipModel<"line">}} context */
  const external = ({ tooltip }) => {
    const [item] = tooltip.opacity ? tooltip.dataPoints : [];
    const line = item && lines[item.datasetIndex];
    describe(line?.members[item.dataIndex], line?.label);
  };
  /** @param {Plot} plot */
  const afterDatasetsDraw = (plot) => {
    plot.ctx.save();
    drawMarks(plot, marks);
    for (const line of lines) drawBand(plot, line);
    plot.ctx.restore();
  };
  const datasets = lines.map(({ ink, members }) => ({
    data: members.map(({ x, value }) => ({ x, y: value })),
    borderColor: colourOf(ink),
    backgroundColor: colourOf(ink, histogram ? 0.3 : 1),
    borderDash: DASHES[ink.line ?? "solid"],
    borderWidth: histogram ? 1.5 : 2,
    pointRadius: histogram || ink.colour === NEUTRAL.colour ? 0 : 2.5,
    clip: false,
    stepped: histogram && "middle",
    fill: histogram,
  }));
  return {
    type: "line",
    data: { datasets },
    options: {
      interaction: { mode: "nearest", intersect: false },
      layout: { padding: { top: marks.length ? 14 : 0, right: 4 } },
      scales: {
        x: { ...scaleOf(spec.x, xs), ...(!spec.x.base && min < max ? { min, max } : {}) },
        y: scaleOf(spec.y, ys),
      },
      plugins: { tooltip: { enabled: false, external } },
    },
    plugins: [{ id: "overlay", afterDatasetsDraw }],
  };
}

/**
 * Lines, each in a band from its low values to its high ones. A histogram has filled steps instead,
 * and `ideal` adds the line y = x.
 * @param {LineSpec} spec
 * @param {Point[]} given each series' in the order of its line
 * @returns {HTMLElement[]} a card, unless there are no points
 */
function lineCard(spec, given) {
  if (given.length === 0) return [];
  const ordered = [...given].sort((a, b) => a.machine.index - b.machine.index);
  const points = spec.ratios
    ? withRatios(ordered, ({ series, sources }) => `${series} ${sources[0].size}`)
    : ordered;
  const lines = linesOf(points);
  if (spec.ideal) {
    const xs = distinct(points.map((point) => point.x)).sort((a, b) => a - b);
    const members = xs.map((x) => ({ ...points[0], ...exactFigure(x), x, remark: "" }));
    lines.push({ label: "ideal", ink: { ...NEUTRAL, line: "dashed" }, members });
  }
  /** @type {(point: Point) => string} */
  const placeOf = ({ x }) => (Number.isFinite(x) ? `${spec.x.title} ${spec.x.format(x)}` : "");
  const canvas = element("canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", `${spec.title}. Its figures are in the table below.`);
  const tooltip = element("p", "tooltip");
  /** @type {(point?: Point, label?: string) => void} */
  const describe = (point, label = "") => {
    tooltip.textContent = point
      ? `${joined([label, placeOf(point)])}: ` +
        joined(
          [valueText(point, spec.y.format), rangeText(point, spec.y.format), point.remark ?? ""],
          "; ",
        )
      : "";
  };
  plots.push({ canvas, configure: () => lineConfiguration(spec, lines, describe) });
  const keys = lines
    .filter(({ label }) => label)
    .map(({ label, ink }) => element("span", "", [swatchOf(ink), label]));
  const picture = [element("div", "legend", keys), element("div", "plot", [canvas, tooltip])];
  return [plotCard(spec, points, spec.y, placeOf, picture)];
}

/** A plot in a closed fold has no size, so it waits until the fold is opened. */
function drawNewPlots() {
  for (const { canvas, configure } of plots)
    if (!Chart.getChart(canvas) && !canvas.closest("details:not([open])"))
      new Chart(canvas, configure());
}

function drawPlots() {
  resolvedColours.clear();
  Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false });
  Chart.defaults.color = colourOf(MUTED);
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  Chart.defaults.font.size = 11;
  Chart.defaults.plugins.legend.display = false;
  for (const { canvas } of plots) Chart.getChart(canvas)?.destroy();
  drawNewPlots();
}
