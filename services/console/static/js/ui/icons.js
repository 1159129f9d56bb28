// Line drawings on a grid of 24.

import { svg } from "../dom.js";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";
const PATHS = {
  alert: `${RING}M12 7.5v5.5M12 16.5v.01`,
  cap: "M2.5 9.5L12 5l9.5 4.5L12 14zM6.5 11.5v5c3 2.5 8 2.5 11 0v-5M21.5 9.5V15",
  check: "M5 12.5l4.5 4.5L19 7.5",
  chevron: "M9.5 6l6 6-6 6",
  clock: `${RING}M12 7v5.5l3.5 2`,
  contrast: `${RING}M12 3v18M12 8h7.5M12 12h9M12 16h7.5`,
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 19.5h14",
  inbox: "M3.5 13L6 5h12l2.5 8v6h-17zM3.5 13h5l1 2.5h5l1-2.5h5",
  leave: "M10 4.5H5v15h5M10 12h10M16 8l4 4-4 4",
  link: "M9 15l6-6M11 6.5l1-1a4.5 4.5 0 0 1 6.5 6.5l-1 1M13 17.5l-1 1A4.5 4.5 0 0 1 5.5 12l1-1",
  lock: "M5.5 10.5h13V20h-13zM8.5 10.5V7.5a3.5 3.5 0 0 1 7 0v3",
  message: "M4 5h16v11h-9l-4.5 4v-4H4z",
  people:
    "M9.5 4.5a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7zM3 20c0-7 13-7 13 0M16.5 5c3 1 3 5 0 6M18.5 15c1.5 1 2.5 2.5 2.5 5",
  play: "M7 4.5v15L19 12z",
  print: "M7 8.5V4h10v4.5M7 16.5H4v-8h16v8h-3M7 13.5h10V20H7z",
  pulse: "M3 12.5h4L9.5 5l5 14 2.5-6.5h4",
  receipt: "M6 3.5h12v17l-3-2-3 2-3-2-3 2zM9.5 8.5h5M9.5 12.5h5",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5L20 20",
  shield: "M12 3l7.5 3v6c0 4.5-3.5 7.5-7.5 9-4-1.5-7.5-4.5-7.5-9V6zM8.5 12l2.5 2.5 4.5-5",
  trash: "M4.5 7h15M9.5 7V4h5v3M6.5 7l1 13h9l1-13",
};

export function icon(name) {
  return svg(
    "svg.icon",
    { viewBox: "0 0 24 24", "aria-hidden": true },
    svg("path", { d: PATHS[name] }),
  );
}
