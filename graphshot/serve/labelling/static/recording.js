// One video with its timeline, on which ranges are drawn, adjusted and confirmed.
import { inWords } from "./card.js";
import { change, say } from "./changes.js";
import { $, clock, count, fill, h, keyed } from "./dom.js";
import { heading } from "./lists.js";
import { chooseClass } from "./picker.js";
import { Player } from "./player.js";
import { get } from "./server.js";
import { whenLoaded } from "./shelves.js";
import { classOfKey, state } from "./state.js";
import { rounded, Timeline } from "./timeline.js";

const same = (a, b) => a && b && a.name === b.name && a.start === b.start && a.end === b.end;

export function recording({ id, at = 0 }) {
  let editor;
  whenLoaded(null, "Loading…", get("recording", { id }), (found) => {
    editor = new Editor(found);
    queueMicrotask(() => editor.start(Number(at) || 0));
    return editor.elements;
  });
  return { key: (event) => editor?.key(event), update: () => editor?.update(), resize: () => editor?.draw() };
}

/** A range that is `proposed` is the model's. `draft` is a span that has no class yet. */
class Editor {
  constructor(data) {
    const { card } = (this.data = data);
    this.player = new Player(card, () => this.#showTime());
    this.timeline = new Timeline(card.seconds, {
      seek: (time) => this.player.seek(time),
      select: (range) => this.select(range),
      save: (range, old) => this.save(range, old),
    });
    this.playButton = h("button.play", { onclick: () => this.player.toggle() });
    this.time = h("span.now");
    this.complete = h("input", { type: "checkbox", onchange: () => this.#setComplete() });
    const zoom = (text, label, factor) => h("button.quiet", { "aria-label": label, title: label, onclick: () => this.zoom(factor) }, text);
    this.elements = [
      heading(card.path, "Drag along a lane to mark a range. Dashed ranges are the model’s proposals."),
      this.player.element,
      h(
        "div.row", {}, this.playButton, this.time,
        keyed("button.quiet", "Start here", "I", () => this.border("start")),
        keyed("button.quiet", "End here", "O", () => this.border("end")),
        h("label.complete", { title: "The rest of this video then counts as background." }, this.complete, " Everything is marked"),
        h("span", {}, zoom("−", "Zoom out", 0.5), zoom("+", "Zoom in", 2)),
      ),
      this.timeline.element,
    ];
  }

  start(time) {
    this.draw();
    this.player.seek(time);
  }

  /** New scores arrive only while nothing is being dragged or judged. */
  update() {
    const stale = state.version > this.data.version || state.fitted > this.data.fitted;
    if (stale && !this.timeline.dragging && !this.selected?.proposed && !this.loading) this.reload();
  }

  async reload() {
    const turn = (this.loading = {});
    const data = await get("recording", { id: this.data.card.id }).catch(() => this.data);
    if (turn !== this.loading) return;
    this.loading = null;
    if (this.timeline.dragging) return;
    this.data = data;
    this.selected = [...data.ranges, ...data.proposed].find((range) => same(range, this.selected));
    this.draw();
  }

  key(event) {
    const { player } = this, name = classOfKey(event), step = event.shiftKey ? 10 : 1;
    if (name !== undefined) return this.name(name), true;
    const action = {
      " ": () => player.toggle(),
      ArrowLeft: () => player.seek(player.time - step),
      ArrowRight: () => player.seek(player.time + step),
      ArrowUp: () => this.zoom(2),
      ArrowDown: () => this.zoom(0.5),
      Enter: () => event.repeat || this.confirm(),
      Delete: () => this.remove(),
      Backspace: () => this.remove(),
      Escape: () => this.select(),
      i: () => this.border("start"),
      o: () => this.border("end"),
      n: () => this.step(1),
      p: () => this.step(-1),
      b: () => this.name(""),
      c: () => this.choose(),
    }[event.key.length > 1 ? event.key : event.key.toLowerCase()];
    return action?.(), Boolean(action);
  }

  zoom(factor) {
    this.timeline.setZoom(factor);
    this.#showTime();
  }

  select(range) {
    Object.assign(this, { selected: range, draft: undefined });
    if (range) this.player.seek(range.start);
    this.draw();
    $(".range.selected")?.focus({ preventScroll: true });
  }

  step(direction, ranges = [...this.data.ranges, ...this.data.proposed]) {
    const ordered = ranges.toSorted((a, b) => direction * (a.start - b.start)), place = ordered.indexOf(this.selected);
    const next = place >= 0 ? ordered[place + 1] : ordered.find((range) => direction * (range.start - this.player.time) >= 0);
    if (next) this.select(next);
    else say("There is no further range.");
  }

  /** Move the selected range's border to the playhead, or else the draft's. */
  border(edge) {
    const { time } = this.player, { selected } = this;
    if (selected && (edge === "start" ? time < selected.end : time > selected.start)) return this.save({ ...selected, [edge]: time }, selected);
    const other = edge === "start" ? time : (this.draft?.start ?? 0);
    Object.assign(this, { selected: undefined, draft: { start: Math.min(time, other), end: Math.max(time, other) } });
    this.draw();
  }

  name(name) {
    const { draft, selected } = this;
    const span = draft && draft.end === draft.start ? { start: draft.start, end: this.player.time } : (draft ?? selected);
    if (span?.end - span?.start > 0.05) this.save({ ...span, name }, selected, false);
    else say("Mark a range first: press I where it starts, and O where it ends.");
  }

  async choose() {
    const span = this.draft ?? this.selected;
    const choice = span && (await chooseClass([{ end: span.end, label: null, guesses: [] }]));
    if (choice || !span) this.name(choice?.name);
  }

  async confirm() {
    const { selected } = this;
    if (selected?.proposed && !(await this.save(selected, undefined, false))) return;
    if (selected?.proposed) this.player.seek(selected.end);
    this.step(1, this.data.proposed);
  }

  remove() {
    const { selected } = this;
    if (selected?.proposed) this.save({ ...selected, name: "" }, undefined, false);
    else if (selected) this.#send([{ ...selected, name: null }], `Deleted ${inWords(selected.name)} at ${clock(selected.start)}.`);
  }

  save({ name, start, end }, old, keepSelected = true) {
    const range = { name, start: rounded(start), end: rounded(end) };
    const gone = old && !old.proposed ? [{ ...old, name: null }] : [];
    const message = `Marked ${inWords(range.name)} from ${clock(range.start)} to ${clock(range.end)}.`;
    return this.#send([...gone, range], message, keepSelected ? range : undefined);
  }

  async #send(ranges, message, selected) {
    Object.assign(this, { selected, draft: undefined });
    const saved = await change("marks", { marks: ranges.map((range) => ({ ...range, id: this.data.card.id })) }, message, () => this.#restore());
    await this.reload();
    return saved;
  }

  async #setComplete() {
    const complete = this.complete.checked, message = complete ? "The rest of this video is background." : "The rest of this video is unknown.";
    await change("complete", { id: this.data.card.id, complete }, message, () => this.#restore());
    this.reload();
  }

  #restore() {
    return this.timeline.element.isConnected && this.reload();
  }

  #showTime() {
    const { time, playing } = this.player;
    const write = (element, text) => element.textContent === text || (element.textContent = text);
    write(this.playButton, playing ? "Pause" : "Play");
    write(this.time, `${clock(time)}.${Math.floor(time * 10 + 1e-6) % 10} / ${clock(this.data.card.seconds)}`);
    this.timeline.showTime(time);
  }

  draw() {
    if (!this.timeline.element.isConnected) return;
    const { selected, draft, data } = this;
    this.complete.checked = data.complete;
    this.timeline.draw(data, selected, draft);
    fill(
      $("#actions"),
      selected && keyed("button.quiet", selected.proposed ? "Reject" : "Delete", "Delete", () => this.remove()),
      (draft ?? selected) && keyed(draft ? "button.primary" : "button.quiet", "Class…", "C", () => this.choose()),
      !draft && data.proposed.length > 0 && keyed("button.primary", selected?.proposed ? "Confirm" : `Review ${count(data.proposed.length, "proposal")}`, "Enter", () => this.confirm()),
    );
  }
}
