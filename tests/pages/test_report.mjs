// The report: from real runs, and from made-up files whose every figure is known.
import { IS_FIREFOX } from "./browser.mjs";
import * as known from "./report/known_figures.mjs";
import * as lost from "./report/nothing_lost.mjs";
import * as real from "./report/real_files.mjs";
import { runTests } from "./suite.mjs";

// Which cases a report shows does not depend on the browser.
await runTests(real, known, IS_FIREFOX ? {} : lost);
