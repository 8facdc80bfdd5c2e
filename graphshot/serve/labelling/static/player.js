// Plays a video of any length, as a chain of short pieces that the server makes on demand.
import { h } from "./dom.js";
import { previewUrl } from "./media.js";
import { request } from "./server.js";

const PIECE_SECONDS = 10;

export class Player {
  video = h("video", { playsinline: "", preload: "auto" });
  message = h("span.missing", { role: "status" });
  element = h("div.picture.screen", { onclick: () => this.toggle() }, this.message, this.video);
  time = 0;
  playing = false;

  constructor(card, onChange) {
    Object.assign(this, { card, onChange });
    const { video } = this;
    video.muted = true;
    video.addEventListener("loadedmetadata", () => this.seek(this.time));
    video.addEventListener("ended", () => {
      const next = (this.piece + 1) * PIECE_SECONDS;
      this.playing &&= next < card.seconds - 0.05;
      if (this.playing) this.seek(next);
      else onChange();
    });
    video.addEventListener("error", async () => {
      this.piece = undefined;
      const reason = await request(video.src, { headers: { Range: "bytes=0-0" } }).then(() => null, (error) => error.message);
      this.message.textContent = reason ?? "This browser cannot play H.264 video.";
    });
  }

  seek(seconds) {
    this.time = Math.max(0, Math.min(seconds, this.card.seconds - 0.01));
    const piece = Math.floor(this.time / PIECE_SECONDS);
    if (piece !== this.piece) {
      this.piece = piece;
      this.message.textContent = "Loading…";
      this.video.src = this.#url(piece);
    } else if (this.video.readyState) {
      this.message.textContent = "";
      this.video.currentTime = this.time - piece * PIECE_SECONDS;
      if (this.playing) this.#play();
    }
    this.onChange();
  }

  toggle() {
    this.playing = !this.playing;
    if (!this.playing) this.video.pause();
    this.seek(this.playing && this.time > this.card.seconds - 0.1 ? 0 : this.time);
  }

  #url(piece) {
    const start = piece * PIECE_SECONDS;
    return previewUrl(this.card, "large", "mp4", { start, end: start + PIECE_SECONDS });
  }

  #play() {
    this.video.play().catch(() => {}); // A seek may interrupt it.
    const next = this.piece + 1;
    if (next !== this.fetched && next * PIECE_SECONDS < this.card.seconds) fetch(this.#url(next)).then((answer) => answer.blob()).catch(() => {});
    this.fetched = next;
    cancelAnimationFrame(this.frame);
    const tick = () => {
      if (!this.playing || !this.video.isConnected) return;
      if (this.video.readyState > 1) this.time = this.piece * PIECE_SECONDS + this.video.currentTime;
      this.onChange();
      this.frame = requestAnimationFrame(tick);
    };
    tick();
  }
}
