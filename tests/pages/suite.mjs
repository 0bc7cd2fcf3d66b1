// What a page's tests share: the programs, a folder for their files, and the loop that runs them.
// Usage: node test_PAGE.mjs KINEBENCH KINEBENCH_TRIAL KINEBENCH_SCORED [REGEX]
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { withBrowser } from "./browser.mjs";

/** @typedef {(browser: import("./browser.mjs").Browser) => Promise<void>} Test */

const [program, trialProgram, scoredProgram, filter = ""] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "kinebench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

/** @type {(name: string) => string} */
export const scratch = (name) => join(folder, name);
/** @type {(path: string) => string} */
export const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
/** @type {(name: string) => any} */
export const readJson = (name) => JSON.parse(readFileSync(scratch(name), "utf8"));

/**
 * @param {string} name
 * @param {unknown} contents
 */
export function writeJson(name, contents) {
  writeFileSync(scratch(name), JSON.stringify(contents));
  return name;
}

/**
 * @param {string} path
 * @param {string[]} args
 * @param {number} status
 * @returns {string} its stderr
 */
function run(path, args, status) {
  const ran = spawnSync(resolve(path), args, { cwd: folder, encoding: "utf8" });
  assert.equal(ran.status, status, ran.error ?? ran.stderr);
  return ran.stderr;
}

/** @type {(...args: string[]) => string} */
export const kinebench = (...args) => run(program, args, 0);
/** @type {(...args: string[]) => string} the program whose workloads give wrong results */
export const goWrong = (...args) => run(trialProgram, args, 1);
/** @type {(...args: string[]) => string} the program whose tiny workloads get scores */
export const scored = (...args) => run(scoredProgram, args, 0);

/** @param {Record<string, Test>[]} modules whose exports are all tests */
export function runTests(...modules) {
  return withBrowser(async (browser) => {
    for (const [name, test] of modules.flatMap(Object.entries)) {
      if (!name.match(filter)) continue;
      const start = Date.now();
      try {
        await test(browser);
        console.log(`passed in ${Date.now() - start} ms: ${name}`);
      } catch (error) {
        console.log(`FAILED: ${name}`, error);
        process.exitCode = 1;
      }
    }
  });
}
