// A screenful of cards to confirm at once. It changes only when the user asks it to.
import { cardElement, inWords, mark, shownName } from "./card.js";
import { change, say } from "./changes.js";
import { Cursor } from "./cursor.js";
import { $, count, fill, h, keyed, setVariables } from "./dom.js";
import { chooseClass } from "./picker.js";
import { classNames, classOfKey, state } from "./state.js";
import { enlarge, findSimilar, openTimeline } from "./viewer.js";

const MOST_CARDS = 48;
const describeClasses = () => JSON.stringify(state.classes.map((one) => [one.name, one.description]));

/**
 * `source.fetch({offset, count})` gives cards, and `source.empty()` says why there are none.
 * A `sorted` grid puts equal guesses side by side. Labelled files leave a list that `drains`, and
 * the others too if it `skips`.
 */
export class Grid {
  element = h("ul.grid", { "aria-label": "Files" });
  cursor = new Cursor([]);
  page = { cards: [], offset: 0, classes: state.has_model && describeClasses() };

  constructor(source) {
    this.source = source;
  }

  async load(offset = this.page.offset, focus = false) {
    const turn = (this.loading = {});
    const slow = setTimeout(() => turn === this.loading && this.#tell(this.source.waiting ?? "Loading…"), 400);
    // While the model is behind on new classes, the grid counts as made without them.
    const classes = state.learning ? this.page.classes : describeClasses();
    try {
      const page = await this.source.fetch({ offset, count: this.#measure() });
      const place = (card) => classNames().indexOf(shownName(card));
      if (this.source.sorted) page.cards.sort((a, b) => place(a) - place(b) || b.guesses[0]?.score - a.guesses[0]?.score);
      if (turn === this.loading) this.#show({ ...page, offset, classes }, focus);
    } catch (error) {
      if (turn !== this.loading) return;
      this.#show({ cards: [], offset, failed: true });
      this.#tell(error.message);
    } finally {
      clearTimeout(slow);
      if (turn === this.loading) this.loading = null;
    }
  }

  /** The server's state has changed. Only a new set of classes, or a first model, redraws. */
  update() {
    const { cards, classes, fitted, touched } = this.page;
    if (this.loading || state.learning || this.page.failed || $("dialog")) return;
    const newer = state.fitted > fitted;
    const gone = cards.some((card) => shownName(card) && !classNames().includes(shownName(card)));
    const blind = state.has_model && cards.every((card) => !card.guesses.length);
    const idle = !touched && !this.cursor.selected.size;
    const renewed = classes !== describeClasses() || (newer && (blind || !cards.length));
    if (gone || (idle && renewed)) this.load();
  }

  resize() {
    const columns = this.columns;
    this.#measure();
    if (columns !== this.columns) setVariables(this.element, { rows: Math.ceil(this.page.cards.length / this.columns) || 1 });
  }

  key(event) {
    const { cursor } = this, card = cursor.cell?.card, name = classOfKey(event);
    if (this.loading) return false;
    if (name !== undefined) {
      const alike = (cell) => cell === cursor.cell || (cell.card.label === null && shownName(cell.card) === card.guesses[0]?.name);
      const shifted = event.shiftKey && !/\d/.test(event.key); // Some layouts need Shift for a digit.
      return this.label(shifted ? cursor.cells.filter(alike) : cursor.targets, name), true;
    }
    const action = {
      Enter: () => event.repeat || this.accept(),
      ArrowLeft: () => cursor.move(-1),
      ArrowRight: () => cursor.move(1),
      ArrowUp: () => cursor.move(-this.columns),
      ArrowDown: () => cursor.move(this.columns),
      Escape: () => cursor.select([]),
      Backspace: () => this.label(cursor.targets, null),
      Delete: () => this.label(cursor.targets, null),
      a: () => cursor.select(cursor.selected.size < cursor.cells.length ? cursor.cells : []),
      c: () => this.choose(cursor.targets),
      x: () => card?.guesses[1] && this.label([cursor.cell], card.guesses[1].name),
      s: () => this.skip(cursor.targets),
      v: () => card && enlarge(card),
      f: () => card && findSimilar(card),
      t: () => card?.seconds && openTimeline(card),
      n: () => this.next(),
      r: () => this.load(),
    }[event.key.length > 1 ? event.key : event.key.toLowerCase()];
    return action?.(), Boolean(action);
  }

  async label(cells, name) {
    if (!cells.length) return;
    const page = this.page, before = cells.map(({ card }) => [card, card.label]);
    const restore = () => {
      for (const [card, label] of before) card.label = label;
      return this.#return(page);
    };
    page.touched = true;
    for (const { card } of cells) Object.assign(card, { label: name, skipped: false, saving: true });
    if (!this.cursor.selected.size && this.cursor.byKeyboard) this.cursor.move(1);
    this.cursor.select([]);
    const files = count(cells.length, "file");
    const message = name === null ? `Took the label off ${files}.` : `Labelled ${files} ${inWords(name)}.`;
    const saved = await change("marks", { marks: cells.map(({ card }) => mark(card, name)) }, message, restore);
    for (const [card, label] of before) Object.assign(card, { saving: false }, saved ? {} : { label });
    this.#draw();
  }

  async choose(cells) {
    if (!cells.length) return;
    const choice = await chooseClass(cells.map((cell) => cell.card), true);
    if (choice?.skip) this.skip(cells);
    else if (choice) this.label(cells, choice.name);
  }

  skip(cells) {
    for (const { card } of cells) card.skipped = !card.skipped && card.label === null;
    this.page.touched = true;
    this.cursor.select([]);
  }

  /** Confirm the guesses, but not those of files that could not be shown. */
  accept() {
    return this.next(this.#acceptable());
  }

  async next(accepted = []) {
    const page = this.page, { cards } = page;
    if (this.loading || !cards.length) return;
    const rest = cards.filter((card) => card.label === null && !accepted.includes(card));
    const skipped = this.source.skips ? rest.map((card) => mark(card)) : [];
    if (accepted.length || skipped.length) {
      const body = { accepted: accepted.map((card) => mark(card, shownName(card))), skipped };
      const message = (answer) => (accepted.length ? `Confirmed ${count(answer.saved, "label")}.` : `Skipped ${count(rest.length, "file")}.`);
      this.loading = {};
      const saved = await change("marks", body, message, () => this.#return(page));
      this.loading = null;
      if (!saved) return;
    } else if (!page.more && !this.source.drains) return say("This is the end of the list.");
    const staying = this.source.skips ? 0 : this.source.drains ? rest.length : cards.length;
    await this.load(page.offset + staying, true);
  }

  #acceptable() {
    return this.page.cards.filter((card) => card.label === null && card.guesses.length && !card.skipped && !card.unseen);
  }

  /** As many cards as fit on the screen, so that nobody confirms what they have not seen. */
  #measure() {
    const { width, height } = this.element.getBoundingClientRect();
    const least = Math.max(width < 500 ? 112 : 148, Math.sqrt((width * height) / MOST_CARDS));
    this.columns = Math.max(2, Math.floor(width / least));
    const rows = Math.max(1, Math.floor(height / (least + 14)));
    setVariables(this.element, { columns: this.columns, rows });
    return Math.min(200, this.columns * rows);
  }

  #return(page) {
    if (!this.element.isConnected) return false;
    if (page === this.page) this.#draw();
    else this.#show(Object.assign(page, { touched: true }), true);
    return true;
  }

  #show(page, focus) {
    if (!this.element.isConnected) return;
    focus ||= !document.activeElement.matches("input, dialog *, aside *");
    this.page = page;
    const cells = page.cards.map((card) => {
      const cell = cardElement(card, {
        click: (event) => this.cursor.toggle(cell, event.shiftKey),
        choose: () => this.choose(this.cursor.selected.has(cell) ? this.cursor.targets : [cell]),
        second: () => this.label([cell], card.guesses[1].name),
        enlarge: () => enlarge(card),
      });
      return cell;
    });
    fill(this.element, cells.map((cell) => cell.element));
    this.cursor = new Cursor(cells, () => this.#draw());
    if (!cells.length) this.#tell(this.source.empty());
    if (focus) (cells[0]?.frame ?? $("main")).focus();
    this.#draw();
  }

  #tell(message) {
    fill(this.element, h("li.empty", {}, message));
  }

  #draw() {
    if (!this.element.isConnected) return;
    const { cells, selected } = this.cursor, waiting = this.#acceptable().length;
    for (const cell of cells) cell.draw();
    const all = () => this.cursor.select(selected.size ? [] : cells);
    fill(
      $("#actions"),
      cells.length > 0 && keyed("button.quiet", selected.size ? "Deselect" : "Select all", selected.size ? "Escape" : "A", all),
      cells.length > 0 && (selected.size
        ? keyed("button.primary", `Label ${selected.size} as…`, "C", () => this.choose(this.cursor.targets))
        : keyed("button.primary", waiting ? `Accept ${waiting}` : "Next", "Enter", () => this.accept())),
    );
  }
}
