// A window on a customer's messages, which grows a page at a time in either direction.

import { kept } from "../../address.js";
import { read, unlessMissing } from "../../api.js";
import { h } from "../../dom.js";
import { number } from "../../format.js";
import { t } from "../../i18n.js";
import { button, checkbox } from "../../ui/controls.js";
import { card } from "../../ui/parts.js";
import { loading } from "../../ui/states.js";
import { messageRows } from "./messages.js";
import { noMessages } from "./nothing.js";

const [PAGE, MOST_AT_ONCE] = [40, 10_000];

/** The element's `show(evidence)` brings a message into view, with the quoted words marked. */
export function conversation(view, overview) {
  let target = view.message ? { id: view.message } : null;
  const body = loading(
    async () => transcript(view, await firstWindow(view, target), target),
    "div.transcript",
  );
  body.tabIndex = 0; // The keyboard must scroll it even where it holds no button.
  body.addEventListener("loaded", () => {
    const found = body.querySelector(".found");
    body.scrollTop = found ? found.offsetTop - body.clientHeight / 3 : body.scrollHeight;
  });
  const notes = checkbox(t("Staff notes"), "staff_notes", Boolean(view.staffNotes));
  notes.addEventListener("change", (event) => {
    view.staffNotes = event.target.checked;
    body.reload();
  });
  const element = card(t("Messages"), body, [notes, h("span.muted", number(overview.messages))]);
  element.show = (evidence) => {
    target = evidence;
    return body.reload();
  };
  return element;
}

function fetchPage({ subject, knownAt, staffNotes }, given) {
  const asked = { subject, known_at: knownAt, staff_notes: staffNotes, limit: PAGE };
  return read("history", { ...asked, ...given });
}

function firstWindow(view, target) {
  const latest = async () => {
    const page = await fetchPage(view, { newest_first: true, limit: kept().messages ?? PAGE });
    return { messages: page.items.reverse(), earlier: page.cursor, later: null };
  };
  const around = async () => {
    const half = (newest_first) =>
      fetchPage(view, { start: target.id, newest_first, limit: PAGE / 2 });
    const [before, after] = await Promise.all([half(true), half(false)]);
    return {
      messages: [...before.items.slice(1).reverse(), ...after.items],
      earlier: before.cursor,
      later: after.cursor,
    };
  };
  return target ? unlessMissing(around(), latest) : latest();
}

function transcript(view, { messages, earlier, later }, target) {
  if (!messages.length) return noMessages(view);
  const rows = h("ol", messageRows(messages, view, target));
  const back = async () => {
    const page = await fetchPage(view, { cursor: earlier, newest_first: true });
    if (!rows.isConnected) return;
    const box = rows.parentElement;
    const fromBottom = box.scrollHeight - box.scrollTop;
    messages = [...page.items.reverse(), ...messages];
    if (!target) kept().messages = Math.min(messages.length, MOST_AT_ONCE);
    above.hidden = !(earlier = page.cursor);
    rows.replaceChildren(...messageRows(messages, view, target));
    box.scrollTop = box.scrollHeight - fromBottom;
  };
  const forward = async () => {
    const page = await fetchPage(view, { cursor: later });
    rows.append(...messageRows(page.items, view, target, messages.at(-1)));
    messages = [...messages, ...page.items];
    below.hidden = !(later = page.cursor);
  };
  const above = button(t("Earlier messages"), back, { hidden: !earlier });
  const below = button(t("Later messages"), forward, { hidden: !later });
  return [above, rows, below];
}
