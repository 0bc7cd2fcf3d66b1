// The machines, their scores, and the rates as bars and as a table.
"use strict";

const USUAL_SIZE = 10000;
const MOST_UNFOLDED_WARNINGS = 2;
const SCORE_KINDS = [
  ["one_thread", "One thread"],
  ["all_threads", "All threads"],
];

/**
 * @param {Machine} machine
 * @param {string} key
 * @returns {unknown} that member of the first of its files that has it
 */
function machineMember(machine, key) {
  return machine.files.find((file) => file.root[key])?.root[key];
}

/**
 * @param {Members} score
 * @returns {Figure}
 */
function scoreFigure(score) {
  const value = asAmount(score.value);
  return { value, low: asAmount(score.low) || value, high: asAmount(score.high) || value };
}

/**
 * The largest data cache of each level.
 * @param {Machine} machine
 */
function dataCaches(machine) {
  const caches = asObjects(machine.context.caches)
    .filter((cache) => cache.type !== "Instruction" && asAmount(cache.size))
    .map((cache) => ({ name: `L${asAmount(cache.level)}`, bytes: asAmount(cache.size) }));
  return groupsOf(caches, ({ name }) => name).map((level) => bestOf(level, ({ bytes }) => bytes));
}

/** @param {Machine} machine */
function scoreTiles(machine) {
  const scores = asObject(machineMember(machine, "scores"));
  /** @type {[string, Members][]} */
  const named = SCORE_KINDS.map(([key, title]) => [title, asObject(scores[key])]);
  for (const kind of asObjects(scores.core_kinds))
    named.push([`One ${asText(kind.name) || `kind ${asAmount(kind.kind)}`} core`, kind]);
  const tiles = named.map(([title, score]) => {
    const { value, low, high } = scoreFigure(score);
    return { title, value, note: low < high ? `${countText(low)} to ${countText(high)}` : "" };
  });
  for (const { threads, bodies, budget } of asObjects(machineMember(machine, "headline")))
    tiles.push({
      title: `Bodies in ${millisecondsText(asAmount(budget))}`,
      value: asAmount(bodies),
      note: `${threadsText(asAmount(threads))}, 99% of frames`,
    });
  return tiles
    .filter(({ value }) => value)
    .map(({ title, value, note }) =>
      element("div", "", [
        title,
        element("strong", "", [countText(value)]),
        element("p", "note", [note]),
      ]),
    );
}

/** @param {Machine} machine */
function machineFacts(machine) {
  const { context, files } = machine;
  const [cores, usable, memory] = ["cores", "usable_threads", "memory_bytes"].map((key) =>
    asAmount(context[key]),
  );
  const nodes = asAmount(context.numa_nodes);
  const commit = asText(context.commit);
  const facts = {
    CPU: joined([
      cores ? `${cores} ${cores === 1 ? "core" : "cores"}` : "",
      usable ? `${threadsText(usable)} usable` : "",
      asText(context.best_isa),
      ...counterFigure(machine.cases, "clock_hz").map(({ value }) => `${gigahertzText(value)} measured`),
      ...dataCaches(machine).map(({ name, bytes }) => `${name} ${bytesText(bytes)}`),
    ]),
    System: joined([
      asText(context.system),
      memory ? `${bytesText(memory)} of memory` : "",
      nodes ? `${nodes} NUMA ${nodes === 1 ? "node" : "nodes"}` : "",
      asText(context.huge_pages) && `huge pages: ${asText(context.huge_pages)}`,
    ]),
    Build: joined([
      asText(context.compiler),
      asText(context.build_type),
      commit && `commit ${commit}`,
      `suite version ${asAmount(context.suite_version)}`,
    ]),
    Run: joined([asText(context.date).slice(0, 10), ...files.map((file) => file.name)]),
  };
  return Object.entries(facts)
    .filter(([, text]) => text)
    .flatMap(([term, text]) => [element("dt", "", [term]), element("dd", "", [text])]);
}

/**
 * @param {Machine} machine
 * @param {Machine} first
 */
function machineNotices(machine, first) {
  const roots = machine.files.map((file) => file.root);
  const warnings = machine.files
    .flatMap(({ name, root }) =>
      asObjects(root.warnings).map(({ text }) =>
        joined([roots.length > 1 ? name : "", asText(text)], ": "),
      ),
    )
    .map((text) => element("p", "warning", [text]));
  const folded = () =>
    element("details", "", [
      element("summary", "warning", [`${warnings.length} warnings`]),
      ...warnings,
    ]);
  const faults = roots
    .flatMap(wrongEntries)
    .map(
      (entry) => `Wrong result, so no figure: ${entryName(entry)}: ${asText(entry.error_message)}`,
    );
  if (machine.context.suite_version !== first.context.suite_version)
    faults.unshift(`Its suite version is not that of ${first.label}: they time different work.`);
  const absence = machineMember(machine, "scores")
    ? ""
    : asText(machineMember(machine, "scores_absent"));
  return [
    ...distinct(faults).map((text) => element("p", "wrong", [text])),
    ...(warnings.length > MOST_UNFOLDED_WARNINGS ? [folded()] : warnings),
    ...(absence ? [element("p", "warning", [`No score: ${absence}`])] : []),
  ];
}

/** @param {Machine[]} machines */
function machineCards(machines) {
  return machines.map((machine) => {
    const title = joined([machine.label, asText(machine.context.cpu) || "Unknown CPU"], ": ");
    const tiles = scoreTiles(machine);
    return element("article", "card", [
      element("h3", "", machine.label ? [swatchOf(seriesInk(machine.index)), title] : [title]),
      ...(tiles.length ? [element("div", "tiles", tiles)] : []),
      element("dl", "facts", machineFacts(machine)),
      ...machineNotices(machine, machines[0]),
    ]);
  });
}

/**
 * Where no hue is needed for machines, a family of workloads has one.
 * @param {Machine} machine
 * @param {string} name of a family or a workload
 */
function familyInk(machine, name) {
  const families = distinct(machine.cases.map((c) => c.workload.split(".")[0]));
  const place = families.indexOf(name.split(".")[0]);
  return machine.label ? undefined : place < 0 ? NEUTRAL : seriesInk(place);
}

/** @param {Machine[]} machines */
function scoreCards(machines) {
  return SCORE_KINDS.flatMap(([key, title]) => {
    const bars = machines.flatMap((machine) => {
      const score = asObject(asObject(machineMember(machine, "scores"))[key]);
      return Object.entries({ overall: score, ...asObject(score.families) })
        .map(([row, part]) => ({
          machine,
          series: "",
          row,
          ink: familyInk(machine, row),
          ...scoreFigure(asObject(part)),
        }))
        .filter(({ value }) => value);
    });
    const marks = [{ at: 1000, text: "reference", ink: MUTED }];
    return barCard({ title, marks, axis: { title: "score, in points", format: countText } }, bars);
  });
}

/**
 * Of each workload's cases, those at the size nearest to the usual one.
 * @param {Case[]} cases
 */
function atUsualSize(cases) {
  return groupsOf(cases, (c) => c.workload).flatMap((own) => {
    const { size } = bestOf(own, (c) => -Math.abs(Math.log(c.size / USUAL_SIZE)));
    return own.filter((c) => c.size === size);
  });
}

/**
 * Scalar code is a run's baseline, and is left out where the best code is there too.
 * @param {Case[]} cases
 */
function withoutBaselines(cases) {
  return groupsOf(cases, (c) => `${c.machine.index} ${c.workload}`).flatMap((own) =>
    own.some((c) => c.asked.isa === "best") ? own.filter((c) => c.asked.isa === "best") : own,
  );
}

/** @param {Machine[]} machines */
function throughputCards(machines) {
  const cases = atUsualSize(withoutBaselines(casesAlong(machines, "run")));
  const hasSeries = cases.some(codeText);
  return groupsOf(cases, (c) => c.asked.threads).flatMap((own) =>
    barCard(
      {
        title: own[0].asked.threads === "all" ? "All threads" : threadsText(own[0].threads),
        reach: cases.flatMap((c) => [c.rate.low, c.rate.high]),
        note: sizesText(own),
        axis: { title: "items per second (log scale)", format: rateText, base: 10 },
      },
      own.map((c) => ({
        machine: c.machine,
        series: codeText(c),
        row: c.workload,
        ink: hasSeries ? undefined : familyInk(c.machine, c.workload),
        ...c.rate,
      })),
    ),
  );
}

/** @param {Machine[]} machines */
function tableCards(machines) {
  /** @type {(tag: "th" | "td", cells: string[]) => HTMLElement} */
  const rowOf = (tag, cells) =>
    element(
      "tr",
      "",
      cells.map((cell) => element(tag, "", [cell])),
    );
  const headings = ["case", "used", "median", "slowest", "fastest", "unit", "working set"];
  return machines.flatMap((machine) =>
    groupsOf(machine.cases, (c) => c.file).map((cases) => {
      const rows = cases.map((c) =>
        rowOf("td", [
          c.name,
          joined([c.isa, threadsText(c.threads)]),
          ...[c.rate.value, c.rate.low, c.rate.high].map(rateText),
          `${c.unit}/s`,
          c.bytes ? bytesText(c.bytes) : "",
        ]),
      );
      const count = `${cases.length} ${cases.length === 1 ? "case" : "cases"}`;
      return element("details", "card wide", [
        element("summary", "", [joined([cases[0].file.name, count], ": ")]),
        element("div", "scroller", [element("table", "", [rowOf("th", headings), ...rows])]),
      ]);
    }),
  );
}
