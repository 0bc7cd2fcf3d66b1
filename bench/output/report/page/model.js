// The result files, and their cases. A file may have been edited or come from another version, so a
// member of the wrong type counts as absent.
//
// A wrong result is a case like any other, whose figure is NaN. So it keeps its place in every plot,
// and whatever is computed from it has no figure either.
"use strict";

/** @typedef {Record<string, unknown>} Members */
/** @typedef {{value: number, low: number, high: number}} Figure */

/**
 * @typedef {object} ResultFile
 * @property {string} name
 * @property {Members} root
 * @property {Members} context
 * @property {string} kind a sweep's axis, "peers", "sustain" or "run"
 * @property {Members[][]} entries of each case, in the order of the run
 */

/**
 * @typedef {object} Case
 * @property {Machine} machine
 * @property {ResultFile} file
 * @property {string} name
 * @property {string} workload with its mesh, capture or scene, so that no plot mixes inputs
 * @property {number} size
 * @property {{isa: string, threads: string}} asked
 * @property {string} isa as used
 * @property {number} threads as used
 * @property {string} engine
 * @property {string} variant
 * @property {string} others any further settings in its name, such as a kind of core
 * @property {string} unit of the items
 * @property {string} fault why its result is wrong, if it is
 * @property {Figure} rate the median, the slowest and the fastest repetition
 * @property {number} bytes the working set, or 0; a sweep's own if it has one
 * @property {Members[]} repetitions
 * @property {Members} summary its member of "cases"
 * @property {Members[]} rows of a sweep's tables
 */

const INPUT_SETTINGS = ["mesh", "capture"];
const KNOWN_SETTINGS = ["size", "isa", "threads", "engine", "variant", ...INPUT_SETTINGS];

/** @type {(value: unknown) => Members} */
const asObject = (value) => (value && typeof value === "object" ? { ...value } : {});
/** @type {(value: unknown) => unknown[]} */
const asList = (value) => (Array.isArray(value) ? value : []);
/** @type {(value: unknown) => Members[]} */
const asObjects = (value) => asList(value).map(asObject);
/** @type {(value: unknown) => string} */
const asText = (value) => (typeof value === "string" ? value : "");
/** @type {(value: unknown) => number} of either sign, or NaN */
const asNumber = (value) => (typeof value === "number" && Math.abs(value) < 1e30 ? value : NaN);
/** @type {(value: unknown) => number} positive, or 0 */
const asAmount = (value) => Math.max(asNumber(value) || 0, 0);
/** @type {(entry: Members) => string} */
const entryName = (entry) => asText(entry.run_name ?? entry.name);

/** @type {(value: number) => Figure} */
const exactFigure = (value) => ({ value, low: value, high: value });
/** @type {(figure: Figure) => boolean} */
const isKnown = (figure) => Number.isFinite(figure.value);

/** @type {(figure: Figure, divisor: number) => Figure} */
const dividedFigure = ({ value, low, high }, divisor) => ({
  value: value / divisor,
  low: low / divisor,
  high: high / divisor,
});

/**
 * The median and the range of those values that are numbers.
 * @param {number[]} values
 * @returns {Figure}
 */
function figureOf(values) {
  const sorted = values.filter(Number.isFinite).sort((a, b) => a - b);
  if (sorted.length === 0) return exactFigure(NaN);
  const last = sorted.length - 1;
  const value = (sorted[Math.floor(last / 2)] + sorted[Math.ceil(last / 2)]) / 2;
  return { value, low: sorted[0], high: sorted[last] };
}

/**
 * A member of the cases' repetitions.
 * @param {Case[]} cases
 * @param {string} key
 */
function counterFigure(cases, key) {
  return figureOf(cases.flatMap((c) => c.repetitions.map((entry) => asNumber(entry[key]))));
}

/**
 * Each "key:value" in a name or a label.
 * @param {string} text
 */
function settingsIn(text) {
  const matches = [...text.matchAll(/[/ ](\w+):([^/ ]*)/g)];
  return new Map(matches.map(([, key, value]) => [key, value]));
}

/**
 * @param {Members} source
 * @returns {ResultFile}
 */
function readFile(source) {
  const root = asObject(source.document);
  const context = asObject(root.context);
  /** @type {Members[]} */
  const wrong = asObjects(root.wrong_results).map((entry) => ({ ...entry, error_occurred: true }));
  const entries = groupsOf([...asObjects(root.benchmarks), ...wrong], entryName).sort(
    ([a], [b]) => asNumber(a.family_index) - asNumber(b.family_index) || 0,
  );
  const hasPeers = entries.some(([entry]) => settingsIn(entryName(entry)).has("engine"));
  const ownKind = context.sustain_seconds ? "sustain" : hasPeers ? "peers" : "run";
  const kind = asText(asObject(root.sweep).axis) || ownKind;
  return { name: asText(source.name), root, context, kind, entries };
}

/**
 * @param {string} name of a case
 * @param {Members} context
 */
function workloadIn(name, context) {
  const settings = settingsIn(name);
  const scene = asText(context.scene).replace(/^.*[/\\]/, "");
  const input = joined(INPUT_SETTINGS.map((key) => settings.get(key) ?? ""));
  return joined([name.replace(/\/\w+:[^/]*/g, ""), input || scene], " on ");
}

/**
 * @param {Machine} machine
 * @param {ResultFile} file
 * @returns {Case[]}
 */
function readCases(machine, file) {
  const { root, context } = file;
  const summaries = new Map(asObjects(root.cases).map((summary) => [summary.name, summary]));
  const allRows = groupsOf(asObjects(asObject(root.sweep).rows), (row) => row.name);
  const rowsByName = new Map(allRows.map((rows) => [rows[0].name, rows]));
  return file.entries.map((entries) => {
    const name = entryName(entries[0]);
    const [named, used] = [name, asText(entries[0].label)].map(settingsIn);
    const asked = { isa: named.get("isa") ?? "", threads: named.get("threads") ?? "" };
    const threads = asked.threads === "all" ? context.usable_threads : asked.threads;
    const wrong = entries.find((entry) => entry.error_occurred === true);
    const repetitions = wrong ? [] : entries.filter((entry) => entry.run_type !== "aggregate");
    const summary = (!wrong && summaries.get(name)) || {};
    const rows = rowsByName.get(name) ?? [];
    const others = [...named].filter(([key]) => !KNOWN_SETTINGS.includes(key));
    return {
      machine,
      file,
      name,
      workload: workloadIn(name, context),
      size: asAmount(Number(named.get("size"))),
      asked,
      isa: used.get("isa") || (asked.isa === "best" && asText(context.best_isa)) || asked.isa,
      threads: asAmount(Number(used.get("threads") || threads)) || 1,
      engine: named.get("engine") ?? "",
      variant: named.get("variant") ?? "",
      others: joined(
        others.map(([key, value]) => `${key === "core" ? "core kind" : key} ${value}`),
      ),
      unit: asText(summary.unit) || "items",
      fault: wrong ? asText(wrong.error_message) || "no reason is given" : "",
      rate: figureOf(repetitions.map((entry) => asAmount(entry.items_per_second) || NaN)),
      bytes: asAmount(rows[0]?.working_set_bytes) || asAmount(summary.working_set_bytes),
      repetitions,
      summary,
      rows,
    };
  });
}

/**
 * Names the settings that were chosen, leaving out the defaults.
 * @param {Case} c
 */
function codeText(c) {
  return joined([c.asked.isa === "best" ? "" : c.asked.isa, c.variant, c.others]);
}

/** @param {Case} c */
function askedThreadsText(c) {
  return c.asked.threads === "all" ? "all threads" : threadsText(c.threads);
}

/** @param {Case[]} cases */
function usedThreadsText(cases) {
  return distinct(cases.map((c) => threadsText(c.threads))).join(" or ");
}

/** @param {Case} c */
function sizeText(c) {
  return c.size ? `size ${countText(c.size)}` : "";
}
