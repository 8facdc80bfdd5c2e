// The views that are a shelf of links: proposed groups, and videos with a timeline.
import { shownName } from "./card.js";
import { $, count, fill, h } from "./dom.js";
import { heading } from "./lists.js";
import { picture } from "./media.js";
import { get } from "./server.js";
import { address } from "./viewer.js";

const VIDEOS_A_PAGE = 48;

/** Show a heading, and under it what `draw` makes of an answer from the server. */
export async function whenLoaded(top, waiting, answer, draw) {
  const message = h("p.empty", {}, waiting);
  fill($("main"), top, message);
  try {
    const found = await answer;
    if (message.isConnected) fill($("main"), top, ...draw(found));
  } catch (error) {
    message.textContent = error.message;
  }
}

export function groups() {
  const tile = ({ size, cards }, index) => {
    const names = new Set(cards.map(shownName));
    return h(
      "a.tile", { href: address("group", { index }) },
      h("div.thirds", {}, cards.map((card) => picture(h("div.picture"), card))),
      h("div.row", {}, h("b.clipped", {}, (names.size === 1 && [...names][0]) || `Group ${index + 1}`), h("span.faint", {}, count(size, "file"))),
    );
  };
  const top = heading("Groups of similar files", "Open a group to look through it and name it.");
  whenLoaded(top, "Finding groups…", get("groups"), (found) => [
    found.length ? h("div.shelf", {}, found.map(tile)) : h("p.empty", {}, "There are too few files to group."),
  ]);
}

export function recordings({ offset = 0 }) {
  const tile = (card) => h(
    "a.tile", { href: address("recording", { id: card.id }) },
    picture(h("div.picture"), card),
    h("div.row", {}, h("b.clipped", { title: card.path }, card.path.split("/").pop()), card.ranges > 0 && h("span.faint", {}, count(card.ranges, "range"))),
  );
  const top = heading("Timelines", "Open a video to mark when each class happens. The longest come first.");
  whenLoaded(top, "Loading…", get("cards", { view: "recordings", offset, count: VIDEOS_A_PAGE }), ({ cards, more }) => [
    h("div.shelf", {}, cards.map(tile)),
    more && h("a", { href: address("recordings", { offset: Number(offset) + VIDEOS_A_PAGE }) }, "More videos"),
  ]);
}
