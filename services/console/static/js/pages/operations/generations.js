// Applying new rules to the past: build a generation, review it, promote it, or go back.

import { redrawAfter } from "../../address.js";
import { call } from "../../api.js";
import { fill, h, refill } from "../../dom.js";
import { percent, stamp } from "../../format.js";
import { counted, t } from "../../i18n.js";
import { can } from "../../session.js";
import { button, field } from "../../ui/controls.js";
import { ask } from "../../ui/dialog.js";
import { badge, card, status, table } from "../../ui/parts.js";
import { poll } from "../../ui/polling.js";
import { loading, notice } from "../../ui/states.js";
import { toast } from "../../ui/toast.js";
import { differences } from "./differences.js";

const POLL_MILLISECONDS = 700;
const EXAMPLE = "[rules.entities.member_id]\npattern = '\\bM-\\d{6}\\b'";

export default async function generationsTab(signal) {
  if (!can("operate")) return readOnly();
  const [rows, report] = [h("div", { tabindex: -1 }), h("div")];
  const review = (generation) => {
    const content = loading(async () => [
      differences(await call("generations.compare", { number: generation.number })),
      verdict(generation),
    ]);
    fill(report, content).firstChild.focus();
  };
  let listed, moving;
  const refresh = async () => {
    const before = built(listed);
    listed = await call("generations.list");
    // Another process may be doing the building, and then only its progress shows it.
    moving = listed.items.some(({ running }) => running) || built(listed) !== before;
    refill(
      rows,
      generationTable(listed, (generation) => actions(generation, listed, review)),
    );
  };
  await refresh();
  const watch = () =>
    moving && refresh().catch((error) => fill(rows, notice("warn", error.message)));
  poll(watch, POLL_MILLISECONDS, signal);
  const live = listed.items.find((each) => each.status === "live");
  const controls = h(
    "div.actions",
    listed.roll_back_to !== null &&
      button(t("Roll back"), () => rollBack(live.number, listed.roll_back_to)),
    button(t("Reprocess"), () => start(live), { look: "primary" }),
  );
  return [card(t("Generations"), [rows, explanation()], controls), report];
}

function built(listed) {
  return (listed?.items ?? [])
    .filter((each) => each.status === "building")
    .reduce((sum, each) => sum + each.records, 0);
}

async function readOnly() {
  const { generations, records } = await call("status");
  return [
    notice(
      "info",
      t(
        "Generations are shared by every tenant, so only the operator's key can review and promote them.",
      ),
    ),
    card(t("Generations"), [generationTable({ items: generations, records }), explanation()]),
  ];
}

function explanation() {
  return h(
    "footer.remark",
    t(
      "A generation is all of memory, built from the log under one version of the rules. Agents read only the live one.",
    ),
  );
}

function generationTable({ items, records }, offer) {
  const progress = (generation) => {
    const done = Math.min(generation.records, records);
    if (
      generation.status === "live" ||
      (done === records && !generation.running && !generation.problem)
    )
      return t("Up to date");
    if (generation.status === "kept") return t("Frozen");
    if (!generation.running && isBuilt(generation, records))
      return counted(records - done, "{n} new record since", "{n} new records since");
    return [
      h(
        "div.meta",
        h("progress", { max: records || 1, value: done, "aria-label": t("Progress") }),
        h("span", percent(done, records)),
      ),
      generation.problem && h("p.problem", generation.problem),
    ];
  };
  const standing = (each) => {
    if (each.status !== "building" || each.running) return status(each.status);
    if (each.trial) return badge(t("Dry run"));
    return isBuilt(each, records)
      ? badge(t("Ready for review"), "info")
      : badge(t("Behind the log"), "warn");
  };
  const columns = [
    [t("Generation"), ({ number }) => h("strong", String(number))],
    [t("Status"), standing],
    [t("Started"), ({ started_at }) => stamp(started_at)],
    [t("Progress"), progress],
    offer && [t("Actions"), (generation) => h("div.actions", offer(generation))],
  ];
  return table(columns, items.toReversed());
}

/** The log never stands still, and promoting takes in the rest. */
function isBuilt({ records, problem }, inLog) {
  return !problem && records > 0 && inLog - records <= Math.max(1000, inLog / 100);
}

function actions(generation, { records }, review) {
  if (generation.status === "live") return null;
  const idle = !generation.running && !generation.trial;
  const resume = () => redrawAfter(call("generations.start", { rules: generation.rules }));
  return [
    idle &&
      generation.status === "building" &&
      !isBuilt(generation, records) &&
      !generation.embedder &&
      button(t("Catch up"), resume, { id: `resume-${generation.number}` }),
    idle &&
      button(t("Review changes"), () => review(generation), { id: `review-${generation.number}` }),
    button(t("Drop"), () => drop(generation), { id: `drop-${generation.number}`, look: "risky" }),
  ];
}

function verdict({ number, rules }) {
  const promote = () =>
    askAndRedraw({
      title: t("Make generation {number} live?", { number }),
      body: h(
        "p",
        t(
          "Every agent of every tenant reads from it at once. The present one is kept, so you can roll back.",
        ),
      ),
      action: t("Promote"),
      submit: () => call("generations.promote", { number }).then(announce),
    });
  return [
    card(t("Its rules"), h("pre.exact", JSON.stringify(rules.rules ?? {}, null, 2))),
    h(
      "div.actions.end",
      button(t("Promote generation {number}", { number }), promote, { look: "primary" }),
    ),
  ];
}

function start(live) {
  const own = live.rules.rules ?? {};
  const text = Object.keys(own).length ? JSON.stringify(own, null, 2) : "";
  return askAndRedraw({
    title: t("Reprocess the past"),
    body: [
      h(
        "p",
        t(
          "A new generation is built beside the live one. Nothing changes for agents until you promote it.",
        ),
      ),
      field(
        t("Rules"),
        h(
          "textarea.code",
          { name: "rules", rows: 9, spellcheck: "false", placeholder: EXAMPLE },
          text,
        ),
        t(
          "TOML or JSON. They replace the live rules. Leave it empty for those in the server's settings.",
        ),
      ),
    ],
    action: t("Start"),
    submit: ({ rules }) => call("generations.start", { rules: rules.trim() || null }),
  });
}

function rollBack(live, to) {
  return askAndRedraw({
    title: t("Roll back to generation {to}?", { to }),
    body: h(
      "p",
      t("Generation {to} is caught up with the log, and goes live in place of generation {live}.", {
        to,
        live,
      }),
    ),
    action: t("Roll back"),
    submit: () => call("generations.roll_back", { to }).then(announce),
  });
}

function drop({ number }) {
  return askAndRedraw({
    title: t("Drop generation {number}?", { number }),
    body: h(
      "p",
      t(
        "Its tables are deleted. Receipts still replay, but time travel can no longer show what it knew.",
      ),
    ),
    action: t("Drop"),
    danger: true,
    submit: () =>
      call("generations.drop", { number }).then(() =>
        toast(t("Generation {number} has been dropped.", { number })),
      ),
  });
}

function askAndRedraw(question) {
  return redrawAfter(ask(question));
}

function announce({ number }) {
  toast(t("Generation {number} is live.", { number }));
}
