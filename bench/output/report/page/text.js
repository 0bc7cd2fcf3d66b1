// Numbers as people read them, and elements. A string only ever becomes a text node.
"use strict";

/** @typedef {(value: number) => string} Format */

/** @type {Format} */
const roundedText = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
/** @type {Format} */
const countText = (value) => Math.round(value).toLocaleString("en-US");
/** @type {Format} */
const timesText = (value) => `${roundedText(value)}×`;
/** @type {Format} */
const percentText = (value) => `${roundedText(100 * value).replace("-", "−")}%`;
/** @type {Format} */
const nanosecondsText = (seconds) => `${roundedText(1e9 * seconds)} ns`;
/** @type {Format} */
const millisecondsText = (seconds) => `${roundedText(1000 * seconds)} ms`;
/** @type {Format} */
const rateText = (value) => prefixedText(value, 1000, ["", " k", " M", " G", " T"]);
/** @type {Format} */
const bytesText = (value) => prefixedText(value, 1024, [" B", " KiB", " MiB", " GiB", " TiB"]);
/** @type {Format} */
const gigahertzText = (hertz) => `${roundedText(hertz / 1e9)} GHz`;
/** @type {(count: number, noun: string) => string} */
const pluralText = (count, noun) => `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
/** @type {Format} */
const threadsText = (count) => pluralText(count, "thread");

/**
 * @param {number} value
 * @param {number} base
 * @param {string[]} suffixes
 */
function prefixedText(value, base, suffixes) {
  let power = 0;
  while (power < suffixes.length - 1 && value >= base ** (power + 1)) power++;
  return roundedText(value / base ** power) + suffixes[power];
}

/**
 * The parts that are not empty.
 * @param {string[]} parts
 */
function joined(parts, separator = ", ") {
  return parts.filter(Boolean).join(separator);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className = "", children = []) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) made.append(child);
  return made;
}

/**
 * @template Item, Key
 * @param {Item[]} items
 * @param {(item: Item) => Key} keyOf
 * @returns {Item[][]} in the order in which the keys first appear
 */
function groupsOf(items, keyOf) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key) ?? [];
    group.push(item);
    groups.set(key, group);
  }
  return [...groups.values()];
}

/**
 * @template Item
 * @param {Item[]} items
 */
function distinct(items) {
  return [...new Set(items)];
}

/**
 * @template Item
 * @param {Item[]} items at least one
 * @param {(item: Item) => number} merit
 * @returns {Item} the first with the most
 */
function bestOf(items, merit) {
  return items.reduce((best, item) => (merit(item) > merit(best) ? item : best));
}
