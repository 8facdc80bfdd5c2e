// Thumbnails, and clips that play on hover.
import { clock, h } from "./dom.js";
import { Lost, request } from "./server.js";

// A browser opens six connections to a server. The rest stay free for saving and playing.
const AT_ONCE = 3;
const HOVER_MS = 150, HOVER_SECONDS = 8;
const waiting = [];
let running = 0;

export function previewUrl(card, size, kind, { start, end } = card) {
  const span = end === undefined ? "" : `?start=${start}&end=${end}`;
  return `/preview/${encodeURIComponent(card.id)}/${size}.${kind}${span}`;
}

export const timeOf = (card) => (card.end === undefined ? clock(Math.max(1, card.seconds)) : `at ${clock(card.start)}`);

/** Fill `frame` with a card's picture, or with the reason why there is none. */
export function picture(frame, card, size = "small") {
  if (card.seconds) {
    frame.append(h("span.time", {}, timeOf(card)));
    frame.addEventListener("pointerenter", () => play(frame, card));
    frame.addEventListener("pointerleave", () => stop(frame));
  }
  const load = async () => {
    try {
      const url = URL.createObjectURL(await (await request(previewUrl(card, size, "jpg"))).blob());
      frame.prepend(h("img", { src: url, alt: "", draggable: "false", onload: () => URL.revokeObjectURL(url) }));
      card.unseen = false;
    } catch (error) {
      card.unseen = true;
      if (error instanceof Lost) return void setTimeout(enqueue, 2000);
      frame.setAttribute("aria-description", error.message);
      frame.prepend(h("span.missing", {}, h("b.clipped", {}, card.path.split("/").pop()), error.message));
    }
  };
  const enqueue = () => {
    waiting[size === "small" ? "push" : "unshift"](() => frame.isConnected && load());
    setTimeout(work); // By then the frame is in the page.
  };
  enqueue();
  return frame;
}

async function work() {
  if (running >= AT_ONCE) return;
  running++;
  while (waiting.length) await waiting.shift()();
  running--;
}

export function play(frame, card) {
  if (!card.seconds || card.unseen || frame.timer) return;
  // Of a longer video, the middle, which is where its thumbnail comes from.
  const start = Math.max(0, (card.seconds - HOVER_SECONDS) / 2);
  const span = card.end === undefined ? { start, end: start + HOVER_SECONDS } : card;
  frame.timer = setTimeout(() => {
    const video = h("video", { src: previewUrl(card, "small", "mp4", span), loop: "", playsinline: "", autoplay: "" });
    video.muted = true;
    frame.append(video);
  }, HOVER_MS);
}

export function stop(frame) {
  frame.timer = clearTimeout(frame.timer);
  const video = frame.querySelector("video");
  video?.removeAttribute("src");
  video?.load(); // Frees its connection.
  video?.remove();
}
