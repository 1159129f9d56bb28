// Buttons, fields and tabs.

import { h } from "../dom.js";
import { icon } from "./icons.js";
import { toast } from "./toast.js";

/** It takes no second press while its work is under way, and says so if that fails. */
export function button(label, work, { look = "plain", picture, ...attributes } = {}) {
  const element = h(
    `button.button.${look}`,
    { type: "button", ...attributes },
    picture && icon(picture),
    label,
  );
  element.addEventListener("click", () =>
    whileBusy(element, work).catch((error) => toast(error.message, "bad")),
  );
  return element;
}

/** Not `disabled`, which would drop the keyboard's focus. */
export async function whileBusy(element, work) {
  if (element.ariaDisabled) return;
  element.ariaDisabled = "true";
  try {
    await work();
  } finally {
    element.ariaDisabled = null;
  }
}

export function iconButton(picture, label, work) {
  return button(null, work, { look: "quiet.square", picture, title: label, "aria-label": label });
}

export function linkButton(label, href, picture, attributes) {
  return h("a.button.plain", { href, ...attributes }, picture && icon(picture), label);
}

export function submitButton(label, look = "primary") {
  return h(`button.button.${look}`, { type: "submit" }, label);
}

export function field(label, control, hint) {
  return h("label.field", h("span", label), control, hint && h("small", hint));
}

export function checkbox(label, name, checked = false) {
  return h("label.checkbox", h("input", { type: "checkbox", name, checked }), label);
}

/** `submit` is given the fields by their names. */
export function form(selector, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(Object.fromEntries(new FormData(event.target)));
  };
  return h(selector, { onsubmit, autocomplete: "off" }, children);
}

/** `choices` are pairs of a value and its label. */
export function tabs(label, choices, current, choose, look = "tabs") {
  const buttons = choices.filter(Boolean).map(([value, words]) => {
    const onclick = ({ currentTarget }) => {
      for (const each of buttons) each.ariaPressed = each === currentTarget;
      choose(value);
    };
    return h("button", { type: "button", "aria-pressed": value === current, onclick }, words);
  });
  return h(`div.${look}`, { role: "group", "aria-label": label }, buttons);
}
