// What the speed depends on: size, threads and instruction set.
"use strict";

const MOST_LINEAR_THREADS = 16;

/** @param {Case[]} cases */
function cacheMarks(cases) {
  return distinct(cases.map((c) => c.machine)).flatMap((machine) =>
    dataCaches(machine).map(({ name, bytes }) => ({
      at: bytes,
      text: name,
      ink: machine.label ? seriesInk(machine.index) : MUTED,
    })),
  );
}

/**
 * The rate's axis is logarithmic, so that a fall by half looks the same on one thread as on many.
 * @param {Case[]} cases of one workload
 */
function sizeCard(cases) {
  const right = cases.filter((c) => !c.fault);
  const inBytes = right.length > 0 && right.every((c) => c.bytes);
  const isOfRun = inBytes && cases.some((c) => c.file.kind === "run");
  const spec = {
    title: cases[0].workload,
    note: isOfRun ? "A run counts all memory held; a step may read much less" : "",
    x: inBytes
      ? { title: "working set", format: bytesText, base: 4 }
      : { title: "size", format: rateText, base: 10 },
    y: { ...rateAxis(cases), base: 10 },
    marks: inBytes ? cacheMarks(cases) : [],
    ratios: true,
  };
  const points = [...cases]
    .sort((a, b) => a.size - b.size)
    .map((c) => ({
      ...datumOf(c),
      series: joined([askedThreadsText(c), codeText(c)]),
      x: (inBytes ? c.bytes : c.size) || NaN,
      remark: sizeText(c),
    }));
  return lineCard(spec, points);
}

/** @param {Machine[]} machines */
function sizeCards(machines) {
  return sweepsFirst(machines, "size", (cases) => {
    const lines = variedGroups(
      cases,
      (c) => [codeText(c), c.asked.threads],
      (c) => c.size,
    );
    return groupsOf(lines.flat(), (c) => c.workload).flatMap(sizeCard);
  });
}

/**
 * A row's gain, with the range of its case's repetitions.
 * @param {SweptCase} c
 * @param {string} key
 */
function gainDatum(c, key) {
  return datumOf(c, dividedFigure(c.rate, c.rate.value / asNumber(c.row[key])));
}

/** @param {SweptCase} c */
function serialFractionText({ row }) {
  const fraction = asNumber(row.serial_fraction);
  return Number.isNaN(fraction) ? "" : `serial fraction ${percentText(fraction)}`;
}

/** @param {SweptCase[]} rows of one workload */
function speedupCard(rows) {
  /** @type {(c: SweptCase) => string} */
  const startOf = (c) => countText(asAmount(c.row.size_per_thread) || c.size);
  const hasSizes = distinct(rows.map(startOf)).length > 1;
  const points = [...rows]
    .sort((a, b) => a.threads - b.threads)
    .map((c) => ({
      ...gainDatum(c, "speedup"),
      swept: c,
      series: joined([asText(c.row.scaling), hasSizes ? `size ${startOf(c)}` : "", codeText(c)]),
      x: c.threads,
      remark: joined([
        sizeText(c),
        asAmount(c.row.efficiency) ? `efficiency ${percentText(asAmount(c.row.efficiency))}` : "",
        serialFractionText(c),
      ]),
    }));
  const ends = groupsOf(points.filter(isKnown), seriesLabel).map((line) => line[line.length - 1]);
  const notes = ends.map(
    (end) =>
      `${seriesLabel(end)}: ${joined([`${timesText(end.value)} on ${threadsText(end.x)}`, serialFractionText(end.swept)])}`,
  );
  if (rows.some(({ row }) => asNumber(row.serial_fraction) < 0))
    notes.push(
      "A fraction below 0 is better than ideal: more threads brought more cache, or the run was noisy",
    );
  const isWide = rows.some((c) => c.threads > MOST_LINEAR_THREADS);
  const spec = {
    title: rows[0].workload,
    note: joined(notes, "\n"),
    x: { title: "threads", format: countText, whole: true, base: isWide ? 2 : 0 },
    y: { title: "speed-up over one thread", format: timesText, base: isWide ? 2 : 0 },
    ideal: true,
  };
  return lineCard(spec, points);
}

/**
 * These have plots of their own, so that no line joins a model to a measurement.
 * @param {SweptCase[]} rows of one workload
 */
function modelledCard(rows) {
  const spec = {
    title: `${rows[0].workload}, modelled`,
    note: "Not measured: jobs timed on one thread, and placed on ideal cores",
    x: { title: "ideal cores", format: countText, base: 2 },
    y: { title: "modelled speed-up", format: timesText },
  };
  const points = rows.map((c) => ({
    ...datumOf(c, exactFigure(asNumber(c.row.modelled_speedup))),
    series: joined(["modelled", sizeText(c), codeText(c)]),
    x: asNumber(c.row.modelled_cores),
    remark: c.fault
      ? ""
      : joined([
          `serial share ${percentText(asAmount(c.row.serial_share))}`,
          `${countText(asAmount(c.row.barriers))} barriers`,
          `${countText(asAmount(c.row.jobs_per_loop))} jobs a loop`,
        ]),
  }));
  return lineCard(
    spec,
    points.sort((a, b) => a.x - b.x),
  );
}

/**
 * Each case's rate over that of the first right one of its group. That one gets no bar, unless it is
 * alone, and is named unless it is the usual baseline.
 * @param {Case[]} group in the order of what it varies
 * @param {(c: Case) => string} nameOf a case in its group
 * @param {string} usual
 * @returns {Datum[]}
 */
function gainsIn(group, nameOf, usual) {
  const base = group.find((c) => !c.fault) ?? group[0];
  return group
    .filter((c) => c !== base || c.fault || group.length === 1)
    .map((c) => ({
      ...datumOf(c, dividedFigure(c.rate, base.rate.value)),
      sources: [c, base],
      series: nameOf(c),
      remark:
        nameOf(base) === usual || c.fault
          ? ""
          : c === base
            ? `${rateText(c.rate.value)} ${c.unit} a second, with nothing to compare`
            : `over ${nameOf(base)}, as there is no figure for ${usual}`,
    }));
}

/** @param {Case[]} cases of runs */
function threadGainCard(cases) {
  const { note, rowOf } = rowNames(cases, [sizeText, codeText]);
  const bars = groupsOf(cases, (c) => `${c.machine.index} ${rowOf(c)}`).flatMap((group) =>
    gainsIn(
      group.sort((a, b) => a.threads - b.threads),
      (c) => threadsText(c.threads),
      threadsText(1),
    ).map((gain) => ({ ...gain, row: rowOf(group[0]) })),
  );
  const axis = { title: "rate over that of one thread", format: timesText };
  const marks = [{ at: 1, text: "1 thread", ink: MUTED }];
  return barCard({ title: "Speed-up in a run", note, axis, marks }, bars).map(widened);
}

/** @param {Machine[]} machines */
function threadCards(machines) {
  const rows = sweepRows(machines, "threads");
  /** @type {(modelled: boolean) => SweptCase[][]} */
  const workloads = (modelled) =>
    groupsOf(
      rows.filter(({ row }) => (row.scaling === "modelled") === modelled),
      (c) => c.workload,
    );
  const groups = variedGroups(
    runCases(machines),
    (c) => [c.size, codeText(c)],
    (c) => c.threads,
  );
  const largest = groupsOf(groups, ([c]) => `${c.machine.index} ${c.workload}`).flatMap((own) => {
    const size = Math.max(...own.map(([c]) => c.size));
    return own.filter(([c]) => c.size === size);
  });
  return [
    ...workloads(false).flatMap(speedupCard),
    ...workloads(true).flatMap(modelledCard),
    ...threadGainCard(largest.flat()),
    ...folded(
      "Smaller sizes",
      threadGainCard(groups.filter((group) => !largest.includes(group)).flat()),
    ),
  ];
}

/** @param {Case[]} cases */
function isaCard(cases) {
  /** @type {(c: Case) => string} */
  const codeOf = (c) => joined([c.variant, c.others]);
  const groups = variedGroups(
    cases,
    (c) => [c.size, c.asked.threads, codeOf(c)],
    (c) => c.asked.isa,
  );
  const { note, rowOf } = rowNames(groups.flat(), [sizeText, askedThreadsText, codeOf]);
  const bars = groups.flatMap((group) => {
    const order = ["scalar", ...asList(group[0].machine.context.isas)];
    /** @type {(c: Case) => number} */
    const placeOf = (c) => (order.includes(c.isa) ? order.indexOf(c.isa) : order.length);
    group.sort((a, b) => placeOf(a) - placeOf(b));
    return gainsIn(group, (c) => c.isa, "scalar").map((gain) => ({
      ...gain,
      row: rowOf(group[0]),
    }));
  });
  const axis = { title: "rate over that of scalar code", format: timesText };
  const marks = [{ at: 1, text: "no gain", ink: MUTED }];
  return barCard({ title: "Gain from vectors", note, axis, marks }, bars);
}

/** @param {Machine[]} machines */
function isaCards(machines) {
  return sweepsFirst(machines, "isa", isaCard);
}
