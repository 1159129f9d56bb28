// The tenant's examples, what they would change, and applying them or rolling them back.

import { link, redrawAfter } from "../address.js";
import { call } from "../api.js";
import { fill, h, refill } from "../dom.js";
import { canTeach } from "../facts/teaching.js";
import { actorName, ago, factLabel, factValue, number, percent, subjectName } from "../format.js";
import { counted, t, term } from "../i18n.js";
import { button, linkButton } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import {
  badge,
  card,
  customerLink,
  figure,
  heading,
  list,
  paged,
  slices,
  status,
} from "../ui/parts.js";
import { poll } from "../ui/polling.js";
import { byKeyboard, decidable, entry, onKey } from "../ui/queue.js";
import { caveats, empty, loading, notice } from "../ui/states.js";
import { toast } from "../ui/toast.js";

const PAGE = 50;
/** A preview pauses after either, until it is asked to read on. */
const [MOST_CHANGES, MOST_PAGES] = [200, 10];

export default async function teachingPage(_, signal) {
  let state = await call("teaching.show");
  const header = heading(t("Teaching"), {
    about: t("Examples from conversations, by which every customer's messages are read."),
    actions: [],
  });
  const [standing, preview] = [h("div.stack"), h("div.stack")];
  const examples = loading(() => examplesCard(state, changed));
  let previewed = null;

  const previewAgain = () => {
    previewed?.stop();
    previewed = state.draft && changesOf({ examples: () => state.examples, changed }, signal);
    fill(preview, previewed?.content);
  };
  const describe = () => {
    refill(header.querySelector(".actions"), canTeach() && actions(state, previewed));
    fill(standing, versionNotice(state));
  };
  /** The rows of a preview stay for more decisions, until another is asked for. */
  async function changed({ keepsPreview = true } = {}) {
    state = await call("teaching.show");
    if (keepsPreview && previewed) previewed.outdate(() => (previewAgain(), describe()));
    else previewAgain();
    describe();
    await examples.reload();
  }
  const follow = async () => {
    if (state.progress === 1) return;
    const { progress } = await call("teaching.show").catch(() => state);
    fill(standing, versionNotice(Object.assign(state, { progress })));
  };

  previewAgain();
  describe();
  poll(follow, 1500, signal);
  byKeyboard(preview, signal);
  return [header, standing, preview, examples];
}

function versionNotice({ version, changed_at, changed_by, progress }) {
  if (!changed_at) return null;
  const words = version
    ? t("Version {n} is in force.", { n: version })
    : t("No examples are in force.");
  const reading = progress < 1 && [
    h("p", t("Past conversations are being read again: {share}", { share: percent(progress, 1) })),
    h("progress", { value: progress, "aria-label": t("Progress") }),
  ];
  return notice(
    progress < 1 ? "info" : "good",
    h("p", h("strong", words), " ", !reading && t("Every customer has been read again.")),
    reading,
    h("div.meta", h("span", actorName(changed_by)), ago(changed_at)),
  );
}

function actions(state, previewed) {
  return [
    state.roll_back_to !== null && button(t("Roll back"), () => redrawAfter(rollBack(state))),
    state.draft &&
      button(t("Apply"), () => redrawAfter(apply(state, previewed)), { look: "primary" }),
  ];
}

/** It names the draft that the page shows, so that no one else's examples come in unseen. */
function apply({ draft, examples }, previewed) {
  const count = (wanted) => examples.filter(({ status }) => status === wanted).length;
  return ask({
    title: t("Apply these examples?"),
    body: [
      h(
        "p",
        t("Examples added: {added}. Examples removed: {removed}.", {
          added: count("new"),
          removed: count("removed"),
        }),
      ),
      h("p", t("New messages are read with them at once, and all past ones are read again.")),
      !previewed?.covers(draft) && notice("warn", t("The preview has not shown all of this.")),
    ],
    action: t("Apply"),
    submit: () => call("teaching.apply", { draft }).then(() => toast(t("Applied."))),
  });
}

function rollBack({ version, roll_back_to: to }) {
  return ask({
    title: to ? t("Roll back to version {n}?", { n: to }) : t("Roll back to no examples?"),
    body: h(
      "p",
      t(
        "All messages are read again as before version {n}. Its examples stay as a draft, and what people have confirmed or retracted stays so.",
        { n: version },
      ),
    ),
    action: t("Roll back"),
    submit: () => call("teaching.roll_back", { to }).then(() => toast(t("Rolled back."))),
  });
}

/** Reads the tenant a page at a time, and shows each page's changes as they come. */
function changesOf(page, signal) {
  const counts = { added: 0, changed: 0, removed: 0, withheld: 0 };
  const [figures, remarks] = [h("div.figures.three"), h("div.stack")];
  const footer = h("footer.more", { role: "status" });
  const rows = list((each) => decidable(each, changeRow(page), () => {}), []);
  const warnings = new Set();
  let [draft, cursor, progress, isStopped] = [null, null, 0, false];

  const show = (...more) => {
    fill(
      figures,
      figure(t("Facts gained"), number(counts.added)),
      figure(t("Facts changed"), number(counts.changed)),
      figure(t("Facts lost"), number(counts.removed)),
    );
    const share = percent(progress, 1);
    fill(
      footer,
      progress < 1 && h("progress", { value: progress, "aria-label": t("Progress") }),
      progress < 1
        ? h("span", t("{share} of the customers have been read.", { share }))
        : h("span", rows.children.length ? t("That is all.") : t("No fact would change.")),
      more,
    );
  };
  const readOn = async () => {
    const enough = rows.children.length + MOST_CHANGES;
    for (let n = 0; n < MOST_PAGES && progress < 1 && rows.children.length < enough; n++) {
      show();
      let found;
      try {
        found = await call("teaching.preview", { cursor });
      } catch (error) {
        if (!isStopped) show(h("span.problem", error.message), button(t("Try again"), readOn));
        return;
      }
      if (isStopped || signal.aborted) return;
      ({ draft, cursor, progress } = found);
      for (const { change } of found.changes) counts[change]++;
      for (const words of found.warnings) warnings.add(words);
      counts.withheld += found.withheld;
      rows.add(found.changes);
      fill(remarks, caveats({ warnings: [...warnings] }), withheldNotice(counts.withheld));
    }
    show(progress < 1 && button(t("Read on"), readOn));
  };
  readOn();
  return {
    content: [figures, card(t("What would change"), [rows, footer]), remarks],
    covers: (wanted) => wanted === draft && progress === 1,
    stop: () => (isStopped = true),
    outdate: (again) => {
      isStopped = true;
      const words = h("span", t("The examples have changed since this preview."));
      fill(footer, words, button(t("Preview again"), again));
    },
  };
}

/** A value that would come can be called wrong, and one that would go or be doubted, right. */
function changeRow({ examples, changed }) {
  return (item, decided) => {
    const { change, subject, attribute, before, after, quotation } = item;
    const wrong = before !== after ? after !== null : item.status_before === "pending";
    const isDoubted = item.status_after === "pending" && item.status_before === "active";
    const value = (text) => factValue({ kind: attribute, attribute, value: text });
    const teach = async () => {
      const rival = examples().find((each) => areRivals(each, item));
      const added = await add({ subject, attribute, quotation, wrong });
      const back = async () => {
        await (rival ? add(rival) : call("teaching.remove", { subject, id: added.id }));
        await changed();
        return item;
      };
      await changed();
      const name = subjectName(subject);
      decided(
        wrong
          ? t("A counter-example, from {name}", { name })
          : t("An example, from {name}", { name }),
        `${factLabel(item)}: ${value(after ?? before)}`,
        [t("Undo"), back],
      );
    };
    const isTeachable = canTeach() && quotation && (wrong || isDoubted || after === null);
    return entry(
      [sourceLink(item), h("span", factLabel(item)), changeBadge(change)],
      [
        h(
          "p.values",
          before !== null && before !== after && h("del.words", value(before)),
          after !== null && h(before === after ? "span.words" : "ins.words", value(after)),
          statuses(item),
        ),
        quotation && quoted(quotation),
      ],
      isTeachable && button(wrong ? t("Wrong") : t("Keep it"), teach, onKey(wrong ? "N" : "Y")),
    );
  };
}

function changeBadge(change) {
  if (change === "changed") return badge(t("Changed"), "warn");
  return change === "added" ? badge(t("Gained"), "good") : badge(t("Lost"), "bad");
}

function statuses({ status_before: was, status_after: is }) {
  if (was && is && was !== is) return [status(was), "→", status(is)];
  return (is ?? was) !== "active" && status(is ?? was);
}

function areRivals(example, { subject, attribute, quotation }) {
  const end = ({ start, words }) => start + Array.from(words).length;
  const own = example.quotation;
  return (
    example.status !== "removed" &&
    example.subject === subject &&
    example.attribute === attribute &&
    own.message === quotation.message &&
    own.start < end(quotation) &&
    quotation.start < end(own)
  );
}

function add({ subject, attribute, wrong, quotation: { message, words, start } }) {
  return call("teaching.add", { subject, message, words, start, attribute, wrong });
}

async function examplesCard({ examples, withheld }, changed) {
  const none = empty(
    "message",
    t("There are no examples yet"),
    t(
      "Open a customer, press Teach under a message, and say which fact its words state. Three to five examples make a good start.",
    ),
    linkButton(t("Find a customer"), link("")),
  );
  const draw = (items) => list((each) => exampleRow(each, changed), items);
  return [
    card(
      t("Examples"),
      await paged(slices(examples, PAGE), draw, none, "examples"),
      h("span.muted", number(examples.length)),
    ),
    withheldNotice(withheld),
  ];
}

function exampleRow(example, changed) {
  const { id, subject, attribute, wrong, quotation, by, at } = example;
  const isRemoved = example.status === "removed";
  const toggle = async () => {
    await (isRemoved ? add(example) : call("teaching.remove", { subject, id }));
    await changed({ keepsPreview: false });
  };
  const standing = {
    new: badge(t("Draft"), "warn"),
    applied: badge(t("In force"), "good"),
    removed: badge(t("To be removed"), "bad"),
  };
  return h(
    "li",
    entry(
      [
        sourceLink(example),
        h("strong", term(attribute)),
        wrong && badge(t("Counter-example")),
        standing[example.status],
        h("span", actorName(by)),
        ago(at),
      ],
      quoted(quotation, wrong),
      canTeach() && button(isRemoved ? t("Put back") : t("Remove"), toggle),
    ),
  );
}

function sourceLink({ subject, quotation }) {
  return customerLink(subject, { message: quotation?.message }, onKey("O"));
}

function quoted({ before, words, after }, isWrong) {
  return h("q.words", before, h(isWrong ? "del" : "mark", words), after);
}

function withheldNotice(n) {
  const words = counted(
    n,
    "{n} more is withheld from this key.",
    "{n} more are withheld from this key.",
  );
  return n > 0 && notice("warn", words);
}
