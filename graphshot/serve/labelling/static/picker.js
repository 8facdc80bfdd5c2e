// Choosing a class by name, or making one on the spot.
import { inWords } from "./card.js";
import { addClasses } from "./changes.js";
import { count, fill, h, openDialog } from "./dom.js";
import { classNames, keyBadge } from "./state.js";

const MOST_SHOWN = 200;

/** Resolves to `{name}`, to `{skip: true}`, or to nothing if the user backs out. */
export function chooseClass(cards, maySkip = false) {
  const { promise, resolve } = Promise.withResolvers();
  const input = h("input", {
    autofocus: matchMedia("(pointer: fine)").matches && "", placeholder: "Find a class, or name a new one", "aria-label": "Class",
    autocomplete: "off", maxlength: 200, role: "combobox", "aria-expanded": "true", "aria-controls": "choices",
    oninput: () => draw(), onkeydown: key,
  });
  const list = h("div.choices", { id: "choices", role: "listbox", "aria-label": "Classes" });
  const dialog = openDialog("dialog", cards[1] ? `Label ${count(cards.length, "file")}` : "Choose a class", input, list);
  let chosen, current = 0;
  dialog.addEventListener("close", () => resolve(chosen));

  function option(text, name, choose) {
    const onclick = () => {
      chosen = choose();
      dialog.close();
      resolve(chosen);
    };
    return h("button", { role: "option", tabindex: -1, onclick }, keyBadge(name), h("span.clipped", {}, text));
  }

  function draw() {
    const typed = input.value.trim(), plain = (name) => name.toLowerCase().replaceAll("_", " ");
    const guesses = cards[1] ? [] : cards[0].guesses.map((guess) => guess.name);
    const all = new Set([...guesses, ...classNames(), ...(cards.every((card) => card.end) ? [""] : [])]);
    const rank = (name) => (plain(inWords(name)) === plain(typed) ? -1 : plain(inWords(name)).indexOf(plain(typed)));
    const names = [...all].filter((name) => plain(inWords(name)).includes(plain(typed))).sort((a, b) => rank(a) - rank(b));
    const create = async () => (await addClasses([typed]))?.map((name) => ({ name }))[0];
    fill(
      list,
      names.slice(0, MOST_SHOWN).map((name) => option(inWords(name), name, () => ({ name }))),
      typed && !names.some((name) => rank(name) < 0) ? option(`New class “${typed}”`, null, create) : null,
      !typed && cards.some((card) => card.label !== null) && option("Take the label off", null, () => ({ name: null })),
      !typed && maySkip && cards.some((card) => card.label === null) && option("Skip", null, () => ({ skip: true })),
    );
    highlight(0);
  }

  function highlight(index) {
    current = Math.max(0, Math.min(index, list.children.length - 1));
    [...list.children].forEach((item, place) => {
      item.id = `choice-${place}`;
      item.classList.toggle("current", place === current);
      item.setAttribute("aria-selected", place === current);
    });
    input.setAttribute("aria-activedescendant", `choice-${current}`);
    list.children[current]?.scrollIntoView({ block: "nearest" });
  }

  function key(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || (!step && event.key !== "Enter")) return;
    event.preventDefault();
    if (step) highlight(current + step);
    else list.children[current]?.click();
  }

  draw();
  return promise;
}
