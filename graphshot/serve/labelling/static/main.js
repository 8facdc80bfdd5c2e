// Which view the address asks for, and the keys that work in all of them.
import { startUndo, undo } from "./changes.js";
import { drawClasses } from "./classes.js";
import { cleanUp } from "./clean-up.js";
import { $, fill } from "./dom.js";
import { finish } from "./finish.js";
import { help } from "./help.js";
import { labelNext, oneClass, oneGroup, search } from "./lists.js";
import { drawProgress } from "./progress.js";
import { recording } from "./recording.js";
import { groups, recordings } from "./shelves.js";
import { refresh, state, watch } from "./state.js";
import { address } from "./viewer.js";

// A view may return an object with `key(event)`, `update()` and `resize()`.
const VIEWS = { label: labelNext, class: oneClass, groups, group: oneGroup, search, "clean-up": cleanUp, recordings, recording };
const KEYS = {
  z: undo,
  l: () => go("#label"),
  g: () => go("#groups"),
  "/": () => $("#search input").select(),
  "+": () => (showClasses(true), $("#add-class input").focus()),
  "?": help,
};
let view, started;

function route() {
  const [name, query] = location.hash.slice(1).split("?");
  const own = Object.hasOwn(VIEWS, name) ? name : "label";
  for (const link of document.querySelectorAll("header nav a")) link.ariaCurrent = [`#${own}`, `#${own}s`].includes(link.hash) ? "page" : null;
  $("dialog")?.close();
  showClasses(false);
  fill($("#actions"));
  $("main").focus();
  view = VIEWS[own](Object.fromEntries(new URLSearchParams(query)));
}

function go(hash) {
  if (location.hash === hash) route();
  else location.hash = hash;
}

function showClasses(shown) {
  $("#toggle-classes").ariaExpanded = shown;
}

function drawHeader() {
  document.title = `${state.title} · graphshot`;
  $("#title").textContent = state.title;
  $("nav [href='#recordings']").hidden = !state.videos;
  Object.assign($("#to-check"), { hidden: !state.to_check, textContent: state.to_check });
}

function key(event) {
  const { target } = event, command = event.ctrlKey || event.metaKey;
  if ($("dialog[open]") || event.defaultPrevented || event.altKey || (command && event.key !== "z")) return;
  if (target.matches("input:not([type=checkbox])")) {
    if (event.key === "Escape") ($(".cursor .picture") ?? $("main")).focus();
    return;
  }
  // Links and buttons keep their own Enter and Space, but for the cards of a grid and ranges.
  if (["Enter", " "].includes(event.key) && target.matches("a, input, button:not(.grid *, .range)")) return;
  // Where "/" or "?" is Shift and a digit, it is meant as typed.
  const general = KEYS[event.key.toLowerCase()];
  if (general) general();
  if (general || view?.key?.(event)) event.preventDefault();
}

watch(() => {
  drawHeader();
  drawClasses();
  drawProgress();
  if (started) return view?.update?.();
  started = true;
  startUndo(route);
  addEventListener("hashchange", route);
  addEventListener("keydown", key);
  addEventListener("resize", () => view?.resize?.());
  route();
});

$("#finish").onclick = finish;
$("#help").onclick = help;
$("#toggle-classes").onclick = ({ target }) => showClasses(target.ariaExpanded !== "true");
$("header nav").addEventListener("click", ({ target }) => target.hash === location.hash && route());
$("#search").onsubmit = (event) => {
  event.preventDefault();
  const words = event.target.words.value.trim();
  go(words ? address("search", { words }) : "#label");
};
refresh();
