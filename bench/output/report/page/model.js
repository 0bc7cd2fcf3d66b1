// The result files, as machines and cases. A file may have been edited or come from another
// version, so a member of the wrong type counts as absent.
"use strict";

/** @typedef {Record<string, unknown>} Members */
/** @typedef {{value: number, low: number, high: number}} Figure */

/**
 * @typedef {object} ResultFile
 * @property {string} name
 * @property {Members} root
 * @property {Members} context
 * @property {string} kind a sweep's axis, "peers", "sustain" or "run"
 * @property {Members[][]} repetitions of each case
 */

/**
 * One build on one computer.
 * @typedef {object} Machine
 * @property {number} index
 * @property {string} label
 * @property {Members} context
 * @property {ResultFile[]} files
 * @property {Case[]} cases
 */

/**
 * @typedef {object} Case
 * @property {Machine} machine
 * @property {ResultFile} file
 * @property {string} name
 * @property {string} workload with its mesh, if that is from a file, so that no plot mixes levels
 * @property {number} size
 * @property {{isa: string, threads: string}} asked
 * @property {string} isa as used
 * @property {number} threads as used
 * @property {string} engine
 * @property {string} variant
 * @property {string} core
 * @property {string} unit of the items
 * @property {Figure} rate the median, the slowest and the fastest repetition
 * @property {number} bytes the working set, or 0; a sweep's own if it has one
 * @property {Members} summary its member of "cases"
 */

/** @type {(value: unknown) => Members} */
const asObject = (value) => (value && typeof value === "object" ? { ...value } : {});
/** @type {(value: unknown) => unknown[]} */
const asList = (value) => (Array.isArray(value) ? value : []);
/** @type {(value: unknown) => Members[]} */
const asObjects = (value) => asList(value).map(asObject);
/** @type {(value: unknown) => string} */
const asText = (value) => (typeof value === "string" ? value : "");
/** @type {(value: unknown) => number} */
const asAmount = (value) => (typeof value === "number" && value > 0 && value < 1e30 ? value : 0);
/** @type {(entry: Members) => string} */
const entryName = (entry) => asText(entry.run_name ?? entry.name);

/** @type {(value: number) => Figure} */
const exactFigure = (value) => ({ value, low: value, high: value });

/** @type {(figure: Figure, divisor: number) => Figure} */
const dividedFigure = ({ value, low, high }, divisor) => ({
  value: value / divisor,
  low: low / divisor,
  high: high / divisor,
});

/** @param {number[]} values at least one */
function figureOf(values) {
  const sorted = [...values].sort((a, b) => a - b);
  const last = sorted.length - 1;
  const value = (sorted[Math.floor(last / 2)] + sorted[Math.ceil(last / 2)]) / 2;
  return { value, low: sorted[0], high: sorted[last] };
}

/**
 * The value of "key:value", in a name or a label.
 * @param {string} text
 * @param {string} key
 */
function settingIn(text, key) {
  return new RegExp(`[/ ]${key}:([^/ ]*)`).exec(text)?.[1] ?? "";
}

/** @param {Members} root */
function wrongEntries(root) {
  const marked = asObjects(root.benchmarks).filter((entry) => entry.error_occurred === true);
  return [...asObjects(root.wrong_results), ...marked];
}

/**
 * @param {Members} source
 * @returns {ResultFile}
 */
function readFile(source) {
  const root = asObject(source.document);
  const wrong = new Set(wrongEntries(root).map(entryName));
  const entries = asObjects(root.benchmarks).filter(
    (entry) => entry.run_type !== "aggregate" && !wrong.has(entryName(entry)),
  );
  const hasPeers = entries.some((entry) => settingIn(entryName(entry), "engine"));
  const ownKind = asObject(root.context).sustain_seconds ? "sustain" : hasPeers ? "peers" : "run";
  return {
    name: asText(source.name),
    root,
    context: asObject(root.context),
    kind: asText(asObject(root.sweep).axis) || ownKind,
    repetitions: groupsOf(entries, entryName),
  };
}

/**
 * @param {Machine} machine
 * @param {ResultFile} file
 * @returns {Case[]}
 */
function readCases(machine, file) {
  const summaries = new Map(asObjects(file.root.cases).map((summary) => [summary.name, summary]));
  const rows = new Map(asObjects(asObject(file.root.sweep).rows).map((row) => [row.name, row]));
  return file.repetitions.map((entries) => {
    const name = entryName(entries[0]);
    const label = asText(entries[0].label);
    const summary = summaries.get(name) ?? {};
    const mesh = settingIn(name, "mesh");
    const asked = { isa: settingIn(name, "isa"), threads: settingIn(name, "threads") };
    return {
      machine,
      file,
      name,
      workload: name.split("/")[0] + (mesh && ` on ${mesh}`),
      size: asAmount(Number(settingIn(name, "size"))),
      asked,
      isa: settingIn(label, "isa") || asked.isa,
      threads: asAmount(Number(settingIn(label, "threads") || asked.threads)) || 1,
      engine: settingIn(name, "engine"),
      variant: settingIn(name, "variant"),
      core: settingIn(name, "core"),
      unit: asText(summary.unit) || "items",
      rate: figureOf(entries.map((entry) => asAmount(entry.items_per_second))),
      bytes: asAmount(rows.get(name)?.working_set_bytes) || asAmount(summary.working_set_bytes),
      summary,
    };
  });
}

const BUILD_FACTS = ["cpu", "host_name", "commit", "compiler", "flags", "suite_version"];

/**
 * A run, its sweeps and its peers are one machine. The same measurement again is another.
 * @param {Machine} machine
 * @param {ResultFile} file
 */
function belongsTo(machine, file) {
  const names = new Set(file.repetitions.map((entries) => entryName(entries[0])));
  return (
    BUILD_FACTS.every((key) => machine.context[key] === file.context[key]) &&
    !machine.cases.some((c) => c.file.kind === file.kind && names.has(c.name))
  );
}

/**
 * Machines go by their files' names, which people choose and keep short.
 * @param {Machine[]} machines
 */
function labelMachines(machines) {
  const names = machines.map((machine) => machine.files[0].name.replace(/\.json$/, ""));
  for (const machine of machines) {
    const name = names[machine.index];
    const isClear = name && names.indexOf(name) === names.lastIndexOf(name);
    machine.label = machines.length === 1 ? "" : isClear ? name : `${name} #${machine.index + 1}`;
  }
}

/** @param {unknown} sources */
function readMachines(sources) {
  /** @type {Machine[]} */
  const machines = [];
  for (const file of asObjects(sources).map(readFile)) {
    let machine = machines.find((known) => belongsTo(known, file));
    if (!machine) {
      machine = { index: machines.length, label: "", context: file.context, files: [], cases: [] };
      machines.push(machine);
    }
    machine.files.push(file);
    machine.cases = machine.cases.concat(readCases(machine, file));
  }
  labelMachines(machines);
  return machines;
}

/**
 * The cases that show one axis. For each machine and workload, those are a sweep's if there is one,
 * and otherwise a run's.
 * @param {Machine[]} machines
 * @param {string} axis
 */
function casesAlong(machines, axis) {
  return machines.flatMap(({ cases }) => {
    const swept = new Set(cases.filter((c) => c.file.kind === axis).map((c) => c.workload));
    return groupsOf(cases, (c) => c.workload)
      .flat()
      .filter((c) => c.file.kind === (swept.has(c.workload) ? axis : "run") && !c.core);
  });
}

/**
 * A sweep's own rows, each with its case.
 * @param {Machine[]} machines
 * @param {string} axis
 */
function sweepRows(machines, axis) {
  return machines.flatMap(({ files, cases }) =>
    files
      .filter((file) => file.kind === axis)
      .flatMap((file) =>
        asObjects(asObject(file.root.sweep).rows).flatMap((row) => {
          const found = cases.find((c) => c.file === file && c.name === row.name);
          return found ? [{ ...found, row }] : [];
        }),
      ),
  );
}

/**
 * Names the settings that were chosen, leaving out the defaults.
 * @param {Case} c
 */
function codeText(c) {
  return joined([c.asked.isa === "best" ? "" : c.asked.isa, c.variant]);
}

/** @param {Case} c */
function askedThreadsText(c) {
  return c.asked.threads === "all" ? "all threads" : threadsText(c.threads);
}

/** @param {Case[]} cases */
function usedThreadsText(cases) {
  return distinct(cases.map((c) => threadsText(c.threads))).join(" or ");
}

/** @param {Case[]} cases */
function sizesText(cases) {
  const sizes = distinct(cases.map((c) => c.size)).sort((a, b) => a - b);
  return `size ${sizes.map(countText).join(" or ")}`;
}
