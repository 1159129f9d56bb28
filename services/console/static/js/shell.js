// The frame around every page: navigation, who is signed in, language and theme.

import { go, link, redraw } from "./address.js";
import { call } from "./api.js";
import { h } from "./dom.js";
import { when } from "./format.js";
import { language, t, term, useLanguage } from "./i18n.js";
import { actFor, can, leave, me } from "./session.js";
import { credentials, preferences } from "./stored.js";
import { button, field, iconButton } from "./ui/controls.js";
import { ask } from "./ui/dialog.js";
import { icon } from "./ui/icons.js";

export function shell(current, content) {
  const main = h("main", { tabindex: -1 }, content);
  return h(
    "div.shell",
    h("button.skip", { onclick: () => main.focus() }, t("Skip to the content")),
    h("header.sidebar", brand(), navigation(current), h("div.account", identity(), switches())),
    main,
  );
}

/** For signing in, and for a customer's own page. */
export function bareShell(content) {
  return h("div.bare", h("header", brand(), switches()), h("main", { tabindex: -1 }, content));
}

export function useTheme() {
  document.documentElement.dataset.theme = preferences.theme ?? "system";
}

function brand() {
  return h(
    "a.brand",
    { href: link("") },
    h("img", { src: "console/icon.svg", alt: "" }),
    h("span", "Afterlog"),
  );
}

function navigation(current) {
  const entries = [
    ["", "people", t("Customers")],
    can("audit") && ["review", "inbox", t("Review")],
    can("audit") && ["teaching", "cap", t("Teaching")],
    can("audit") && ["receipts", "receipt", t("Receipts")],
    ["playground", "play", t("Playground")],
    can("audit") && ["operations", "pulse", t("Operations")],
  ];
  return h(
    "nav",
    { "aria-label": t("Pages") },
    entries
      .filter(Boolean)
      .map(([page, picture, label]) =>
        h(
          "a",
          { href: link(page), "aria-current": page === current ? "page" : null },
          icon(picture),
          label,
        ),
      ),
  );
}

function identity() {
  const tenant = can("operate")
    ? button(me.tenant, switchTenant, { look: "link.tenant", title: t("Switch tenant") })
    : h("bdi.tenant", { title: me.tenant }, me.tenant);
  // A person's token is renewed, so its end says nothing to them.
  const ends = !me.person && me.expires_at;
  return h(
    "div.identity",
    me.person && h("bdi.signed-in", { title: me.person }, me.person),
    h("strong", term(me.role)),
    tenant,
    ends && h("small", t("The key expires {time}", { time: when(ends) })),
  );
}

function switches() {
  const other = language === "en" ? ["zh", "中文"] : ["en", "EN"];
  return h(
    "div.switches",
    button(other[1], () => switchLanguage(other[0]), { look: "quiet", lang: other[0] }),
    iconButton("contrast", t("Switch between light and dark"), switchTheme),
    credentials.key && iconButton("leave", t("Sign out"), signOutToStart),
  );
}

async function switchLanguage(chosen) {
  preferences.language = chosen;
  await useLanguage();
  redraw();
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (preferences.theme ?? system) === "dark" ? "light" : "dark";
  preferences.theme = wanted === system ? null : wanted;
  useTheme();
}

function signOutToStart() {
  leave();
  go("");
}

async function switchTenant() {
  const names = new Set(["default", ...(await call("admin.tenants")).items.map(({ id }) => id)]);
  const switched = await ask({
    title: t("Switch tenant"),
    body: [
      field(
        t("Tenant"),
        h("input", { name: "tenant", list: "tenants", required: true, placeholder: me.tenant }),
      ),
      h(
        "datalist",
        { id: "tenants" },
        [...names].map((value) => h("option", { value })),
      ),
    ],
    action: t("Switch"),
    submit: ({ tenant }) => actFor(names.has(tenant) ? tenant : tenant.trim()),
  });
  if (switched) go("");
}
