// Builds elements. A string always becomes a text node, so stored text can never become markup.

const SVG = "http://www.w3.org/2000/svg";

/** `h("p.note", { title }, "text", child)`. The attributes may be left out. */
export function h(selector, ...rest) {
  return build((tag) => document.createElement(tag), selector, rest);
}

export function svg(selector, ...rest) {
  return build((tag) => document.createElementNS(SVG, tag), selector, rest);
}

/** Replaces the children. Lists are flattened, and null, false and "" are left out. */
export function fill(element, ...children) {
  const shown = children.flat(Infinity).filter((child) => child || child === 0);
  element.replaceChildren(...shown);
  return element;
}

/** As `fill`, but a focus that was inside stays: on the control of the same id, if there is one. */
export function refill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  fill(element, children);
  if (focused) (document.getElementById(focused.id) ?? element).focus({ preventScroll: true });
}

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) set(element, name, value);
  return fill(element, rest);
}

function set(element, name, value) {
  if (value === null || value === undefined) return;
  if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
  // The content security policy forbids a style attribute, and allows this.
  else if (name.startsWith("--")) element.style.setProperty(name, value);
  else if (typeof value === "boolean" && !name.startsWith("aria-"))
    element.toggleAttribute(name, value);
  else element.setAttribute(name, value);
}
