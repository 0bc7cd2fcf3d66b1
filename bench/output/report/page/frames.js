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
  if (times.length === 0) return [{ ...datumOf(c, exactFigure(NaN)), x: NaN }];
  const shares = Array.from({ length: BINS + 1 }, () => 0);
  for (const time of times)
    shares[Math.min(Math.round((time - start) / width), BINS)] += 1 / times.length;
  return shares.map((share, bin) => ({
    ...datumOf(c, exactFigure(share)),
    x: start + bin * width,
  }));
}

/**
 * @param {Case} c
 * @returns {Mark[]}
 */
function percentileMarks({ summary, machine }) {
  return ["median", "p99"]
    .map((name) => ({ name, at: asAmount(asObject(summary.frames)[name]) }))
    .filter(({ at }) => at)
    .map(({ name, at }) => ({
      at,
      text: `${name} ${millisecondsText(at)}`,
      ink: machine.label ? seriesInk(machine.index) : MUTED,
    }));
}

/** @param {Case[]} cases of one name */
function histogramCard(cases) {
  const timed = cases.filter((c) => !c.fault);
  const all = timed.map(frameTimes);
  const least = 0.97 * Math.min(...all.map((times) => times[0]));
  const most = TAIL * Math.max(...all.map((times) => times[Math.floor(0.99 * times.length)]));
  const percentiles = timed.map((c) =>
    joined([c.machine.label, joined(percentileMarks(c).map(({ text }) => text))], ": "),
  );
  const spec = {
    title: `${cases[0].workload}: frame times`,
    note: joined(
      [joined([sizeText(cases[0]), usedThreadsText(cases), codeText(cases[0])]), ...percentiles],
      "\n",
    ),
    x: { title: "frame time", format: millisecondsText },
    y: { title: "share of frames", format: percentText },
    histogram: true,
    marks: timed.flatMap(percentileMarks),
  };
  return lineCard(
    spec,
    cases.flatMap((c) => histogramPoints(c, least, (most - least) / BINS)),
  );
}

/**
 * For each workload, a stack of times for each of its cases.
 * @param {Case[]} cases
 * @param {{title: string, note: string, axis: string}} words
 * @param {(c: Case) => Members} timesOf
 */
function timeStacks(cases, words, timesOf) {
  return groupsOf(cases, (c) => c.workload).flatMap((own) =>
    stackCard(
      {
        title: `${own[0].workload}: ${words.title}`,
        note: words.note,
        axis: { title: words.axis, format: millisecondsText },
      },
      own.flatMap((c) =>
        Object.entries(c.fault ? { "": NaN } : timesOf(c)).map(([series, seconds]) => ({
          ...datumOf(c, exactFigure(asNumber(seconds))),
          series,
          row: joined([sizeText(c), askedThreadsText(c), codeText(c)]),
        })),
      ),
    ).map(widened),
  );
}

/** @param {Case[]} cases */
function framePlots(cases) {
  const phases = {
    title: "phases",
    note: "On several threads, phases can overlap",
    axis: "time in one frame",
  };
  const setUp = {
    title: "loading and building",
    note: "Reading the files, then making the world and its BVHs. No frame includes this",
    axis: "time before the first frame",
  };
  const timed = havingOrWrong(cases, (c) => frameTimes(c).length > 0);
  return [
    ...groupsOf(timed, (c) => `${c.workload} ${c.name}`)
      .filter((alike) => alike.some((c) => !c.fault))
      .flatMap(histogramCard),
    ...timeStacks(
      havingOrWrong(cases, (c) => c.summary.phases),
      phases,
      (c) => asObject(c.summary.phases),
    ),
    ...timeStacks(
      havingOrWrong(cases, (c) => c.summary.load_seconds),
      setUp,
      ({ summary }) => ({
        load: summary.load_seconds,
        build: summary.build_seconds,
      }),
    ),
  ];
}

/** @param {Machine[]} machines */
function frameCards(machines) {
  return oneSizeFirst(runCases(machines), framePlots);
}
