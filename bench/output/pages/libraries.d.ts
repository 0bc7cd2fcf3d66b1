// The globals that the embedded libraries define. Their npm packages are here only for these types.
import type { Chart as ChartClass } from "chart.js";
import type { OrbitControls as Controls } from "three/examples/jsm/controls/OrbitControls.js";

declare module "three" {
  const OrbitControls: typeof Controls;
}

declare global {
  const Chart: typeof ChartClass;
}
