// The classes and the progress, kept in step with the server and so with other tabs.
import { h } from "./dom.js";
import { get } from "./server.js";

export const state = { classes: [] };
const listeners = new Set();
let timer, asked = 0, answered = 0;

export function watch(listener) {
  listeners.add(listener);
}

export async function refresh() {
  const turn = ++asked;
  const fresh = await get("state").catch(() => null);
  if (fresh && turn > answered) {
    answered = turn;
    if (state.collection && state.collection !== fresh.collection) return location.reload();
    Object.assign(state, fresh);
    for (const listener of listeners) listener();
  }
  clearTimeout(timer);
  timer = setTimeout(refresh, fresh?.learning ? 150 : document.hidden ? 5000 : 1000);
}

export const classNames = () => state.classes.map((one) => one.name);

/** The class that a number key stands for. `code` is the same on every keyboard layout. */
export function classOfKey(event) {
  const digit = event.code.match(/^(?:Digit|Numpad)(\d)$/)?.[1];
  return digit && !event.key.startsWith("Arrow") ? classNames()[(Number(digit) + 9) % 10] : undefined;
}

/** Give an element the colours of a class. Steps of the golden angle keep neighbours apart. */
export function tint(element, name) {
  const index = classNames().indexOf(name);
  element.classList.toggle("tinted", index >= 0);
  element.classList.toggle("plain", index < 0);
  element.style.setProperty("--hue", (255 + 137.5 * index) % 360);
  return element;
}

export function keyBadge(name) {
  const index = classNames().indexOf(name);
  return tint(h("span.key", { "aria-hidden": "true" }, index >= 0 && index < 10 && `${(index + 1) % 10}`), name);
}
