// Which cards of a grid a key acts on: those selected, or else the one under the pointer or focus.
import { play, stop } from "./media.js";

export class Cursor {
  selected = new Set();
  byKeyboard = true;

  constructor(cells, onSelect) {
    Object.assign(this, { cells, onSelect });
    for (const cell of cells) {
      cell.caption.tabIndex = cell.frame.tabIndex = -1;
      cell.frame.setAttribute("aria-pressed", "false");
      cell.element.addEventListener("focusin", () => this.#place(cell));
      cell.element.addEventListener("pointermove", (event) => {
        // A new grid under a resting pointer gets such an event too.
        if (!event.movementX && !event.movementY) return;
        this.byKeyboard = false;
        if (document.activeElement.matches("input")) this.#place(cell);
        else cell.frame.focus({ preventScroll: true });
      });
    }
    if (cells.length) this.#place(cells[0]);
  }

  get targets() {
    return this.selected.size ? [...this.selected] : this.cell ? [this.cell] : [];
  }

  move(steps) {
    const cell = this.cells[this.cells.indexOf(this.cell) + steps];
    this.byKeyboard = true;
    if (!cell) return;
    cell.frame.focus();
    play(cell.frame, cell.card);
  }

  /** With `extend`, select everything from the card that was toggled last. */
  toggle(cell, extend) {
    const ends = [this.anchor ?? cell, cell].map((one) => this.cells.indexOf(one)).sort((a, b) => a - b);
    const others = [...this.selected].filter((one) => one !== cell);
    if (extend) this.select([...others, ...this.cells.slice(ends[0], ends[1] + 1)]);
    else this.select(this.selected.has(cell) ? others : [...others, cell]);
    this.anchor = cell;
  }

  select(cells) {
    this.selected = new Set(cells);
    for (const cell of this.cells) {
      cell.element.classList.toggle("selected", this.selected.has(cell));
      cell.frame.setAttribute("aria-pressed", this.selected.has(cell));
    }
    this.onSelect();
  }

  #place(cell) {
    if (this.cell === cell) return;
    if (this.cell) {
      this.cell.element.classList.remove("cursor");
      this.cell.frame.tabIndex = -1;
      stop(this.cell.frame);
    }
    this.cell = cell;
    cell.element.classList.add("cursor");
    cell.frame.tabIndex = 0;
  }
}
