// One file, or one moment of it, under its label or the model's guess.
import { fill, h } from "./dom.js";
import { picture, timeOf } from "./media.js";
import { tint } from "./state.js";

/** What the server needs to know of a card. Null takes its label off, and "" is background. */
export const mark = ({ id, start, end }, name = null) => ({ id, start, end, name });
export const shownName = (card) => card.label ?? card.guesses[0]?.name;
export const inWords = (name) => (name === "" ? "background" : name);

/** `on` has the handlers `click`, `choose`, `second` and `enlarge`. */
export function cardElement(card, on) {
  const frame = picture(h("button.picture", { title: card.path, onclick: on.click }), card);
  const caption = h("button.caption", { "aria-haspopup": "dialog", onclick: on.choose });
  const second = h("button.over.second.clipped", { tabindex: -1, onclick: on.second });
  const enlarge = h("button.over.enlarge", { tabindex: -1, "aria-label": "Enlarge", title: "Enlarge (V)", onclick: on.enlarge }, "⤢");
  const element = h("li.card", {}, frame, caption, on.second && second, on.enlarge && enlarge);

  function draw() {
    const labelled = card.label !== null, [guess, other] = card.guesses;
    const name = card.skipped ? undefined : shownName(card);
    const text = card.skipped ? "skipped" : (inWords(name) ?? "no label");
    const sign = card.saving ? "…" : labelled ? "✓" : name !== undefined && `${Math.round(100 * guess.score)}%`;
    tint(element, name).classList.toggle("labelled", labelled);
    element.classList.toggle("skipped", Boolean(card.skipped));
    fill(caption, h("span.clipped", {}, text), sign && h("small", {}, sign));
    caption.title = `${text}: choose a class (C)`;
    second.hidden = labelled || !other;
    second.textContent = other ? `or ${inWords(other.name)}` : "";
    second.title = "Take the second guess (X)";
    const kind = labelled ? "labelled " : name === undefined ? "" : "guessed ";
    frame.setAttribute("aria-label", `${card.path}${card.seconds ? ` ${timeOf(card)}` : ""}, ${kind}${text}`);
  }
  draw();
  return { card, element, frame, caption, draw };
}
