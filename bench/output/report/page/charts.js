// The two kinds of plot, bars and lines, each as a card. Colours are CSS variables, looked up when
// a plot is drawn, so that drawing again follows a change to dark mode.
"use strict";

/** @typedef {{name: string, alpha?: number, dashed?: boolean}} Ink */
/** @typedef {{title: string, format: Format, base?: number, whole?: boolean}} Axis */
/** @typedef {{at: number, text: string, ink: Ink}} Mark a line across the x axis */
/** @typedef {{machine: Machine, series: string, ink?: Ink}} Owner */
/** @typedef {Owner & Figure & {row: string}} Bar */
/** @typedef {Owner & Figure & {x: number, detail?: string}} Point */
/** @typedef {{title: string, note?: string, marks?: Mark[]}} Caption */
/** @typedef {import("chart.js").Chart} Plot */
/** @typedef {import("chart.js").ChartConfiguration<any, any, any>} Configuration */

const PALETTE_SIZE = 8;
const NEUTRAL = { name: "neutral" };
const MUTED = { name: "muted" };

/** @type {{canvas: HTMLCanvasElement, configure: () => Configuration}[]} */
const plots = [];

/** @type {(index: number) => Ink} */
const seriesInk = (index) => ({ name: `series-${index % PALETTE_SIZE}` });

/** @param {Ink} ink */
function colourOf({ name, alpha = 1 }) {
  const hex = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  return (
    hex +
    Math.round(255 * alpha)
      .toString(16)
      .padStart(2, "0")
  );
}

/** @param {Ink} ink */
function swatchOf(ink) {
  const swatch = element("span", ink.dashed ? "swatch dashed" : "swatch");
  swatch.style[ink.dashed ? "borderColor" : "background"] = `var(--${ink.name})`;
  swatch.style.opacity = String(ink.alpha ?? 1);
  return swatch;
}

/**
 * One machine's series differ in hue. Among several, the hue is the machine's, and `vary` tells its
 * series apart.
 * @template {Owner} Item
 * @param {Item[]} items
 * @param {(place: number, count: number) => Partial<Ink>} vary
 */
function seriesOf(items, vary) {
  return groupsOf(items, (item) => item.machine).flatMap((own) =>
    groupsOf(own, (item) => item.series).map((members, place, all) => {
      const { machine, series } = members[0];
      const ink = machine.label
        ? { ...seriesInk(machine.index), ...vary(place, all.length) }
        : seriesInk(place);
      return { label: joined([machine.label, series]), ink, members };
    }),
  );
}

/**
 * @param {Caption} caption
 * @param {{label: string, ink: Ink}[]} series
 * @param {number} height in pixels
 * @param {() => Configuration} configure
 */
function plotCard({ title, note = "" }, series, height, configure) {
  const canvas = element("canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", joined([title, note], ". "));
  plots.push({ canvas, configure });
  const frame = element("div", "plot", [canvas]);
  frame.style.height = `${height}px`;
  const keys = series
    .filter(({ label }) => label)
    .map(({ label, ink }) => element("span", "", [swatchOf(ink), label]));
  return element("figure", "card", [
    element("h3", "", [title]),
    element("p", "note", [note]),
    element("div", "legend", keys),
    frame,
  ]);
}

/**
 * @param {Axis} axis logarithmic when it has a `base`
 * @param {number[]} values that it must reach
 */
function scaleOf({ title, format, base, whole }, values) {
  const least = bestOf(values, (value) => -value);
  const most = bestOf(values, (value) => value);
  const scale = {
    title: { display: true, text: title },
    grid: { color: colourOf({ name: "rule" }), drawBorder: false, tickLength: 4 },
    ticks: {
      callback: format,
      maxTicksLimit: 6,
      maxRotation: 0,
      includeBounds: Boolean(whole),
      precision: whole ? 0 : undefined,
    },
  };
  if (!base) return { ...scale, type: "linear", suggestedMin: 0, suggestedMax: most };
  const [min, max] = [Math.max(least, 1e-30) / 1.4, Math.max(most, 1e-30) * 1.4];
  const first = Math.ceil(Math.log(min) / Math.log(base));
  const count = Math.floor(Math.log(max) / Math.log(base)) - first + 1;
  const powers = Array.from({ length: count }, (_, i) => base ** (first + i));
  const ends = most > 1.5 * least ? [least, most] : [most]; // closer ones would run together
  const ticks = (count > 1 ? powers : ends).map((value) => ({ value }));
  /** @param {{ticks: {value: number}[]}} built */
  const afterBuildTicks = (built) => void (built.ticks = ticks.map((tick) => ({ ...tick })));
  return { ...scale, type: "logarithmic", min, max, afterBuildTicks };
}

/**
 * @param {Figure} figure
 * @param {Format} format
 */
function figureText({ value, low, high }, format) {
  return format(value) + (low < high ? ` (${format(low)} to ${format(high)})` : "");
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Ink} ink
 * @param {[number, number, number, number][]} segments
 */
function strokeSegments(pen, ink, segments) {
  pen.strokeStyle = pen.fillStyle = colourOf(ink);
  pen.lineWidth = 1;
  pen.setLineDash(ink.dashed ? [4, 3] : []);
  pen.beginPath();
  for (const [x0, y0, x1, y1] of segments) {
    pen.moveTo(x0, y0);
    pen.lineTo(x1, y1);
  }
  pen.stroke();
}

/**
 * A plug-in that draws the marks, with their names above the plot, and then whatever `draw` does.
 * @param {Mark[]} marks
 * @param {(plot: Plot) => void} draw
 */
function overlayOf(marks, draw) {
  /** @param {Plot} plot */
  const afterDatasetsDraw = (plot) => {
    const { ctx: pen, chartArea: area } = plot;
    pen.save();
    pen.font = `11px ${Chart.defaults.font.family}`;
    pen.textBaseline = "middle";
    let taken = area.left; // up to here by the y axis's ticks, and then by names
    for (const { at, text, ink } of [...marks].sort((a, b) => a.at - b.at)) {
      const x = plot.scales.x.getPixelForValue(at);
      if (x < area.left || x > area.right + 1) continue;
      strokeSegments(pen, { ...ink, dashed: true }, [[x, area.top, x, area.bottom]]);
      const width = pen.measureText(text).width;
      const left = Math.min(Math.max(x - width / 2, taken), plot.width - width);
      if (left < taken || left > x) continue;
      pen.fillText(text, left, area.top - 7);
      taken = left + width + 4;
    }
    draw(plot);
    pen.restore();
  };
  return { id: "overlay", afterDatasetsDraw };
}

/**
 * @param {Plot} plot
 * @param {(Bar | undefined)[][]} table by series, then row
 * @param {Format} format
 */
function annotateBars(plot, table, format) {
  table.forEach((bars, index) =>
    bars.forEach((bar, row) => {
      if (!bar) return;
      const { y } = plot.getDatasetMeta(index).data[row];
      const [left, right] = [bar.low, bar.high].map((at) => plot.scales.x.getPixelForValue(at));
      strokeSegments(
        plot.ctx,
        { name: "text" },
        left < right
          ? [
              [left, y, right, y],
              [left, y - 3, left, y + 3],
              [right, y - 3, right, y + 3],
            ]
          : [],
      );
      const text = format(bar.value);
      plot.ctx.fillStyle = colourOf({ name: "card" });
      plot.ctx.fillRect(right + 3, y - 6, plot.ctx.measureText(text).width + 4, 12);
      plot.ctx.fillStyle = colourOf({ name: "text" });
      plot.ctx.fillText(text, right + 5, y + 1);
    }),
  );
}

/**
 * Horizontal bars, with a whisker and the value at the end of each.
 * @param {Caption & {axis: Axis, stacked?: boolean, order?: string[], reach?: number[]}} spec
 *   `order` is that of the series, and `reach` has further values for the axis to take in
 * @param {Bar[]} bars
 * @returns {HTMLElement[]} a card, unless there are no bars
 */
function barCard(spec, bars) {
  if (bars.length === 0) return [];
  const { axis, stacked = false, marks = [], order = [] } = spec;
  const rows = distinct(bars.map((bar) => bar.row));
  const ordered = [...bars].sort(
    (a, b) =>
      a.machine.index - b.machine.index || order.indexOf(a.series) - order.indexOf(b.series),
  );
  const series = seriesOf(ordered, (place, count) => ({ alpha: (place + 2) / (count + 1) }));
  const table = series.map(({ members }) => rows.map((row) => members.find((b) => b.row === row)));
  const reach = [
    ...bars.flatMap((bar) => [bar.low, bar.high]),
    ...marks.map((mark) => mark.at),
    ...(spec.reach ?? []),
  ];
  /** @param {import("chart.js").TooltipItem<"bar">} item */
  const label = ({ datasetIndex, dataIndex }) => {
    const text = figureText(table[datasetIndex][dataIndex] ?? exactFigure(0), axis.format);
    return joined([series[datasetIndex].label, text], ": ");
  };
  const configure = () => ({
    type: "bar",
    data: {
      labels: rows,
      datasets: series.map(({ ink }, index) => ({
        data: table[index].map((bar) => bar?.value ?? null),
        backgroundColor: table[index].map((bar) => colourOf(bar?.ink ?? ink)),
        borderRadius: 2,
        skipNull: true,
        maxBarThickness: 22,
        categoryPercentage: 0.8,
      })),
    },
    options: {
      indexAxis: "y",
      layout: { padding: { right: stacked ? 8 : 50, top: marks.length ? 14 : 0 } },
      scales: {
        x: {
          ...scaleOf(axis, reach),
          stacked,
          ...(axis.base || stacked ? {} : { min: 0, max: bestOf(reach, (at) => at) }),
        },
        y: {
          stacked,
          grid: { display: false, drawBorder: false },
          ticks: { autoSkip: false, color: colourOf({ name: "text" }) },
        },
      },
      plugins: { tooltip: { callbacks: { label } } },
    },
    plugins: [overlayOf(marks, (plot) => annotateBars(plot, stacked ? [] : table, axis.format))],
  });
  const pitch = stacked ? 30 : 10 + 14 * series.length;
  return [plotCard(spec, series, Math.min(60 + rows.length * pitch, 8000), configure)];
}

/**
 * @param {Plot} plot
 * @param {{ink: Ink, members: Point[]}[]} series
 */
function drawRanges({ ctx: pen, scales: { x, y } }, series) {
  for (const { ink, members } of series) {
    pen.beginPath();
    for (const point of members)
      pen.lineTo(x.getPixelForValue(point.x), y.getPixelForValue(point.high));
    for (const point of [...members].reverse())
      pen.lineTo(x.getPixelForValue(point.x), y.getPixelForValue(point.low));
    pen.fillStyle = colourOf({ ...ink, alpha: 0.16 });
    pen.fill();
  }
}

/**
 * Lines, each in a band from its low values to its high ones. A histogram has filled steps instead.
 * @param {Caption & {x: Axis, y: Axis, histogram?: boolean, ideal?: boolean}} spec
 *   `ideal` adds the line y = x
 * @param {Point[]} points
 * @returns {HTMLElement[]} a card, unless there are no points
 */
function lineCard(spec, points) {
  if (points.length === 0) return [];
  const { marks = [], histogram = false } = spec;
  const series = seriesOf(points, (place) => ({
    dashed: place % 2 === 1,
    alpha: 1 / (1 + (place >> 1)),
  }));
  for (const { members } of series) members.sort((a, b) => a.x - b.x);
  const xs = distinct(points.map((point) => point.x)).sort((a, b) => a - b);
  if (spec.ideal) {
    const members = xs.map((x) => ({ ...points[0], ...exactFigure(x), x, detail: "" }));
    series.push({ label: "ideal", ink: { ...NEUTRAL, dashed: true }, members });
  }
  const ys = series.flatMap(({ members }) => members.map((point) => point.high));
  /** @type {(item: import("chart.js").TooltipItem<"line">) => Point} */
  const pointOf = (item) => series[item.datasetIndex].members[item.dataIndex];
  /** @type {Record<string, (item: any) => string>} */
  const callbacks = {
    title: ([item]) => joined([spec.x.format(pointOf(item).x), pointOf(item).detail ?? ""]),
    label: (item) =>
      joined([series[item.datasetIndex].label, figureText(pointOf(item), spec.y.format)], ": "),
  };
  const ends = spec.x.base ? {} : { min: xs[0], max: xs.at(-1) };
  const configure = () => ({
    type: "line",
    data: {
      datasets: series.map(({ ink, members }) => ({
        data: members.map(({ x, value }) => ({ x, y: value })),
        borderColor: colourOf(ink),
        backgroundColor: colourOf(histogram ? { ...ink, alpha: 0.3 } : ink),
        borderDash: ink.dashed ? [5, 4] : [],
        borderWidth: histogram ? 1.5 : 2,
        pointRadius: histogram || ink.name === NEUTRAL.name ? 0 : 2.5,
        clip: false,
        stepped: histogram && "middle",
        fill: histogram,
      })),
    },
    options: {
      interaction: { mode: "nearest", intersect: false },
      layout: { padding: { top: marks.length ? 14 : 0, right: 4 } },
      scales: { x: { ...scaleOf(spec.x, xs), ...ends }, y: scaleOf(spec.y, ys) },
      plugins: { tooltip: { callbacks } },
    },
    plugins: [overlayOf(marks, (plot) => drawRanges(plot, series))],
  });
  return [plotCard(spec, series, 220, configure)];
}

function drawPlots() {
  Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false });
  Chart.defaults.color = colourOf(MUTED);
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  Chart.defaults.font.size = 11;
  Chart.defaults.plugins.legend.display = false;
  for (const { canvas, configure } of plots) {
    Chart.getChart(canvas)?.destroy();
    new Chart(canvas, configure());
  }
}
