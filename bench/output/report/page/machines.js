// Which files are of one machine, and what each machine is called. Neither depends on the order of
// the files.
"use strict";

/**
 * One build on one computer.
 * @typedef {object} Machine
 * @property {number} index
 * @property {string} label empty when it is the only one
 * @property {Members} context
 * @property {number} suite
 * @property {ResultFile[]} files
 * @property {Case[]} cases
 */

const BUILD_FACTS = ["cpu", "host_name", "commit", "compiler", "flags", "suite_version"];

/** @type {(file: ResultFile) => string} */
const stemOf = (file) => file.name.replace(/\.json$/i, "");
/** @type {(file: ResultFile) => string[]} */
const wordsOf = (file) => stemOf(file).match(/[\p{L}\p{N}]+/gu) ?? [];

/**
 * Uncommitted changes leave the commit as it is, so a copy of the program under another name counts
 * as another build.
 * @param {ResultFile} file
 */
function buildOf({ context }) {
  const program = asText(context.executable).replace(/^.*[/\\]|-peers$/g, "");
  return JSON.stringify([program, ...BUILD_FACTS.map((key) => context[key])]);
}

/**
 * Whether two files measure something twice, so that one machine cannot show both.
 * @param {ResultFile} a
 * @param {ResultFile} b
 */
function repeats(a, b) {
  /** @type {(file: ResultFile) => string[]} */
  const namesIn = (file) =>
    file.entries.map(([entry]) => entryName(entry) + asText(file.context.scene));
  if (a === b || a.kind !== b.kind) return false;
  const names = new Set(namesIn(a));
  return Boolean(a.root.scores && b.root.scores) || namesIn(b).some((name) => names.has(name));
}

/**
 * A run, its sweeps and its peers are one machine. Once something is measured twice, only the files'
 * names can say what belongs together, as "after-size" does with "after". A file that they do not
 * place stands alone, since a guess could show it under the wrong name.
 * @param {ResultFile[]} files of one build
 * @returns {ResultFile[][]}
 */
function splitRepeats(files) {
  if (!files.some((a) => files.some((b) => repeats(a, b)))) return [files];
  /** @type {(file: ResultFile) => string[]} */
  const cluesIn = (file) =>
    wordsOf(file).filter(
      (word) => word !== file.kind && !files.every((other) => wordsOf(other).includes(word)),
    );
  const runsFirst = [...files].sort(
    (a, b) => Number(b.kind === "run") - Number(a.kind === "run") || a.name.localeCompare(b.name),
  );
  /** @type {ResultFile[][]} */
  const groups = [];
  for (const file of runsFirst) {
    const clues = cluesIn(file);
    const shared = groups.map(([first]) => cluesIn(first).filter((w) => clues.includes(w)).length);
    const most = Math.max(1, ...shared);
    const likely = groups.filter((_, place) => shared[place] === most);
    if (likely.length === 1 && !likely[0].some((other) => repeats(file, other)))
      likely[0].push(file);
    else groups.push([file]);
  }
  return groups;
}

/**
 * People choose the names of files, so a machine goes by what its files' names share. Failing that
 * it goes by its host, if no other machine has that, or else by all the names.
 * @param {Machine} machine
 * @param {Machine[]} machines
 */
function nameOf({ files, context }, machines) {
  if (files.length === 1) return stemOf(files[0]);
  const shortest = stemOf(bestOf(files, (file) => -file.name.length));
  const shared = wordsOf(files[0]).filter((word) => files.every((f) => wordsOf(f).includes(word)));
  if (shared.length)
    return files.every((f) => f.name.includes(shortest)) ? shortest : shared.join("-");
  const isOwn =
    machines.filter((other) => other.context.host_name === context.host_name).length === 1;
  return (isOwn && asText(context.host_name)) || files.map(stemOf).sort().join(" + ");
}

/** @param {Machine[]} machines */
function labelMachines(machines) {
  const names = machines.map((machine) => nameOf(machine, machines));
  for (const machine of machines) {
    const name = names[machine.index];
    const isClear = name && names.indexOf(name) === names.lastIndexOf(name);
    machine.label = isClear ? name : `${name} #${machine.index + 1}`;
  }
}

/** @param {unknown} sources */
function readMachines(sources) {
  const all = asObjects(sources).map(readFile);
  /** @type {(files: ResultFile[]) => number} */
  const placeOf = (files) => Math.min(...files.map((file) => all.indexOf(file)));
  const groups = groupsOf(all, buildOf).flatMap(splitRepeats);
  const machines = groups
    .sort((a, b) => placeOf(a) - placeOf(b))
    .map((files, index) => {
      const { context } = files.find((file) => file.kind === "run") ?? files[0];
      const suite = asAmount(context.suite_version);
      /** @type {Machine} */
      const machine = { index, label: "", context, suite, files, cases: [] };
      machine.cases = files.flatMap((file) => readCases(machine, file));
      return machine;
    });
  if (machines.length > 1) labelMachines(machines);
  return machines;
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
