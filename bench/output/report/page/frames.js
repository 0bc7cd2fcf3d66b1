// How long frames take, and where that time goes.
"use strict";

const BINS = 40;
const TAIL = 1.15; // a histogram ends at most this far past the 99th percentile

/**
 * @param {Case} c
 * @returns {number[]} in seconds, shortest first
 */
function frameTimes(c) {
  const times = asList(asObject(c.summary.frames).samples).map(asAmount);
  return times.filter(Boolean).sort((a, b) => a - b);
}

/**
 * @param {Case} c
 * @param {number} start the middle of the first bin
 * @param {number} width of one bin; the last also takes every longer frame
 * @returns {Point[]}
 */
function histogramPoints(c, start, width) {
  const times = frameTimes(c);
  const shares = Array.from({ length: BINS + 1 }, () => 0);
  for (const time of times)
    shares[Math.min(Math.round((time - start) / width), BINS)] += 1 / times.length;
  return shares.map((share, bin) => ({
    machine: c.machine,
    series: "",
    x: start + bin * width,
    ...exactFigure(share),
  }));
}

/** @param {Case[]} cases of one name */
function histogramCard(cases) {
  const all = cases.map(frameTimes);
  const least = 0.97 * Math.min(...all.map((times) => times[0]));
  const most = TAIL * Math.max(...all.map((times) => times[Math.floor(0.99 * times.length)]));
  const marks = cases.flatMap(({ summary, machine }) =>
    ["median", "p99"]
      .map((name) => ({ name, at: asAmount(asObject(summary.frames)[name]) }))
      .filter(({ at }) => at)
      .map(({ name, at }) => ({
        at,
        text: `${name} ${millisecondsText(at)}`,
        ink: machine.label ? seriesInk(machine.index) : MUTED,
      })),
  );
  const threads = usedThreadsText(cases);
  const spec = {
    title: `${cases[0].workload}: frame times`,
    note: joined([sizesText(cases), threads, codeText(cases[0])]),
    x: { title: "time of one frame", format: millisecondsText },
    y: { title: "share of frames", format: percentText },
    histogram: true,
    marks,
  };
  return lineCard(
    spec,
    cases.flatMap((c) => histogramPoints(c, least, (most - least) / BINS)),
  );
}

/** @param {Case[]} cases of one workload and size */
function phaseCard(cases) {
  // Here the hue is that of the phase, so one unnamed machine owns every bar.
  const machine = { ...cases[0].machine, label: "" };
  const bars = cases.flatMap((c) =>
    Object.entries(asObject(c.summary.phases)).map(([series, seconds]) => ({
      machine,
      series,
      row: joined([c.machine.label, askedThreadsText(c), codeText(c)]),
      ...exactFigure(asAmount(seconds)),
    })),
  );
  const spec = {
    title: `${cases[0].workload}: phases`,
    note: `${sizesText(cases)}; on several threads, phases can overlap`,
    axis: { title: "time in one frame", format: millisecondsText },
    stacked: true,
  };
  return barCard(spec, bars);
}

/** @param {Case[]} cases of a scene */
function setUpCard(cases) {
  const machine = { ...cases[0].machine, label: "" };
  const bars = cases.flatMap((c) =>
    ["load", "build"].map((series) => ({
      machine,
      series,
      row: joined([c.machine.label, askedThreadsText(c), codeText(c)]),
      ...exactFigure(asAmount(c.summary[`${series}_seconds`])),
    })),
  );
  const spec = {
    title: `${cases[0].workload}: loading and building`,
    note: "reading the files, then making the world and its BVHs; no frame includes this",
    axis: { title: "time before the first frame", format: millisecondsText },
    stacked: true,
  };
  return barCard(spec, bars);
}

/** @param {Machine[]} machines */
function frameCards(machines) {
  const timed = withoutBaselines(casesAlong(machines, "run"));
  const distributions = atUsualSize(timed.filter((c) => frameTimes(c).length > 1));
  const phased = atUsualSize(timed.filter((c) => c.summary.phases));
  const loaded = atUsualSize(timed.filter((c) => asAmount(c.summary.load_seconds)));
  const stacks = [
    ...groupsOf(phased, (c) => c.workload).flatMap(phaseCard),
    ...groupsOf(loaded, (c) => c.workload).flatMap(setUpCard),
  ].map(widened);
  return [...groupsOf(distributions, (c) => c.name).flatMap(histogramCard), ...stacks];
}
