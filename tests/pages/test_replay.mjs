// `simulate --replay`, from a scene file to the picture in a browser.
import { IS_FIREFOX } from "./browser.mjs";
import * as camera from "./replay/camera.mjs";
import * as controls from "./replay/controls.mjs";
import * as drawing from "./replay/drawing.mjs";
import { runTests } from "./suite.mjs";

// The other tests of drawing check the recording, which does not depend on the browser.
const { controlsWorkAndNamesStayText } = drawing;
await runTests(IS_FIREFOX ? { controlsWorkAndNamesStayText } : drawing, camera, controls);
