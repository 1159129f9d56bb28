import { h, svg } from "../dom.js";
import { number, when } from "../format.js";

/** Lines over the time from `from` to `to`. A series has a label, and points of [time, value]. */
export function lineChart(title, series, { from, to, unit = "" }) {
  const top = ceiling(
    Math.max(...series.flatMap(({ points }) => points.map(([, value]) => value)), 1),
  );
  const place = ([time, value]) => [(100 * (time - from)) / (to - from), 100 - (100 * value) / top];
  const latest = ({ points }) => (points.length ? `${number(points.at(-1)[1], 1)}${unit}` : "–");
  const summary = `${title}. ${series.map((each) => `${each.label}: ${latest(each)}`).join(", ")}`;
  return h(
    "div.chart",
    h(
      "div.scale",
      { "aria-hidden": true },
      [top, top / 2, 0].map((value) => h("span", number(value, 1))),
    ),
    svg(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": summary },
      svg("path.grid", { d: "M0 0H100M0 50H100M0 100H100" }),
      series.map(({ points }, n) => points.length > 0 && line(points.map(place), n)),
    ),
    h(
      "div.axis",
      { "aria-hidden": true },
      h("span", when(from, "clock")),
      h("span", when(to, "clock")),
    ),
    h(
      "ul.legend",
      series.map((each, n) => h(`li.series-${n}`, each.label, h("strong", latest(each)))),
    ),
  );
}

function line(points, n) {
  // The first point twice, so that a line of one point is drawn as a dot.
  const d = `M${points[0]}L${points.join("L")}`;
  const floor = `V100H${points[0][0]}z`;
  return svg(`g.series-${n}`, svg("path.area", { d: d + floor }), svg("path.line", { d }));
}

/** The next of 1, 2, 5, 10, 20 and so on. */
function ceiling(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 5, 10].find((step) => step * power >= value);
}
