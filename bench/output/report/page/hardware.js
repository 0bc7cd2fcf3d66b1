// What the hardware itself does: ceilings, latencies, the gains of its features, cycles, and long runs.
"use strict";

const CEILING_SHARES = {
  "multiply and add": "arithmetic_share",
  "root and divide": "root_divide_share",
  bandwidth: "bandwidth_share",
};
const TOP_DOWN_SHARES = {
  retiring: "retiring_share",
  "bad speculation": "bad_speculation_share",
  "front end": "front_end_share",
  "back end": "back_end_share",
};

/** @param {Machine[]} machines */
function ceilingCards(machines) {
  const rows = sweepRows(machines, "ceiling");
  /** @type {(kind: string) => SweptCase[]} */
  const ofKind = (kind) => rows.filter(({ row }) => row.kind === kind);
  /** @type {(c: SweptCase) => string} */
  const placeOf = (c) =>
    joined([c.workload.replace(/^ceiling\.(read)?/, ""), asText(c.row.fits_in), codeText(c)]);
  /** @type {(c: SweptCase) => string} */
  const kernelPlaceOf = (c) => {
    const alike = rows.filter((o) => o.machine === c.machine && placeOf(o) === placeOf(c));
    return joined([
      placeOf(c),
      alike.some((o) => o.threads === c.threads && o.size !== c.size) ? sizeText(c) : "",
      rows.some((o) => o.asked.threads !== c.asked.threads) ? askedThreadsText(c) : "",
    ]);
  };
  /** @type {(title: string, unit: string, kind: string) => HTMLElement[]} */
  const rateCard = (title, unit, kind) =>
    barCard(
      { title, axis: { title: unit, format: rateText }, ratios: true },
      ofKind(kind).map((c) => ({ ...datumOf(c), series: threadsText(c.threads), row: placeOf(c) })),
    );
  const shares = ofKind("kernel").flatMap((c) => {
    const known = Object.entries(CEILING_SHARES).filter(([, key]) => asAmount(c.row[key]));
    const parts = known.length ? known : [["", ""]];
    return parts.map(([series, key]) => ({ ...gainDatum(c, key), series, row: kernelPlaceOf(c) }));
  });
  const axis = { title: "share of the ceiling", format: percentText };
  return [
    ...rateCard("Arithmetic", "operations per second", "arithmetic"),
    ...rateCard("Bandwidth", "bytes read per second", "bandwidth"),
    ...barCard({ title: "What the kernels use", axis }, shares).map(widened),
  ];
}

/** @param {Machine[]} machines */
function latencyCards(machines) {
  /** @type {(kind: string) => SweptCase[]} */
  const ofKind = (kind) => sweepRows(machines, "latency").filter(({ row }) => row.kind === kind);
  /** @type {(c: Case) => Datum} */
  const timeOf = (c) =>
    datumOf(c, { value: 1 / c.rate.value, low: 1 / c.rate.high, high: 1 / c.rate.low });
  const axis = { title: "time", format: nanosecondsText };
  const loads = {
    title: "Memory",
    note: "a load that needs the one before",
    x: { title: "working set", format: bytesText, base: 4 },
    y: { ...axis, base: 10 },
    marks: cacheMarks(ofKind("memory")),
    ratios: true,
  };
  return [
    ...lineCard(
      loads,
      ofKind("memory").map((c) => ({
        ...timeOf(c),
        x: c.bytes || NaN,
        remark: asAmount(c.row.cycles) ? `${roundedText(asAmount(c.row.cycles))} cycles` : "",
      })),
    ),
    ...barCard(
      { title: "Core to core", note: "a write that another CPU waits for", axis, ratios: true },
      ofKind("cores").map((c) => ({
        ...timeOf(c),
        row: `CPU ${asAmount(c.row.from_cpu)} to ${asAmount(c.row.to_cpu)}`,
      })),
    ),
    ...barCard(
      { title: "Fork and join", note: "an empty parallel loop", axis, ratios: true },
      ofKind("fork_join").map((c) => ({ ...timeOf(c), row: threadsText(c.threads) })),
    ),
  ];
}

/** @param {Machine[]} machines */
function featureCards(machines) {
  const axis = { title: "rate with it, over the rate without", format: timesText };
  const marks = [{ at: 1, text: "no gain", ink: MUTED }];
  /**
   * @param {string} title
   * @param {SweptCase[]} rows each row with the feature follows the one without
   * @param {(c: SweptCase) => boolean} hasFeature
   * @param {(c: SweptCase) => string} nameOf
   */
  const cardOf = (title, rows, hasFeature, nameOf) =>
    barCard(
      { title, axis, marks },
      rows.flatMap((c, place) => {
        if (!hasFeature(c)) return [];
        const sources = [
          c,
          ...rows
            .slice(0, place)
            .filter((other) => !hasFeature(other))
            .slice(-1),
        ];
        const series = joined([sizeText(c), threadsText(c.threads)]);
        return [{ ...gainDatum(c, "speedup"), sources, series, row: nameOf(c) }];
      }),
    );
  return [
    ...cardOf(
      "Instructions",
      sweepRows(machines, "features"),
      (c) => c.row.uses_feature === true,
      (c) => joined([asText(c.row.feature), c.isa]),
    ),
    ...cardOf(
      "SMT",
      sweepRows(machines, "smt"),
      (c) => c.threads > asAmount(c.row.cores),
      (c) => c.workload,
    ),
  ];
}

/** @param {Case[]} cases */
function counterPlots(cases) {
  const { note, rowOf } = rowNames(cases, [sizeText, askedThreadsText, codeText]);
  /** @type {(keys: Record<string, string>) => Bar[]} */
  const barsOf = (keys) => {
    const bars = cases.flatMap((c) => {
      const all = Object.entries(keys).map(([series, key]) => ({
        ...datumOf(c, counterFigure([c], key)),
        series,
        row: rowOf(c),
      }));
      return c.fault ? [{ ...all[0], series: "" }] : all.filter(isKnown);
    });
    return bars.some(isKnown) ? bars : [];
  };
  const cycles = { title: "cycles", format: rateText, base: 10 };
  const shares = { title: "share of the issue slots", format: percentText };
  const events = distinct(cases.flatMap((c) => c.repetitions).flatMap(Object.keys)).filter((key) =>
    /^event_.*_per_item$/.test(key),
  );
  return [
    ...barCard(
      { title: "Cycles for one item", note, axis: cycles, ratios: true },
      barsOf({ counted: "cycles_per_item", estimated: "estimated_cycles_per_item" }),
    ),
    ...stackCard({ title: "Top-down", note, axis: shares }, barsOf(TOP_DOWN_SHARES)),
    ...events.flatMap((key) =>
      barCard(
        {
          title: key,
          note,
          axis: { title: "events for one item", format: rateText },
          ratios: true,
        },
        barsOf({ "": key }),
      ),
    ),
  ];
}

/** @param {Machine[]} machines */
function cycleCards(machines) {
  return oneSizeFirst(
    runCases(machines).filter((c) => c.asked.threads === "1"),
    counterPlots,
  );
}

/** @param {Machine[]} machines */
function sustainCards(machines) {
  const cases = casesOfKind(machines, "sustain");
  /** @type {(title: string, key: string, y: Axis, note?: string) => HTMLElement[]} */
  const cardOf = (title, key, y, note) =>
    lineCard(
      { title, note, x: { title: "seconds", format: roundedText }, y },
      cases.flatMap((c) => {
        const series = joined([sizeText(c), threadsText(c.threads), codeText(c)]);
        if (c.fault) return key === "items_per_second" ? [{ ...datumOf(c), series, x: NaN }] : [];
        return c.repetitions
          .filter((entry) => asAmount(entry[key]))
          .map((entry) => ({
            ...datumOf(c, exactFigure(asAmount(entry[key]))),
            series,
            x: asAmount(entry.elapsed_seconds),
          }));
      }),
    );
  const absences = distinct(cases.map((c) => asText(c.file.context.energy_absent))).filter(Boolean);
  const note = absences.length ? `No energy: ${joined(absences, "; ")}` : "";
  return [
    ...cardOf("Rate", "items_per_second", { title: "bodies per second", format: rateText }),
    ...cardOf("Clock", "clock_hz", { title: "measured clock", format: gigahertzText }, note),
    ...cardOf("Power", "watts", { title: "watts", format: roundedText }),
    ...cardOf("Energy", "joules_per_frame", { title: "joules a frame", format: roundedText }),
  ];
}
