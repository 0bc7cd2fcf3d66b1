// Which cases a section shows. Where it prefers some, the others go into a fold below them, so that
// choosing never loses a case.
"use strict";

/** @typedef {(cases: Case[]) => HTMLElement[]} Plotter */
/** @typedef {Case & {row: Members}} SweptCase */

const USUAL_SIZE = 10000;

/** @type {(c: Case) => number} */
const nearnessToUsualSize = (c) => -Math.abs(Math.log(c.size / USUAL_SIZE));

/** @type {(machines: Machine[], kind: string) => Case[]} */
const casesOfKind = (machines, kind) =>
  machines.flatMap(({ cases }) => cases.filter((c) => c.file.kind === kind));

/**
 * A sweep's own rows, each with its case.
 * @param {Machine[]} machines
 * @param {string} axis
 * @returns {SweptCase[]}
 */
function sweepRows(machines, axis) {
  return casesOfKind(machines, axis).flatMap((c) => c.rows.map((row) => ({ ...c, row })));
}

/**
 * Groups of one file's cases that differ only in what `keyOf` leaves out. A run's group must have
 * more than one value of `varied`. A sweep's need not, as no other plot would show it.
 * @param {Case[]} cases
 * @param {(c: Case) => unknown[]} keyOf
 * @param {(c: Case) => unknown} varied
 */
function variedGroups(cases, keyOf, varied) {
  return groupsOf(cases, (c) => [c.machine.index, c.workload, ...keyOf(c)].join("/")).filter(
    (group) => group[0].file.kind !== "run" || distinct(group.map(varied)).length > 1,
  );
}

/**
 * Plots the sweeps of an axis, and the runs. A run has fewer points, so it is folded where its
 * machine has swept the same workload.
 * @param {Machine[]} machines
 * @param {string} axis
 * @param {Plotter} plot
 */
function sweepsFirst(machines, axis, plot) {
  /** @type {(c: Case) => string} */
  const keyOf = (c) => `${c.machine.index} ${c.workload}`;
  const [swept, run] = [axis, "run"].map((kind) => casesOfKind(machines, kind));
  const keys = new Set(swept.map(keyOf));
  return [
    ...plot([...swept, ...run.filter((c) => !keys.has(keyOf(c)))]),
    ...folded("The swept workloads in a run", plot(run.filter((c) => keys.has(keyOf(c))))),
  ];
}

/**
 * Plots each workload at one size, and folds its other sizes. That is the size that most machines
 * have, and then the one that `merit` likes most. A machine without it gets its own best.
 * @param {Case[]} cases
 * @param {Plotter} plot
 * @param {(c: Case) => number} merit
 */
function oneSizeFirst(cases, plot, merit = nearnessToUsualSize) {
  const chosen = groupsOf(cases, (c) => `${c.workload} ${c.asked.threads}`).flatMap((own) => {
    /** @type {(size: number) => number} */
    const machinesAt = (size) =>
      distinct(own.filter((c) => c.size === size).map((c) => c.machine)).length;
    return groupsOf(own, (c) => c.machine).flatMap((choices) => {
      const sizes = groupsOf(choices, (c) => c.size);
      const most = Math.max(...sizes.map(([c]) => machinesAt(c.size)));
      const common = sizes.filter(([c]) => machinesAt(c.size) === most);
      return bestOf(common, ([c]) => merit(c));
    });
  });
  const first = new Set(chosen);
  return [...plot(chosen), ...folded("Other sizes", plot(cases.filter((c) => !first.has(c))))];
}

/**
 * The cases of the runs. One on a chosen ISA is left to the plot of ISAs where the same case was
 * also run on the best.
 * @param {Machine[]} machines
 */
function runCases(machines) {
  /** @type {(c: Case) => string} */
  const keyOf = (c) =>
    [c.machine.index, c.workload, c.size, c.asked.threads, c.variant, c.others].join("/");
  return groupsOf(casesOfKind(machines, "run"), keyOf).flatMap((own) => {
    const best = own.filter((c) => c.asked.isa === "best");
    return best.length ? best : own;
  });
}

/**
 * Says each case's size and threads once: in the card's note where most cases share them, and
 * otherwise in the case's row.
 * @param {Case[]} cases of one card
 * @param {((c: Case) => string)[]} settings
 * @returns {{note: string, rowOf: (c: Case) => string}}
 */
function rowNames(cases, settings = [sizeText]) {
  const usual = settings.map((textOf) => {
    const most = groupsOf(cases, textOf).find((group) => 2 * group.length > cases.length);
    return most ? textOf(most[0]) : "";
  });
  /** @type {(c: Case) => string[]} */
  const unusual = (c) => settings.map((textOf, i) => (textOf(c) === usual[i] ? "" : textOf(c)));
  const hasExceptions = cases.some((c) => unusual(c).some((text, i) => text && usual[i]));
  return {
    note: joined([...usual, hasExceptions ? "unless a row says otherwise" : ""]),
    rowOf: (c) => joined([c.workload, ...unusual(c)]),
  };
}

/**
 * The cases that have some figure, and the wrong ones of the same workloads, which would have had it.
 * @param {Case[]} cases
 * @param {(c: Case) => unknown} has
 */
function havingOrWrong(cases, has) {
  const workloads = new Set(cases.filter(has).map((c) => c.workload));
  return cases.filter((c) => (c.fault ? workloads.has(c.workload) : has(c)));
}
