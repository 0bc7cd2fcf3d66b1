// `simulate --replay`, from a scene file to the picture in a browser.
import { IS_FIREFOX } from "./browser.mjs";
import * as camera from "./replay/camera.mjs";
import * as controls from "./replay/controls.mjs";
import * as drawing from "./replay/drawing.mjs";
import { runTests } from "./suite.mjs";

// The other tests check the recording and the framing, which do not depend on the browser.
const { controlsWorkAndNamesStayText } = drawing;
const { everyRoomOpensFromEverySide } = camera;
const pictures = IS_FIREFOX
  ? [{ controlsWorkAndNamesStayText, everyRoomOpensFromEverySide }]
  : [drawing, camera];
await runTests(...pictures, controls);
