// The card at the top for each machine: its scores in words, what it is, and what went wrong.
"use strict";

/** @typedef {{title: string, value: number, absence?: string, notes: string[]}} Tile */

const MOST_UNFOLDED_NOTICES = 3;

/** @type {Map<unknown, string>} by the kind of warning */
const ADVICE = new Map([
  ["load", "Stop the other programs, and run again."],
  ["steal", "Run again later, or on a dedicated machine."],
  ["governor", "Run “sudo cpupower frequency-set -g performance”, and run again."],
  ["throttle", "Raise the CPU quota, or limit the container by its set of CPUs."],
  ["build", "Build as Release, as bench/run does."],
  [
    "spread",
    "Do not trust a difference smaller than that. Stop other programs, then try --pin cores and --repeat 20.",
  ],
  ["disturbed", "Stop other programs, or run again when the machine is quieter."],
  ["samples", "Give --repeat, or choose fewer cases."],
]);

/**
 * @param {Machine} machine
 * @returns {Tile[]}
 */
function scoreTiles(machine) {
  const confidence = percentText(asAmount(scoresOf(machine).confidence) || 0.95);
  return namedScores(machine).map(({ setting, score }) => {
    const datum = scoreDatum(machine, score);
    const interval = rangeText(datum, countText);
    const typical = asAmount(score.typical);
    const disturbed = Math.round(100 * asAmount(score.disturbed));
    return {
      title: `Score on ${setting}`,
      value: datum.value,
      notes: [
        interval && `${confidence} interval ${interval}`,
        typical ? `typically ${countText(typical)}` : "",
        disturbed ? `${countText(disturbed)}% of its work was always disturbed` : "",
      ],
    };
  });
}

/**
 * @param {Machine} machine
 * @returns {Tile[]}
 */
function headlineTiles(machine) {
  return asObjects(machineMember(machine, "headline")).map(({ threads, bodies, trials }) => {
    const least = figureOf(asObjects(trials).map((trial) => asNumber(trial.bodies))).low;
    const tried = least ? `the fewest tried was ${countText(least)}` : "";
    return {
      title: `Bodies on ${threads === 1 ? "one thread" : "all threads"}`,
      value: asAmount(bodies),
      absence: "none fits",
      notes: [
        "at 60 frames a second",
        threads === 1 ? "" : threadsText(asAmount(threads)),
        asAmount(bodies) ? "" : tried,
      ],
    };
  });
}

/** @type {(machine: Machine) => Tile[]} */
const tilesOf = (machine) => [...scoreTiles(machine), ...headlineTiles(machine)];

/**
 * @param {Tile} tile
 * @param {Machine[]} earlier the machines before its own, on the same scale
 */
function tileElement({ title, value, absence = "", notes }, earlier) {
  const [ratio = ""] = earlier.flatMap((other) =>
    tilesOf(other)
      .filter((tile) => tile.title === title && tile.value && value)
      .map((tile) => `${timesText(value / tile.value)} ${other.label}`),
  );
  return element("div", "", [
    title,
    element("strong", "", [value ? countText(value) : absence]),
    element("p", "versus", [ratio]),
    ...notes.map((note) => element("p", "note", [note])),
  ]);
}

/** @param {Machine} machine */
function explanationOf(machine) {
  const reference = joined(["the reference machine", asText(scoresOf(machine).reference)], ", ");
  const meaning =
    machine.suite < 2
      ? `A score is speed against ${reference}, which has 1,000 on one thread and on all.`
      : `A score is speed against one thread of ${reference}, which has 1,000. It is what this ` +
        "machine does undisturbed; the typical score includes what disturbed the run.";
  const scores = `${meaning} Twice the score is twice the speed, and scores whose intervals overlap may be the same.`;
  const headline =
    "Bodies are the most that world.frame simulates within 16.7 ms, in 99 frames of 100.";
  return joined(
    [scoreTiles(machine).length ? scores : "", headlineTiles(machine).length ? headline : ""],
    " ",
  );
}

/** @param {Machine} machine */
function machineFacts(machine) {
  const { context, files } = machine;
  /** @type {(key: string, format: Format) => string} */
  const amount = (key, format) => (asAmount(context[key]) ? format(asAmount(context[key])) : "");
  /** @type {(key: string, lead: string) => string} */
  const text = (key, lead) => asText(context[key]) && lead + asText(context[key]);
  const clock = counterFigure(machine.cases, "clock_hz");
  const facts = {
    Host: text("host_name", ""),
    CPU: joined([
      amount("cores", (count) => pluralText(count, "core")),
      amount("usable_threads", (count) => `${threadsText(count)} usable`),
      text("best_isa", ""),
      isKnown(clock) ? `${gigahertzText(clock.value)} measured` : "",
      ...dataCaches(machine).map(({ name, bytes }) => `${name} ${bytesText(bytes)}`),
    ]),
    System: joined([
      text("system", ""),
      amount("memory_bytes", (bytes) => `${bytesText(bytes)} of memory`),
      amount("numa_nodes", (count) => pluralText(count, "NUMA node")),
      text("huge_pages", "huge pages: "),
    ]),
    Build: joined([
      text("compiler", ""),
      text("build_type", ""),
      text("commit", "commit "),
      machine.suite ? `suite ${machine.suite}` : "not Kinebench",
    ]),
    Run: joined([
      ...distinct(files.map((file) => asText(file.context.date).slice(0, 10))),
      ...files.map((file) => file.name),
    ]),
  };
  return Object.entries(facts)
    .filter(([, value]) => value)
    .flatMap(([term, value]) => [element("dt", "", [term]), element("dd", "", [value])]);
}

/**
 * Many notices of one kind are folded behind their count.
 * @param {HTMLElement[]} notices
 * @param {string} noun
 */
function counted(notices, noun) {
  if (notices.length <= MOST_UNFOLDED_NOTICES) return notices;
  const summary = element("summary", notices[0].className, [pluralText(notices.length, noun)]);
  return [element("details", "", [summary, ...notices])];
}

/** @type {(kind: unknown) => string} */
const adviceOn = (kind) => ADVICE.get(kind) ?? "Run again on a quiet machine.";

/**
 * Each says what to do about it. One of several sentences already does.
 * @param {ResultFile} file
 */
function warningsIn({ root, context }) {
  return [
    context.quick === true
      ? "A quick run: few, short repetitions, so its figures are rough. Leave out --quick for figures to quote."
      : "",
    ...asObjects(root.warnings).map(({ kind, text }) =>
      joined([asText(text), asText(text).includes(". ") ? "" : adviceOn(kind)], " "),
    ),
    ...[context.capture_warnings, asObject(root.sweep).absent].flatMap(asList).map(asText),
  ].filter(Boolean);
}

/**
 * @param {Machine} machine
 * @param {Machine} first
 */
function machineNotices(machine, first) {
  const { files, suite } = machine;
  const all = files.flatMap((file) => warningsIn(file).map((text) => ({ text, name: file.name })));
  const warnings = groupsOf(all, ({ text }) => text).map((alike) =>
    joined([files.length > 1 ? joined(alike.map(({ name }) => name)) : "", alike[0].text], ": "),
  );
  const absence = machineMember(machine, "scores")
    ? ""
    : asText(machineMember(machine, "scores_absent"));
  const mismatch =
    `This is suite ${suite}, and ${first.label} is suite ${first.suite}. Their scores do not ` +
    "compare, and a case has a ratio only if its work is unchanged.";
  /** @type {(text: string) => HTMLElement} */
  const warningOf = (text) => element("p", "warning", [text]);
  return [
    ...counted(faultNotices(machine.cases), "wrong result"),
    ...(suite === first.suite || !suite || !first.suite ? [] : [warningOf(mismatch)]),
    ...(absence ? [warningOf(`No score: ${absence}`)] : []),
    ...counted(warnings.map(warningOf), "warning"),
  ];
}

/** @param {Machine[]} machines */
function machineCards(machines) {
  return machines.map((machine) => {
    const title = joined([machine.label, asText(machine.context.cpu) || "Unknown CPU"], ": ");
    const earlier = machines
      .slice(0, machine.index)
      .filter((other) => scaleName(other) === scaleName(machine));
    const tiles = tilesOf(machine).map((tile) => tileElement(tile, earlier));
    const isQuick = machine.files.some((file) => file.context.quick === true);
    return element("article", "card", [
      element("h3", "", [
        machine.label && swatchOf(seriesInk(machine.index)),
        `${title} `,
        isQuick ? element("span", "tag", ["quick run"]) : "",
      ]),
      ...(tiles.length
        ? [element("div", "tiles", tiles), element("p", "note", [explanationOf(machine)])]
        : []),
      element("dl", "facts", machineFacts(machine)),
      ...machineNotices(machine, machines[0]),
    ]);
  });
}
