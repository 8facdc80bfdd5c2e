// One file at full size, and the ways on from it.
import { mark } from "./card.js";
import { h, keyed, openDialog } from "./dom.js";
import { picture, previewUrl } from "./media.js";

export const address = (view, query) => `#${view}?${new URLSearchParams(query)}`;

export function findSimilar(card) {
  location.hash = address("search", { like: JSON.stringify(mark(card)), path: card.path });
}

export function openTimeline(card) {
  location.hash = address("recording", { id: card.id, at: card.start ?? 0 });
}

export function enlarge(card) {
  const stage = h("div.picture.stage", { role: "group", "aria-label": card.path, tabindex: -1, autofocus: "" });
  if (card.seconds && !card.unseen) {
    const video = h("video", { src: previewUrl(card, "large", "mp4"), controls: "", loop: "", autoplay: "", playsinline: "" });
    video.muted = true;
    stage.append(video);
  } else picture(stage, { ...card, seconds: 0 }, "large");
  const actions = { f: () => findSimilar(card), t: () => card.seconds && openTimeline(card), v: () => dialog.close() };
  const dialog = openDialog("dialog.wide", card.path, stage, h(
    "div.row", {},
    keyed("button", "Find similar", "F", actions.f),
    card.seconds > 0 && keyed("button", "Open its timeline", "T", actions.t),
  ));
  dialog.addEventListener("keydown", (event) => event.ctrlKey || event.metaKey || actions[event.key]?.());
}
