// Building elements. Strings only ever become text nodes, so a name cannot become markup.

export const $ = (selector) => document.querySelector(selector);

/** `h("a.tile", {href, onclick, vars: {hue}}, "text", child)`. False and null are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = ["svg", "path"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "vars") setVariables(element, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter((child) => child !== false && child != null));
  return element;
}

export function setVariables(element, values) {
  for (const [name, value] of Object.entries(values)) element.style.setProperty(`--${name}`, value);
}

/** A button that shows its key. */
export function keyed(selector, text, key, onclick) {
  return h(selector, { onclick, "aria-keyshortcuts": key }, text, " ", h("kbd", { "aria-hidden": "true" }, key));
}

export function form(selector, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(event.target);
  };
  return h(selector, { onsubmit }, ...children);
}

/** A modal dialog, which is removed when it closes. */
export function openDialog(selector, title, ...children) {
  const close = h("button.quiet", { "aria-label": "Close", onclick: () => dialog.close() }, "✕");
  const top = h("div.row", {}, h("h2.grow.clipped", {}, title), close);
  const dialog = h(selector, { "aria-label": title, closedby: "any", onclose: () => dialog.remove() }, top, ...children);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export const number = (value) => Math.round(value).toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${Math.round(value) === 1 ? "" : "s"}`;

export function clock(seconds) {
  const text = new Date(1000 * seconds).toISOString();
  return text.slice(seconds >= 36000 ? 11 : seconds >= 3600 ? 12 : seconds >= 600 ? 14 : 15, 19);
}
