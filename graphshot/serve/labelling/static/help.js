// The list of keys.
import { h, openDialog } from "./dom.js";

const KEYS = {
  Anywhere: { "Z": "Undo", "/": "Search", "+": "Add a class", "L G": "Go to Label, to Groups", "?": "These keys" },
  "In a grid": {
    "Enter": "Accept the guesses and go on",
    "1 … 9 0": "Give that class to the selection, or to the file that you point at",
    "Shift+1 …": "Give it to every file here with the same guess",
    "X": "Take the second guess",
    "C": "Choose a class by name, or make one",
    "← ↑ → ↓": "Move",
    "Space A": "Select one, select all",
    "S Delete": "Skip a file, take its label off",
    "V F T": "Enlarge, find similar, open the timeline",
    "N R": "Go on without accepting, redraw with the newest model",
  },
  "On a timeline": {
    "Space": "Play or pause",
    "← →": "Step a second; with Shift, ten",
    "I O": "Start or end a range here, or move the selected range’s border",
    "1 … 9 0 C B": "Give the range a class, choose one by name, or call it background",
    "N P": "Select the next or previous range",
    "Enter Delete": "Confirm a proposed range; reject it, or delete your own",
    "↑ ↓": "Zoom in and out",
  },
};

export function help() {
  const entry = ([keys, text]) => [h("dt", {}, keys.split(" ").flatMap((key) => [key === "…" ? key : h("kbd", {}, key), " "])), h("dd", {}, text)];
  openDialog("dialog.help", "Keys", ...Object.entries(KEYS).flatMap(([title, keys]) => [h("h3", {}, title), h("dl.keys", {}, Object.entries(keys).flatMap(entry))]));
}
