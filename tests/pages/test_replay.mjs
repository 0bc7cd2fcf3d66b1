// `simulate --replay`, from a scene file to the picture in a browser.
import * as camera from "./replay/camera.mjs";
import * as controls from "./replay/controls.mjs";
import * as drawing from "./replay/drawing.mjs";
import { runTests } from "./suite.mjs";

await runTests(drawing, camera, controls);
