// Live charts, and the health of memory.

import { call } from "../../api.js";
import { fill, h } from "../../dom.js";
import { number, percent, when } from "../../format.js";
import { t, term } from "../../i18n.js";
import { can } from "../../session.js";
import { lineChart } from "../../ui/chart.js";
import { card, figure } from "../../ui/parts.js";
import { poll } from "../../ui/polling.js";
import { caveats, empty, loading, notice } from "../../ui/states.js";

const POLL_MILLISECONDS = 2500;
const COUNT_MILLISECONDS = 30_000;

export default async function liveTab(signal) {
  const [store, first] = await Promise.all([call("status"), call("monitor.pulse")]);
  const figures = h("div.figures");
  const customers = h("span", "…");
  const show = (now) =>
    fill(
      figures,
      figure(t("Customers"), customers),
      figure(t("Messages"), number(now.messages)),
      can("operate") && [
        figure(t("Records in the log"), number(now.records)),
        figure(t("In quarantine"), number(now.quarantined)),
      ],
    );
  // Apart, since it waits for the projections, and this page must work when they are stuck.
  const count = () =>
    call("tenant.customers", { count: true, limit: 1 }).then(
      ({ total }) => fill(customers, number(total)),
      () => fill(customers, "–"),
    );
  show(store);
  count();
  poll(count, COUNT_MILLISECONDS, signal);
  let pulses = [first];
  const [charts, trouble] = [h("div.charts", drawn(pulses)), h("div")];
  const refresh = async () => {
    try {
      const [now, pulse] = await Promise.all([call("status"), call("monitor.pulse")]);
      show(now);
      pulses = [
        ...pulses.filter(({ at }) => Date.parse(at) >= Date.parse(pulse.beats[0].at)),
        pulse,
      ];
      fill(charts, drawn(pulses));
      fill(trouble);
    } catch (error) {
      fill(
        trouble,
        notice("warn", t("The charts have stopped: {reason}", { reason: error.message })),
      );
    }
  };
  poll(refresh, POLL_MILLISECONDS, signal);
  return [
    caveats(store),
    figures,
    trouble,
    charts,
    card(
      t("Memory health"),
      loading(() => health(store.feedback), "div"),
    ),
  ];
}

function drawn(pulses) {
  const { beats, seconds, at, lag } = pulses.at(-1);
  const span = { from: Date.parse(beats[0].at), to: Date.parse(at) };
  const series = (label, value) => ({
    label,
    points: beats
      .map((beat) => [Date.parse(beat.at) + seconds * 1000, value(beat)])
      .filter(([, y]) => y !== null),
  });
  const rate = (label, name) => series(label, (beat) => beat[name] / seconds);
  const behind = Object.keys(lag).map((name) => ({
    label: term(name === "working" ? "working_memory" : name),
    points: pulses.map((pulse) => [Date.parse(pulse.at), pulse.lag[name] ?? 0]),
  }));
  const chart = (title, remark, lines, options) =>
    card(title, lineChart(title, lines, { ...span, ...options }), h("span.muted", remark));
  return [
    chart(t("Throughput"), t("a second, on this server"), [
      rate(t("Messages"), "messages"),
      rate(t("Reads"), "reads"),
      rate(t("Errors"), "failures"),
    ]),
    chart(
      t("Latency"),
      t("of reads and writes"),
      [
        series(t("Median"), (beat) => beat.median_ms),
        series(t("95th percentile"), (beat) => beat.p95_ms),
      ],
      { unit: " ms" },
    ),
    // Lag has no history on the server, so this one starts when the page is opened.
    chart(t("Lag"), t("records behind the log"), behind, {
      from: Math.min(Date.parse(pulses[0].at), span.to - 30_000),
    }),
  ];
}

async function health(feedback) {
  const found = await call("monitor.health");
  if (!found.contexts)
    return empty(
      "pulse",
      t("No context has been served yet"),
      t("These figures come from the receipts of the latest ones."),
    );
  const { contexts, tokens_served: served, tokens_of_history: whole } = found;
  const share = (part) => t("{part} of {n} contexts", { part, n: contexts });
  return [
    h(
      "div.figures.plain",
      figure(t("Truncated contexts"), percent(found.truncated, contexts), share(found.truncated)),
      figure(t("Empty recalls"), percent(found.empty, contexts), share(found.empty)),
      figure(
        t("Tokens saved"),
        whole > served ? percent(whole - served, whole) : t("None"),
        t("{served} served, from histories of about {whole}", { served, whole }),
      ),
      figure(
        t("Wrong or missed"),
        number(feedback.wrong + feedback.missed),
        t("against {n} marked helpful, in all", { n: feedback.helpful }),
      ),
    ),
    h("footer.remark", t("From the contexts served since {time}.", { time: when(found.since) })),
  ];
}
