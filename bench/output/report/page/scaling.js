// What the speed depends on: size, threads, instruction set, the code itself, and the ceilings.
"use strict";

const WIDEST_LINEAR_RANGE = 50;

/** @type {(c: Case) => string} */
const settingKey = (c) => [c.workload, c.size, c.asked.threads].join("/");

/** @type {(c: Case) => Axis} */
const rateAxis = (c) => ({ title: `${c.unit} per second`, format: rateText });

/**
 * Groups of cases that differ only in what `keyOf` leaves out, and in which `varied` has more than
 * one value.
 * @param {Case[]} cases
 * @param {(c: Case) => unknown[]} keyOf
 * @param {(c: Case) => unknown} varied
 */
function variedGroups(cases, keyOf, varied) {
  const groups = groupsOf(cases, (c) => [c.machine.index, c.workload, ...keyOf(c)].join("/"));
  return groups.filter((group) => distinct(group.map(varied)).length > 1);
}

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

/** @param {Machine[]} machines */
function sizeCards(machines) {
  const lines = variedGroups(
    casesAlong(machines, "size"),
    (c) => [codeText(c), c.asked.threads],
    (c) => c.size,
  );
  return groupsOf(lines.flat(), (c) => c.workload).flatMap((cases) => {
    const inBytes = cases.every((c) => c.bytes);
    const x = inBytes
      ? { title: "working set (log scale)", format: bytesText, base: 4 }
      : { title: "size (log scale)", format: countText, base: 10 };
    const marks = inBytes ? cacheMarks(cases) : [];
    const isOfRun = inBytes && cases.some((c) => c.file.kind === "run");
    const note = isOfRun ? "A run counts all memory held; a step may read much less" : "";
    return lineCard(
      { title: cases[0].workload, note, x, y: rateAxis(cases[0]), marks },
      cases.map((c) => ({
        machine: c.machine,
        series: joined([askedThreadsText(c), codeText(c)]),
        x: inBytes ? c.bytes : c.size,
        detail: `size ${countText(c.size)}`,
        ...c.rate,
      })),
    );
  });
}

/**
 * @param {(Case & {row: Members})[]} rows of one workload
 * @returns {Point[]}
 */
function speedupPoints(rows) {
  /** @type {(c: (typeof rows)[0]) => string} */
  const startOf = (c) => countText(asAmount(c.row.size_per_thread) || c.size);
  const hasSizes = distinct(rows.map(startOf)).length > 1;
  return rows
    .filter(({ row }) => asAmount(row.speedup))
    .map((c) => ({
      machine: c.machine,
      series: joined([asText(c.row.scaling), hasSizes ? `size ${startOf(c)}` : "", codeText(c)]),
      x: c.threads,
      detail: `size ${countText(c.size)}, efficiency ${percentText(asAmount(c.row.efficiency))}`,
      ...dividedFigure(c.rate, c.rate.value / asAmount(c.row.speedup)),
    }));
}

/** @param {Machine[]} machines */
function sweptThreadCards(machines) {
  return groupsOf(sweepRows(machines, "threads"), (c) => c.workload).flatMap((rows) => {
    const strong = rows.filter(({ row }) => row.scaling === "strong" && "serial_fraction" in row);
    const fractions = groupsOf(strong, (c) => c.machine).map((own) => {
      const { machine, row } = bestOf(own, (c) => c.threads);
      return joined([percentText(asAmount(row.serial_fraction)), machine.label], " on ");
    });
    const spec = {
      title: rows[0].workload,
      note: fractions.length ? `serial fraction ${joined(fractions)}` : "",
      x: { title: "threads", format: countText, whole: true },
      y: { title: "speed-up over one thread", format: timesText },
      ideal: true,
    };
    return lineCard(spec, speedupPoints(rows));
  });
}

/**
 * These have plots of their own, so that no line joins a model to a measurement.
 * @param {Machine[]} machines
 */
function modelledThreadCards(machines) {
  const rows = sweepRows(machines, "threads").filter(({ row }) => asAmount(row.modelled_speedup));
  return groupsOf(rows, (c) => c.workload).flatMap((own) => {
    const spec = {
      title: `${own[0].workload}, modelled`,
      note: "Not measured: jobs timed on one thread, and placed on ideal cores",
      x: { title: "ideal cores (log scale)", format: countText, base: 2 },
      y: { title: "modelled speed-up", format: timesText },
    };
    const points = own.map((c) => ({
      machine: c.machine,
      series: joined(["modelled", sizesText([c]), codeText(c)]),
      x: asAmount(c.row.modelled_cores),
      detail: joined([
        `serial share ${percentText(asAmount(c.row.serial_share))}`,
        `${countText(asAmount(c.row.barriers))} barriers`,
        `${countText(asAmount(c.row.jobs_per_loop))} jobs a loop`,
      ]),
      ...exactFigure(asAmount(c.row.modelled_speedup)),
    }));
    return lineCard(spec, points);
  });
}

/**
 * Each case's rate over that of its group's baseline, at the size that `merit` likes most.
 * @param {Case[][]} groups
 * @param {(c: Case) => boolean} isBaseline
 * @param {(c: Case) => number} merit
 */
function gainsOf(groups, isBaseline, merit) {
  const usable = groups.filter((group) => group.some(isBaseline));
  return groupsOf(usable, ([c]) => `${c.machine.index} ${c.workload}`).flatMap((choices) => {
    const group = bestOf(choices, ([c]) => merit(c));
    const [baseline] = group.filter(isBaseline);
    return group
      .filter((c) => !isBaseline(c))
      .map((c) => ({ ...c, ...dividedFigure(c.rate, baseline.rate.value), row: c.workload }));
  });
}

/** @param {Machine[]} machines */
function threadCards(machines) {
  const groups = variedGroups(
    withoutBaselines(casesAlong(machines, "threads")).filter((c) => c.file.kind === "run"),
    (c) => [c.size, codeText(c)],
    (c) => c.threads,
  );
  const gains = gainsOf(
    groups,
    (c) => c.threads === 1,
    (c) => c.size,
  );
  const spec = {
    title: "Speed-up at each workload's largest size",
    axis: { title: "rate over that of one thread", format: timesText },
    marks: [{ at: 1, text: "1 thread", ink: MUTED }],
  };
  const bars = gains.map((c) => ({ ...c, series: threadsText(c.threads) }));
  return [
    ...sweptThreadCards(machines),
    ...modelledThreadCards(machines),
    ...barCard(spec, bars).map(widened),
  ];
}

/** @param {Machine[]} machines */
function isaCards(machines) {
  const groups = variedGroups(
    casesAlong(machines, "isa"),
    (c) => [c.size, c.asked.threads, c.variant],
    (c) => c.isa,
  );
  const gains = gainsOf(
    groups,
    (c) => c.isa === "scalar",
    (c) => -c.threads - Math.abs(Math.log(c.size / USUAL_SIZE)),
  );
  const spec = {
    title: "Gain over scalar code",
    note: joined([sizesText(gains), usedThreadsText(gains)]),
    axis: { title: "rate over that of scalar code", format: timesText },
    marks: [{ at: 1, text: "scalar", ink: MUTED }],
    order: machines.flatMap(({ context }) => asList(context.isas).map(asText)),
  };
  return barCard(
    spec,
    gains.map((c) => ({ ...c, series: c.isa })),
  );
}

/** @param {Machine[]} machines */
function ladderCards(machines) {
  const reasons = new Map(sweepRows(machines, "variant").map((c) => [c.name, asText(c.row.why)]));
  const groups = variedGroups(
    casesAlong(machines, "variant"),
    (c) => [c.size, c.asked.threads],
    (c) => c.variant,
  );
  return groupsOf(groups.flat(), settingKey).flatMap((cases) => {
    // The first steps are scalar code. A step that was timed on several ISAs shows its last.
    const bars = groupsOf(cases, (c) => `${c.machine.index} ${c.variant}`)
      .map((own) => own[own.length - 1])
      .map((c) => ({ ...c, series: "", row: c.variant || "tuned", ...c.rate }));
    const rates = figureOf(bars.map((bar) => bar.value));
    const axis = rateAxis(cases[0]);
    if (rates.high > WIDEST_LINEAR_RANGE * rates.low)
      Object.assign(axis, { title: `${axis.title} (log scale)`, base: 10 });
    const note = joined([sizesText(cases), threadsText(cases[0].threads)]);
    const cards = barCard({ title: cases[0].workload, note, axis }, bars);
    const steps = groupsOf(bars, (bar) => bar.row).map(([{ row, name, summary }]) =>
      element("li", "", [
        element("b", "", [row]),
        " ",
        reasons.get(name) ?? asText(summary.variant_note),
      ]),
    );
    cards[0].append(element("ol", "steps", steps));
    return cards;
  });
}

/** @param {Machine[]} machines */
function ceilingCards(machines) {
  const rows = sweepRows(machines, "ceiling");
  /** @type {(kind: string) => typeof rows} */
  const ofKind = (kind) => rows.filter(({ row }) => row.kind === kind);
  /** @type {(c: (typeof rows)[0]) => string} */
  const placeOf = (c) =>
    joined([c.workload.replace(/^ceiling\.(read)?/, ""), asText(c.row.fits_in), codeText(c)]);
  /** @type {(c: (typeof rows)[0]) => string} */
  const kernelPlaceOf = (c) => {
    const alike = rows.filter((o) => o.machine === c.machine && placeOf(o) === placeOf(c));
    return joined([
      placeOf(c),
      alike.some((o) => o.threads === c.threads && o.size !== c.size) ? sizesText([c]) : "",
      rows.some((o) => o.asked.threads !== c.asked.threads) ? askedThreadsText(c) : "",
    ]);
  };
  /** @type {(kind: string) => Bar[]} */
  const ratesOf = (kind) =>
    ofKind(kind).map((c) => ({ ...c, ...c.rate, series: threadsText(c.threads), row: placeOf(c) }));
  const shares = ofKind("kernel").flatMap((c) =>
    Object.entries({
      "multiply and add": asAmount(c.row.arithmetic_share),
      "root and divide": asAmount(c.row.root_divide_share),
      bandwidth: asAmount(c.row.bandwidth_share),
    })
      .filter(([, share]) => share)
      .map(([series, share]) => ({
        ...c,
        ...dividedFigure(c.rate, c.rate.value / share),
        series,
        row: kernelPlaceOf(c),
      })),
  );
  /** @type {(title: string, unit: string, format: Format, bars: Bar[]) => HTMLElement[]} */
  const cardOf = (title, unit, format, bars) =>
    barCard({ title, axis: { title: unit, format } }, bars);
  return [
    ...cardOf("Arithmetic", "operations per second", rateText, ratesOf("arithmetic")),
    ...cardOf("Bandwidth", "bytes read per second", rateText, ratesOf("bandwidth")),
    ...cardOf("What the kernels use", "share of the ceiling", percentText, shares).map(widened),
  ];
}

/** @param {Machine[]} machines */
function peerCards(machines) {
  const compared = machines.flatMap(({ cases }) => cases.filter((c) => c.engine));
  return groupsOf(compared, settingKey)
    .filter((cases) => cases.some((c) => c.engine === "kinebench"))
    .flatMap((cases) => {
      const threads = usedThreadsText(cases);
      const bars = cases.map((c) => ({
        ...c.rate,
        machine: c.machine,
        series: "",
        row: joined([c.engine, c.isa]),
        ink: c.engine === "kinebench" || c.machine.label ? undefined : NEUTRAL,
      }));
      const note = joined([sizesText(cases), threads]);
      return barCard({ title: cases[0].workload, note, axis: rateAxis(cases[0]) }, bars);
    });
}
