// The views that are a grid: what to label next, a class, a group and a search.
import { addClasses, splitNames } from "./changes.js";
import { $, fill, form, h, number } from "./dom.js";
import { Grid } from "./grid.js";
import { get, post } from "./server.js";
import { state } from "./state.js";
import { address } from "./viewer.js";

const listed = (view, key = "") => (window) => get("cards", { view, key, ...window });

export const heading = (title, hint, ...extras) =>
  h("div.heading", {}, h("h2.clipped", {}, title), ...extras, h("p.hint.faint.clipped", {}, hint));

function show(top, source) {
  const grid = new Grid(source);
  fill($("main"), top, grid.element);
  grid.load();
  return grid;
}

export function labelNext({ skipped }) {
  const everyFile = () => h("span", {}, "Nothing is left to label. ", state.labelled < state.items && !skipped
    ? h("a", { href: "#label?skipped=1" }, "Look again at any that you skipped.")
    : "Check the labels under Clean up, or press Finish.");
  const hint = "Point at a wrong guess and press its class’s number. Enter accepts the rest.";
  const top = () => (state.classes.length ? heading(skipped ? "Skipped files" : "Worth labelling next", hint) : welcome());
  const source = { fetch: listed(skipped ? "skipped" : "next"), sorted: true, drains: true, skips: !skipped, empty: everyFile };
  const grid = show(top(), source);
  $(".welcome input")?.focus();
  return {
    key: (event) => grid.key(event),
    resize: () => grid.resize(),
    update() {
      if (Boolean($(".welcome")) === state.classes.length > 0) $("main").firstChild.replaceWith(top());
      grid.update();
    },
  };
}

function welcome() {
  const input = h("input", { "aria-label": "Class names", placeholder: "cat, dog, empty room", autocomplete: "off" });
  const promise = state.reads_text ? "The files are sorted at once." : "Then label one file of each, and the rest are sorted.";
  return h(
    "section.welcome", {},
    h("h2", {}, `What should these ${number(state.files)} files be sorted into?`),
    form("form.row", () => addClasses(splitNames(input.value)), input, h("button.primary", {}, "Add classes")),
    h("p.faint", {}, `Type two or more names, with commas between. ${promise} Not sure yet? `, h("a", { href: "#groups" }, "Browse groups of similar files"), "."),
  );
}

export function oneClass({ name, kind }) {
  kind ??= state.classes.find((one) => one.name === name)?.guessed ? "guessed" : "labelled";
  const tab = (own, text) => h("a", { href: address("class", { name, kind: own }), "aria-current": own === kind && "page" }, text);
  const tabs = h("nav", { "aria-label": "Files of this class" }, tab("guessed", "Guessed"), tab("labelled", "Labelled"));
  const hint = kind === "guessed" ? "The surest come first. N turns the page without accepting." : "";
  const empty = () => `No ${kind === "guessed" ? "more files are guessed to be" : "file is labelled"} ${name}.`;
  return show(heading(name, hint, tabs), { fetch: listed(kind, name), drains: kind === "guessed", empty });
}

export function oneGroup({ index }) {
  const hint = "Typical files come first. A selects all, and C names them.";
  return show(heading(`Group ${Number(index) + 1}`, hint), { fetch: listed("group", index), empty: () => "That was the whole group." });
}

export function search({ words, like, path }) {
  const query = like ? { like: JSON.parse(like) } : { text: words };
  $("#search input").value = words ?? "";
  return show(heading(like ? `Similar to ${path}` : `Best matches for “${words}”`, "F finds more like the file that you point at."), {
    fetch: (window) => post("search", { ...query, ...window }),
    waiting: "Searching… The first search by words takes a few seconds.",
    empty: () => "There are no more files.",
  });
}
