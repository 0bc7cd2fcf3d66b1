// The report: from real runs, and from made-up files whose every figure is known.
import * as known from "./report/known_figures.mjs";
import * as lost from "./report/nothing_lost.mjs";
import * as real from "./report/real_files.mjs";
import { runTests } from "./suite.mjs";

await runTests(real, known, lost);
