// The scores. They compare only within one suite and against one reference machine, so each such
// scale has plots of its own.
"use strict";

/** @typedef {{setting: string, score: Members}} NamedScore */

const REFERENCE_SCORE = 1000;
const SCORE_AXIS = { title: "score", format: countText };

/**
 * @param {Machine} machine
 * @param {string} key
 * @returns {unknown} that member of the first of its files that has it
 */
function machineMember(machine, key) {
  return machine.files.find((file) => file.root[key])?.root[key];
}

/** @type {(machine: Machine) => Members} */
const scoresOf = (machine) => asObject(machineMember(machine, "scores"));
/** @type {(machine: Machine) => string} */
const scaleName = (machine) =>
  joined([`suite ${machine.suite}`, asText(scoresOf(machine).reference)], ", against ");

/**
 * @param {Machine} machine
 * @param {Members} score
 * @returns {Datum}
 */
function scoreDatum(machine, score) {
  const value = asAmount(score.value) || NaN;
  const [low, high] = [score.low, score.high].map((end) => asAmount(end) || value);
  return { machine, series: "", sources: [], value, low, high };
}

/**
 * @param {Machine} machine
 * @returns {NamedScore[]}
 */
function namedScores(machine) {
  const scores = scoresOf(machine);
  return [
    { setting: "one thread", score: asObject(scores.one_thread) },
    { setting: "all threads", score: asObject(scores.all_threads) },
    ...asObjects(scores.core_kinds).map((score) => ({
      setting: `one ${asText(score.name) || `kind ${asAmount(score.kind)}`} core`,
      score,
    })),
  ].filter(({ score }) => asAmount(score.value));
}

/**
 * Where no hue is needed for machines, a family of workloads has one.
 * @param {Machine} machine
 * @param {string} name of a family or a workload
 */
function familyInk(machine, name) {
  const families = distinct(machine.cases.map((c) => c.workload.split(".")[0]));
  const place = families.indexOf(name.split(".")[0]);
  return place < 0 ? NEUTRAL : seriesInk(place);
}

/** @param {Machine[]} machines of one scale */
function familyScoreCards(machines) {
  const all = machines.flatMap((machine) =>
    namedScores(machine).map((named) => ({ machine, ...named })),
  );
  const marks = [{ at: REFERENCE_SCORE, text: "the reference", ink: MUTED }];
  return groupsOf(all, ({ setting }) => setting).flatMap((own) =>
    barCard(
      {
        title: `On ${own[0].setting}`,
        note: scaleName(machines[0]),
        marks,
        axis: SCORE_AXIS,
        ratios: true,
      },
      own.flatMap(({ machine, score }) =>
        Object.entries({ overall: score, ...asObject(score.families) }).map(([row, part]) => ({
          ...scoreDatum(machine, asObject(part)),
          row,
          ink: familyInk(machine, row),
        })),
      ),
    ),
  );
}

/** @param {Machine[]} machines of one scale */
function threadScoreCard(machines) {
  const bars = machines.flatMap((machine) => {
    const scores = asObjects(scoresOf(machine).by_threads);
    const one = asAmount(scores.find(({ threads }) => threads === 1)?.value);
    return scores.map((score) => ({
      ...scoreDatum(machine, score),
      threads: asAmount(score.threads),
      row: threadsText(asAmount(score.threads)),
      remark: joined([
        one && score.threads !== 1 ? `${timesText(asAmount(score.value) / one)} one thread` : "",
        asAmount(score.typical) ? `typically ${countText(asAmount(score.typical))}` : "",
      ]),
    }));
  });
  if (distinct(bars.map((bar) => bar.row)).length < 2) return [];
  const spec = {
    title: "By threads",
    note: scaleName(machines[0]),
    axis: SCORE_AXIS,
    ratios: true,
  };
  return barCard(
    spec,
    bars.sort((a, b) => a.threads - b.threads),
  );
}

/** @param {Machine[]} machines of one scale */
function scoredCaseCards(machines) {
  const all = machines.flatMap((machine) =>
    asObjects(machineMember(machine, "scored_cases")).map((scored) => ({ machine, scored })),
  );
  /** @type {(scored: Members) => string} */
  const settingOf = (scored) => {
    const settings = settingsIn(asText(scored.name));
    const threads =
      settings.get("threads") === "all" ? "all threads" : threadsText(asAmount(scored.threads));
    return joined([threads, settings.has("core") ? `core kind ${settings.get("core")}` : ""]);
  };
  return groupsOf(all, ({ scored }) => settingOf(scored)).flatMap((own) =>
    barCard(
      {
        title: `On ${settingOf(own[0].scored)}`,
        note: scaleName(machines[0]),
        axis: { title: "undisturbed rate over the reference's", format: timesText },
        marks: [{ at: 1, text: "the reference", ink: MUTED }],
        ratios: true,
      },
      own.map(({ machine, scored }) => {
        const rate = asAmount(scored.undisturbed_items_per_second);
        const typical = rateText(asAmount(scored.items_per_second));
        return {
          ...scoreDatum(machine, { value: rate / asAmount(scored.reference_items_per_second) }),
          row: `${asText(scored.workload)}, size ${countText(asAmount(scored.size))}`,
          remark: `${rateText(rate)} ${asText(scored.unit) || "items"} a second, typically ${typical}`,
          ink: familyInk(machine, asText(scored.workload)),
        };
      }),
    ),
  );
}

/** @param {Machine[]} machines */
function scoreCards(machines) {
  const scales = groupsOf(
    machines.filter((machine) => namedScores(machine).length || scoresOf(machine).by_threads),
    scaleName,
  );
  return scales.flatMap((own) => [
    ...(scales.length > 1
      ? [
          element("p", "warning wide", [
            `Of ${scaleName(own[0])}. These do not compare with the other scores.`,
          ]),
        ]
      : []),
    ...familyScoreCards(own),
    ...threadScoreCard(own),
    ...folded("Each scored case", scoredCaseCards(own)),
  ]);
}
