// Likely wrong labels and copies, side by side.
import { cardElement, inWords, mark } from "./card.js";
import { change } from "./changes.js";
import { $, count, fill, h } from "./dom.js";
import { heading } from "./lists.js";
import { picture } from "./media.js";
import { chooseClass } from "./picker.js";
import { get } from "./server.js";
import { whenLoaded } from "./shelves.js";
import { state } from "./state.js";
import { enlarge } from "./viewer.js";

export function cleanUp() {
  let early = false; // Whether the list is empty only because the check is still running.
  function load() {
    const testing = state.testing;
    whenLoaded(null, "Loading…", get("clean-up"), ({ suspects, copies, sets, unreadable }) => {
      early = testing && !suspects.length && !copies.length;
      const none = (text) => h("p.faint", {}, testing ? "Still checking…" : text);
      const more = sets > copies.length ? ` These are the first of ${count(sets, "set")}; Finish writes them all to duplicates.csv.` : "";
      return [
        heading("Likely wrong labels", "A model that had not seen these files was sure of another class."),
        suspects.length ? h("div.shelf.pairs", {}, suspects.map(suspect)) : none("None found."),
        heading("Copies", `These files are the same, or nearly so. Nothing is deleted here.${more}`),
        copies.length ? h("div.shelf.pairs", {}, copies.map(copySet)) : none("None found."),
        unreadable.length > 0 && heading(`${count(state.unreadable, "file")} could not be read`, ""),
        h("ul.faint", {}, unreadable.map(({ path, reason }) => h("li", {}, `${path}: ${reason}`))),
      ];
    });
  }
  load();
  return {
    update() {
      if (!early || state.testing) return;
      early = false;
      load();
    },
  };
}

function suspect({ card, suggested, examples: [own, other] }) {
  const figure = (one, text, selector = "button.picture") => h(
    "figure", {},
    one ? picture(h(selector, { title: one.path, "aria-label": `Enlarge ${one.path}`, tabindex: one === card ? 0 : -1, onclick: () => enlarge(one) }), one) : h("div.picture"),
    h("figcaption.clipped", { title: text }, text),
  );
  async function decide(name) {
    const kept = name === card.label, message = `${kept ? "Kept" : "Changed to"} ${name}.`;
    if (!(await change("marks", kept ? { skipped: [mark(card)] } : { marks: [mark(card, name)] }, message))) return;
    fill(buttons, h("p.faint.clipped", {}, `✓ ${message}`));
    (tile.nextSibling?.querySelector(".row button") ?? $("main")).focus();
  }
  const button = (text, name) => h("button.clipped", { onclick: () => decide(name) }, `${text} ${name}`);
  const buttons = h("div.row", {}, button("Keep", card.label), button("Change to", suggested));
  const pictures = [figure(own[0], `Other ${card.label}`), figure(card, card.path.split("/").pop(), "button.picture.doubted"), figure(other[0], `Other ${suggested}`)];
  const tile = h("div.tile", { role: "group", "aria-label": card.path }, h("div.thirds", {}, pictures), buttons);
  return tile;
}

function copySet(cards) {
  const cells = cards.map((card) => cardElement(card, { click: () => enlarge(card), choose }));
  async function choose() {
    const { name } = (await chooseClass(cards)) ?? {};
    const message = name ? `Labelled ${count(cards.length, "file")} ${inWords(name)}.` : "Took their labels off.";
    if (name === undefined || !(await change("marks", { marks: cards.map((card) => mark(card, name)) }, message))) return;
    for (const cell of cells) {
      cell.card.label = name;
      cell.draw();
    }
    warning.remove();
  }
  const disagree = new Set(cards.map((card) => card.label).filter(Boolean)).size > 1;
  const warning = h("p.problem", { hidden: !disagree && "" }, "Their labels disagree. Click one to label them all.");
  const paths = cards.map((card) => h("p.faint.clipped", { title: card.path }, card.path));
  return h("div.tile", {}, h("ul.thirds", {}, cells.map((cell) => cell.element)), h("div.clipped", {}, paths), warning);
}
