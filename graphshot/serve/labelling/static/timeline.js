// A lane for each class, with its score over time and its ranges, which the pointer draws and drags.
import { inWords } from "./card.js";
import { clock, fill, h, setVariables } from "./dom.js";
import { classNames, keyBadge, tint } from "./state.js";

const TICKS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200];
const DRAG_PIXELS = 4, SHORTEST = 0.1;

export const rounded = (seconds) => Math.round(100 * seconds) / 100;

/** `on` has `seek(time)`, `select(range)` and `save(range, old)`. */
export class Timeline {
  names = h("div.lane-names");
  lanes = h("div.lanes", { onpointerdown: (event) => this.#press(event) });
  window = h("div.lane-window", { tabindex: -1 }, this.lanes);
  element = h("div.timeline", { role: "group", "aria-label": "Timeline" }, this.names, this.window);
  playhead = h("div.playhead");
  zoom = 1;

  constructor(seconds, on) {
    Object.assign(this, { seconds, on });
    setVariables(this.lanes, { seconds });
  }

  draw({ times, scores, ranges, proposed }, selected, draft) {
    const names = [...classNames(), ""], focused = this.lanes.contains(document.activeElement);
    const lane = (name) => tint(h(
      "div.lane", { "data-name": name },
      Object.hasOwn(scores, name) && this.#curve(times, scores[name]),
      [...proposed, ...ranges].filter((range) => range.name === name).map((range) => this.#range(range, range === selected)),
    ), name);
    fill(this.names, h("div.ruler"), names.map((name) => h("div.row", {}, keyBadge(name), h("span.clipped", { title: name }, inWords(name)))));
    fill(this.lanes, this.#ruler(), names.map(lane), draft && h("div.draft", { vars: draft }), this.playhead);
    if (focused) (this.lanes.querySelector(".selected") ?? this.window).focus({ preventScroll: true });
  }

  setZoom(factor) {
    this.zoom = Math.max(1, Math.min(this.zoom * factor, this.seconds / 5));
    setVariables(this.lanes, { zoom: this.zoom });
    this.lanes.firstChild.replaceWith(this.#ruler());
  }

  showTime(time) {
    setVariables(this.playhead, { start: time });
    const x = (time / this.seconds) * this.lanes.offsetWidth, { scrollLeft, clientWidth } = this.window;
    if (!this.dragging && (x < scrollLeft || x > scrollLeft + clientWidth)) this.window.scrollLeft = x - clientWidth / 3;
  }

  #ruler() {
    const step = TICKS.find((tick) => (tick / this.seconds) * this.zoom * this.window.clientWidth > 64) ?? TICKS.at(-1);
    const tick = (_, n) => h("span", { vars: { start: n * step } }, clock(n * step));
    return h("div.ruler", { "aria-hidden": "true" }, Array.from({ length: Math.ceil(this.seconds / step) }, tick));
  }

  #curve(times, scores) {
    const points = [[0, scores[0]], ...times.map((time, n) => [time, scores[n]]), [this.seconds, scores.at(-1)]];
    const d = `M0 1 ${points.map(([x, y]) => `L${x} ${1 - y}`).join("")} V1Z`;
    return h("svg", { viewBox: `0 0 ${this.seconds} 1`, preserveAspectRatio: "none", "aria-hidden": "true" }, h("path", { d }));
  }

  #range(range, selected) {
    const { start, end } = range, text = `${range.proposed ? "Proposed " : ""}${inWords(range.name)}, ${clock(start)} to ${clock(end)}`;
    const element = h(
      `button.range${range.proposed ? ".proposed" : ""}${selected ? ".selected" : ""}`,
      { vars: { start, end }, title: text, "aria-label": text, "aria-pressed": `${selected}`, tabindex: -1, onclick: (event) => event.detail || this.on.select(range) },
      h("span.edge", { "data-edge": "start" }), h("span.edge", { "data-edge": "end" }),
    );
    return Object.assign(element, { range });
  }

  #time(event) {
    const { left, width } = this.lanes.getBoundingClientRect();
    return Math.max(0, Math.min(1, (event.clientX - left) / width)) * this.seconds;
  }

  /** A press is a click, or it drags: the playhead, a new range, a border or a whole range. */
  #press(down) {
    if (down.button) return;
    const lane = down.target.closest(".lane"), origin = this.#time(down), edge = down.target.dataset.edge;
    let element = down.target.closest(".range"), moved;
    const old = element?.range, stop = new AbortController();
    const drag = (event) => {
      if (!moved && Math.abs(event.clientX - down.clientX) < DRAG_PIXELS) return;
      const time = this.#time(event);
      if (!lane) return this.on.seek(time);
      const shift = old && Math.max(-old.start, Math.min(time - origin, this.seconds - old.end));
      const ends = edge ? [old[edge === "start" ? "end" : "start"], time] : old ? [old.start + shift, old.end + shift] : [origin, time];
      moved = { name: lane.dataset.name, start: rounded(Math.min(...ends)), end: rounded(Math.max(...ends)) };
      element ??= lane.appendChild(this.#range(moved, true));
      element.range = moved; // It may be dragged again before the saved one is drawn.
      setVariables(element, { start: moved.start, end: moved.end });
      this.on.seek(old && !edge ? moved.start : time);
    };
    const release = (event) => {
      stop.abort();
      this.dragging = false;
      if (event.type === "pointercancel") this.on.select();
      else if (moved && moved.end - moved.start >= SHORTEST) this.on.save(moved, old);
      else if (old) this.on.select(old);
      else {
        if (lane) this.on.select();
        this.on.seek(this.#time(event));
      }
    };
    this.dragging = true;
    for (const [type, handler] of [["pointermove", drag], ["pointerup", release], ["pointercancel", release]]) {
      addEventListener(type, handler, { signal: stop.signal });
    }
  }
}
