// The rates themselves: a run's as bars, a ladder's steps, the peers, and the table of every case.
"use strict";

const WIDEST_LINEAR_RANGE = 50;
const OUR_ENGINE = "kinebench";

/** @type {(c: Case) => string} */
const settingKey = (c) => [c.workload, c.size, c.asked.threads, c.others].join("/");
/** @type {(cases: Case[]) => string} */
const settingText = (cases) =>
  joined([sizeText(cases[0]), usedThreadsText(cases), cases[0].others]);

/**
 * How each machine does against the first, as a geometric mean of the bars that both have.
 * @param {Bar[]} bars
 */
function meanRatioTexts(bars) {
  const [firsts, ...others] = groupsOf(bars.filter(isKnown), (bar) => bar.machine).sort(
    ([a], [b]) => a.machine.index - b.machine.index,
  );
  return others.map((own) => {
    const logs = own.flatMap((bar) =>
      firsts
        .filter(
          (base) => base.row === bar.row && base.series === bar.series && isSameWork(base, bar),
        )
        .map((base) => Math.log(bar.value / base.value)),
    );
    const mean = timesText(Math.exp(logs.reduce((sum, log) => sum + log, 0) / logs.length));
    const text = `${own[0].machine.label} is ${mean} ${firsts[0].machine.label}`;
    return logs.length > 1 ? `${text}, as a geometric mean of ${logs.length} cases` : "";
  });
}

/** @param {Machine[]} machines */
function throughputCards(machines) {
  return oneSizeFirst(runCases(machines), (cases) => {
    const hasSeries = cases.some(codeText);
    const axis = { title: "items per second", format: rateText, base: 10 };
    const reach = cases.flatMap((c) => [c.rate.low, c.rate.high]);
    return groupsOf(cases, askedThreadsText).flatMap((own) => {
      const { note, rowOf } = rowNames(own);
      const bars = own.map((c) => ({
        ...datumOf(c),
        series: codeText(c) || (hasSeries ? "tuned" : ""),
        row: rowOf(c),
        ink: hasSeries ? undefined : familyInk(c.machine, c.workload),
      }));
      const title = `On ${askedThreadsText(own[0])}`;
      const notes = joined([note, ...meanRatioTexts(bars)], "; ");
      return barCard({ title, note: notes, axis, reach, ratios: true }, bars);
    });
  });
}

/**
 * @param {Case} step
 * @param {Case[]} steps of its machine
 */
function stepGainText(step, steps) {
  const earlier = steps.slice(0, steps.indexOf(step)).filter((c) => c.variant !== step.variant);
  /** @type {(other?: Case) => string} */
  const gainOver = (other) =>
    other && isKnown(step.rate) && isKnown(other.rate)
      ? `${timesText(step.rate.value / other.rate.value)} ${other.variant || "tuned"}`
      : "";
  // A step that was timed on several ISAs is compared on the same one.
  const alike = groupsOf(earlier, (c) => c.variant).map(
    (own) => own.find((c) => c.isa === step.isa) ?? own[0],
  );
  return joined(distinct([alike.at(-1), alike[0]]).map(gainOver));
}

/** @param {Case[]} cases of one workload, size and thread count */
function ladderCard(cases) {
  const bars = groupsOf(cases, (c) => c.machine).flatMap((steps) =>
    steps.map((c) => ({
      ...datumOf(c),
      series: steps.some((other) => other !== c && other.variant === c.variant) ? c.asked.isa : "",
      row: c.variant || "tuned",
      remark: stepGainText(c, steps),
    })),
  );
  const rates = figureOf(bars.map((bar) => bar.value));
  const axis = { ...rateAxis(cases), base: rates.high > WIDEST_LINEAR_RANGE * rates.low ? 10 : 0 };
  const [card] = barCard(
    { title: cases[0].workload, note: settingText(cases), axis, ratios: true },
    bars,
  );
  const steps = groupsOf(bars, (bar) => bar.row).map(
    ([
      {
        row,
        sources: [c],
      },
    ]) =>
      element("li", "", [
        element("b", "", [row]),
        " ",
        asText(c.rows[0]?.why ?? c.summary.variant_note),
      ]),
  );
  card.querySelector(".bars")?.after(element("ol", "steps", steps));
  return card;
}

/** @param {Machine[]} machines */
function ladderCards(machines) {
  return sweepsFirst(machines, "variant", (cases) => {
    const ladders = variedGroups(
      cases,
      (c) => [settingKey(c)],
      (c) => c.variant,
    );
    return groupsOf(ladders.flat(), settingKey).map(ladderCard);
  });
}

/**
 * The file's ratio is from turns taken in the same run, so it is steadier than the quotient of two
 * medians.
 * @param {Case} c
 */
function peerRatioText(c) {
  const ratio = counterFigure([c], "ratio");
  if (c.engine === OUR_ENGINE || !isKnown(ratio)) return "";
  const range = rangeText(ratio, roundedText);
  const text = `Kinebench is ${timesText(ratio.value)} as fast${range && ` (${range})`}`;
  return ratio.value < 1 ? `The peer wins: ${text}` : text;
}

/** @param {Machine[]} machines */
function peerCards(machines) {
  return groupsOf(casesOfKind(machines, "peers"), settingKey).flatMap((cases) =>
    barCard(
      { title: cases[0].workload, note: settingText(cases), axis: rateAxis(cases), ratios: true },
      cases.map((c) => ({
        ...datumOf(c),
        row: joined([c.engine, c.variant, c.isa]),
        remark: peerRatioText(c),
        ink: c.engine === OUR_ENGINE ? undefined : NEUTRAL,
      })),
    ),
  );
}

/**
 * This section is built last, so it can say which cases no plot has.
 * @param {Machine[]} machines
 */
function tableCards(machines) {
  const headings = ["case", "median", "range", "unit", "used", "working set", "note"];
  return machines.flatMap((machine) =>
    groupsOf(machine.cases, (c) => c.file).map((cases) => {
      const rows = cases.map((c) => [
        c.name,
        valueText(datumOf(c), rateText),
        rangeText(c.rate, rateText),
        c.fault ? "" : `${c.unit}/s`,
        joined([c.isa, threadsText(c.threads)]),
        c.bytes ? bytesText(c.bytes) : "",
        joined([c.fault, plotted.has(c.repetitions) ? "" : "in no plot"], "; "),
      ]);
      const wrong = cases.filter((c) => c.fault).length;
      const unplotted = cases.filter((c) => !plotted.has(c.repetitions)).length;
      const counts = [
        pluralText(cases.length, "case"),
        wrong ? `${wrong} wrong` : "",
        unplotted ? `${unplotted} in no plot` : "",
      ];
      return element("details", "card wide", [
        element("summary", "", [joined([cases[0].file.name, joined(counts)], ": ")]),
        tableOf(headings, rows),
      ]);
    }),
  );
}
