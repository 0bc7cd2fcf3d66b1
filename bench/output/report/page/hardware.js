// What the hardware itself does: latencies, the gains of its features, cycles, and long runs.
"use strict";

/** @type {Format} */
const nanosecondsText = (seconds) => `${roundedText(1e9 * seconds)} ns`;
/** @type {Format} */
const gigahertzText = (hertz) => `${roundedText(hertz / 1e9)} GHz`;

/**
 * @param {Case} c
 * @returns {Members[]} its repetitions
 */
function entriesOf(c) {
  return c.file.repetitions.find((entries) => entryName(entries[0]) === c.name) ?? [];
}

/**
 * A member of the cases' repetitions, where any has it.
 * @param {Case[]} cases
 * @param {string} key
 * @returns {Figure[]} one or none
 */
function counterFigure(cases, key) {
  const entries = cases.flatMap(entriesOf).filter((entry) => typeof entry[key] === "number");
  return entries.length ? [figureOf(entries.map((entry) => asAmount(entry[key])))] : [];
}

/** @param {Machine[]} machines */
function latencyCards(machines) {
  const rows = sweepRows(machines, "latency")
    .filter(({ rate }) => rate.low)
    .map((c) => ({
      ...c,
      series: "",
      value: 1 / c.rate.value,
      low: 1 / c.rate.high,
      high: 1 / c.rate.low,
    }));
  /** @type {(kind: string) => typeof rows} */
  const ofKind = (kind) => rows.filter(({ row }) => row.kind === kind);
  const time = { title: "time", format: nanosecondsText };
  const loads = {
    title: "Memory",
    note: "a load that needs the one before",
    x: { title: "working set (log scale)", format: bytesText, base: 4 },
    y: { ...time, title: "time (log scale)", base: 10 },
    marks: cacheMarks(ofKind("memory")),
  };
  return [
    ...lineCard(
      loads,
      ofKind("memory").map((c) => ({
        ...c,
        x: c.bytes,
        detail: `${roundedText(asAmount(c.row.cycles))} cycles`,
      })),
    ),
    ...barCard(
      { title: "Core to core", note: "a write that another CPU waits for", axis: time },
      ofKind("cores").map((c) => ({
        ...c,
        row: `CPU ${asAmount(c.row.from_cpu)} to ${asAmount(c.row.to_cpu)}`,
      })),
    ),
    ...barCard(
      { title: "Fork and join", note: "an empty parallel loop", axis: time },
      ofKind("fork_join").map((c) => ({ ...c, row: threadsText(c.threads) })),
    ),
  ];
}

/** @param {Machine[]} machines */
function featureCards(machines) {
  /** @type {(title: string, rows: (Case & {row: Members, label: string})[]) => HTMLElement[]} */
  const cardOf = (title, rows) =>
    barCard(
      {
        title,
        axis: { title: "rate with it, over the rate without", format: timesText },
        marks: [{ at: 1, text: "no gain", ink: MUTED }],
      },
      rows
        .filter(({ row }) => asAmount(row.speedup))
        .map((c) => ({
          machine: c.machine,
          series: joined([sizesText([c]), threadsText(c.threads)]),
          row: c.label,
          ...dividedFigure(c.rate, c.rate.value / asAmount(c.row.speedup)),
        })),
    );
  const features = sweepRows(machines, "features")
    .filter(({ row }) => row.uses_feature === true)
    .map((c) => ({ ...c, label: joined([asText(c.row.feature), c.isa]) }));
  const siblings = sweepRows(machines, "smt")
    .filter((c) => c.threads > asAmount(c.row.cores))
    .map((c) => ({ ...c, label: c.workload }));
  return [...cardOf("Instructions", features), ...cardOf("SMT", siblings)];
}

/** @param {Machine[]} machines */
function cycleCards(machines) {
  const cases = atUsualSize(withoutBaselines(casesAlong(machines, "run"))).filter(
    (c) => c.threads === 1 && c.asked.threads !== "all",
  );
  /** @type {(keys: Record<string, string>) => Bar[]} */
  const barsOf = (keys) =>
    cases.flatMap((c) =>
      Object.entries(keys).flatMap(([series, key]) =>
        counterFigure([c], key).map((figure) => ({
          machine: c.machine,
          series,
          row: joined([c.workload, codeText(c)]),
          ...figure,
        })),
      ),
    );
  const note = `${sizesText(cases)}, 1 thread`;
  const cycles = { title: "cycles (log scale)", format: rateText, base: 10 };
  const shares = { title: "share of the issue slots", format: percentText };
  const events = distinct(cases.flatMap(entriesOf).flatMap(Object.keys)).filter((key) =>
    /^event_.*_per_item$/.test(key),
  );
  return [
    ...barCard(
      { title: "Cycles for one item", note, axis: cycles },
      barsOf({ counted: "cycles_per_item", estimated: "estimated_cycles_per_item" }),
    ),
    ...barCard(
      { title: "Top-down", note, axis: shares, stacked: true },
      barsOf({
        retiring: "retiring_share",
        "bad speculation": "bad_speculation_share",
        "front end": "front_end_share",
        "back end": "back_end_share",
      }),
    ),
    ...events.flatMap((key) =>
      barCard(
        { title: key, note, axis: { title: "events for one item", format: rateText } },
        barsOf({ "": key }),
      ),
    ),
  ];
}

/** @param {Machine[]} machines */
function sustainCards(machines) {
  const cases = machines.flatMap((own) => own.cases).filter((c) => c.file.kind === "sustain");
  /** @type {(title: string, key: string, y: Axis, note?: string) => HTMLElement[]} */
  const cardOf = (title, key, y, note) =>
    lineCard(
      { title, note, x: { title: "seconds", format: roundedText }, y },
      cases.flatMap((c) =>
        entriesOf(c)
          .filter((entry) => asAmount(entry[key]))
          .map((entry) => ({
            machine: c.machine,
            series: joined([sizesText([c]), threadsText(c.threads), codeText(c)]),
            x: asAmount(entry.elapsed_seconds),
            ...exactFigure(asAmount(entry[key])),
          })),
      ),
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
