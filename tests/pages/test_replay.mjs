// `simulate --replay`, from a scene file to the picture in a browser.
import * as drawing from "./replay/drawing.mjs";
import { runTests } from "./suite.mjs";

await runTests(drawing);
