// Starts the console, and draws the page that the address names.

import { dropKept, here, kept, note, redraw } from "./address.js";
import { fill } from "./dom.js";
import { t, useLanguage } from "./i18n.js";
import {
  actFor,
  can,
  identify,
  isBackFromProvider,
  me,
  returnFromProvider,
  rightsChanged,
  signIn,
  signOut,
} from "./session.js";
import { bareShell, shell, useTheme } from "./shell.js";
import { credentials } from "./stored.js";
import { empty, failure, loading } from "./ui/states.js";

/** Each with the right that it needs, and the part of the navigation that it belongs to. */
const PAGES = new Map([
  ["", { load: () => import("./pages/customers.js") }],
  ["customer", { load: () => import("./pages/customer/page.js"), under: "" }],
  ["review", { load: () => import("./pages/review.js"), needs: "audit" }],
  ["teaching", { load: () => import("./pages/teaching.js"), needs: "audit" }],
  ["receipts", { load: () => import("./pages/receipts.js"), needs: "audit" }],
  ["receipt", { load: () => import("./pages/receipt.js"), under: "receipts" }],
  ["source", { load: () => import("./pages/source.js"), under: "" }],
  ["playground", { load: () => import("./pages/playground.js") }],
  ["operations", { load: () => import("./pages/operations/page.js"), needs: "audit" }],
  ["own", { load: () => import("./pages/own.js"), under: "" }],
]);

const app = document.getElementById("app");
let leaving = new AbortController();
/** Why the key that was in use has stopped working, until the sign-in page has said so. */
let lapse = null;

async function draw() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  const refusal = await establish().catch((error) => error);
  if (signal.aborted) return;
  lapse = null;
  if (refusal && refusal.code !== "unauthorized") return show(bareShell(failure(refusal, redraw)));
  if (!me) return show(bareShell(titled(() => signInPage(refusal))));
  const { page, parameters } = here();
  const content = titled(() => open(me.subject ? "own" : page, parameters, signal));
  show(me.subject ? bareShell(content) : shell(PAGES.get(page)?.under ?? page, content));
}

/** A link may carry a key, which leaves the address at once, or the operator's tenant. */
async function establish() {
  if (lapse) throw lapse;
  if (isBackFromProvider()) await returnFromProvider();
  const { key, tenant } = here().parameters;
  if (key) {
    note({ key: null });
    await signIn(key);
  } else if (!me) {
    const hadKey = !!credentials.key;
    await identify().catch((error) => {
      if (hadKey || error.code !== "unauthorized") throw error;
    });
  }
  if (tenant && me?.role === "operator") {
    note({ tenant: null });
    await actFor(tenant);
  }
}

async function signInPage(refusal) {
  return (await import("./pages/sign-in.js")).default(refusal);
}

async function open(name, parameters, signal) {
  const page = PAGES.get(name);
  if (!page) return empty("search", t("There is no such page"), t("Check the link."));
  if (page.needs && !can(page.needs)) {
    return empty(
      "lock",
      t("This key may not see this page"),
      t("Sign in as an auditor or an admin."),
    );
  }
  return (await page.load()).default(parameters, signal);
}

/** The tab is named only here, so that a page that has been left cannot name it when it loads. */
function titled(build) {
  const content = loading(build);
  content.addEventListener("loaded", () => {
    const heading = content.querySelector(".heading");
    if (heading?.isConnected) document.title = `${heading.dataset.tab} · Afterlog`;
  });
  return content;
}

function show(view) {
  const navigated = app.hasChildNodes();
  document.title = "Afterlog";
  fill(app, view);
  scrollTo(0, 0);
  scrollBack(view);
  if (navigated) app.querySelector("main").focus({ preventScroll: true });
}

/** After an action, to where it was taken. The page has its height only once all of it has loaded. */
function scrollBack(view) {
  const { scrolled } = kept();
  if (!scrolled) return;
  kept().scrolled = 0;
  const look = () => {
    if (view.querySelector("[aria-busy], .skeleton")) return;
    view.removeEventListener("loaded", look, { capture: true });
    scrollTo(0, scrolled);
  };
  view.addEventListener("loaded", look, { capture: true });
}

addEventListener("hashchange", draw);
// By the second click of a double click, or the repeat of a held key, the button under it may be
// another: a dialog's, or the next row's.
const once = (isRepeat) => (event) => {
  if (!isRepeat(event)) return;
  event.preventDefault();
  event.stopPropagation();
};
const isAnotherClick = ({ detail, target }) => detail > 1 && target.closest(".button, .checkbox");
const isHeld = ({ repeat, key, target }) =>
  repeat && key === "Enter" && !target.matches("textarea");
addEventListener("click", once(isAnotherClick), { capture: true });
addEventListener("keydown", once(isHeld), { capture: true });
// A browser does nothing at a link to where it is, as when going from a search back to Customers.
addEventListener("click", ({ target, ctrlKey, metaKey, shiftKey }) => {
  const elsewhere = ctrlKey || metaKey || shiftKey;
  if (elsewhere || target.closest("a")?.getAttribute("href") !== location.hash) return;
  dropKept();
  redraw();
});
addEventListener("key-refused", ({ detail }) => {
  if (!me) return; // Signing in has its own way to say so.
  signOut();
  lapse = detail;
  redraw();
});
// A new token may bring another role, or none. A page that is still theirs is left as it is.
addEventListener("key-renewed", async () => {
  if (!me) return;
  try {
    if (await rightsChanged()) redraw();
  } catch (error) {
    if (error.code !== "forbidden") return;
    signOut();
    lapse = Object.assign(error, { code: "unauthorized" });
    redraw();
  }
});
useTheme();
await useLanguage();
draw();
