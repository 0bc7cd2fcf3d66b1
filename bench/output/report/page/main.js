// The page's sections, in order. One without cards is left out.
"use strict";

/**
 * @type {{id: string, title: string, text: string, cards: (machines: Machine[]) => HTMLElement[],
 *         roomy?: boolean}[]}
 */
const SECTIONS = [
  {
    id: "scores",
    title: "Scores",
    text: "Higher is faster, and the reference has 1,000. A whisker is the score's interval.",
    cards: scoreCards,
    roomy: true,
  },
  {
    id: "throughput",
    title: "Throughput",
    text:
      "Each workload counts its own kind of item. From here on, a figure is the median, and a " +
      "whisker or band runs from the slowest repetition to the fastest.",
    cards: throughputCards,
    roomy: true,
  },
  {
    id: "size",
    title: "Size",
    text: "Throughput as the work grows. An upright dashed line is the size of one cache.",
    cards: sizeCards,
  },
  {
    id: "threads",
    title: "Threads",
    text: "What more threads gain. Strong scaling keeps the size, and weak scaling grows it with them.",
    cards: threadCards,
  },
  {
    id: "isa",
    title: "Instruction sets",
    text: "The same work and the same bits, on wider vectors.",
    cards: isaCards,
  },
  {
    id: "ladders",
    title: "Ladders",
    text:
      "From the obvious code to the tuned kernel, with each step's rate over that of the one above " +
      "and the first. Each step's answer is checked, and a wrong one gets no figure.",
    cards: ladderCards,
  },
  {
    id: "ceilings",
    title: "Ceilings",
    text: "The most that the machine can compute and read, and the streaming kernels' share of it.",
    cards: ceilingCards,
  },
  {
    id: "latency",
    title: "Latency",
    text: "How long a thread waits for memory, for another core, and for the pool. Lower is faster.",
    cards: latencyCards,
  },
  {
    id: "features",
    title: "Features",
    text: "What one feature of the CPU gains, with all else held. None of this is scored.",
    cards: featureCards,
  },
  {
    id: "cycles",
    title: "Cycles",
    text: "What one item costs a core. Without hardware counters, cycles are estimated from the measured clock.",
    cards: cycleCards,
  },
  {
    id: "sustain",
    title: "Over time",
    text: "The frame workload without a pause, as heat and power limits take hold.",
    cards: sustainCards,
  },
  {
    id: "frames",
    title: "Frames",
    text: "How long a frame takes, and where the time goes. A histogram's last bin also holds all longer frames.",
    cards: frameCards,
    roomy: true,
  },
  {
    id: "peers",
    title: "Peers",
    text:
      "Other libraries on the same inputs. A ratio is the median of runs taken in turns, with their " +
      "range. docs/peers.md says how the work differs.",
    cards: peerCards,
  },
  { id: "figures", title: "All figures", text: "Every case of every file.", cards: tableCards },
];

/**
 * Each wide card gets a grid of its own, so that a few narrow ones beside it still fill their row.
 * @param {HTMLElement[]} cards
 * @param {string} className
 */
function gridsOf(cards, className) {
  let wide = 0;
  return groupsOf(cards, (card) => (card.matches(".wide") ? -++wide : wide)).map((own) =>
    element("div", className, own),
  );
}

function buildReport() {
  const machines = readMachines(JSON.parse(document.getElementById("data")?.textContent ?? "[]"));
  const main = document.querySelector("main");
  const ratios = "Beside a bar, a ratio compares its machine with the one marked 1× in that row.";
  main?.append(
    element("section", "", [
      element("div", "cards roomy", machineCards(machines)),
      element("p", "", [machines.length > 1 ? ratios : ""]),
    ]),
  );
  for (const { id, title, text, cards, roomy } of SECTIONS) {
    const made = cards(machines);
    if (made.length === 0) continue;
    const section = element("section", "", [
      element("h2", "", [title]),
      element("p", "", [text]),
      ...gridsOf(made, roomy ? "cards roomy" : "cards"),
    ]);
    main?.append(Object.assign(section, { id }));
    document
      .querySelector("nav")
      ?.append(Object.assign(element("a", "", [title]), { href: `#${id}` }));
  }
  drawPlots();
  document.addEventListener("toggle", drawNewPlots, { capture: true });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawPlots);
}

buildReport();
