// Saving changes one after another, saying so, and undoing them.
import { $ } from "./dom.js";
import { Lost, post } from "./server.js";
import { refresh, state } from "./state.js";

let steps = []; // This tab's own changes. After a reload they lack their `restore`.
let queue = Promise.resolve();
let reloadView;

export function say(text, isProblem = false) {
  $("#notice").textContent = text;
  $("#notice").classList.toggle("problem", isProblem);
}

export function startUndo(reload) {
  reloadView = reload;
  steps = JSON.parse(sessionStorage.getItem(state.collection)) ?? [];
  $("#undo").onclick = undo;
  remember();
}

/**
 * Resolves to the server's answer once the change is on disk, or to null if it was not saved.
 * `restore` puts the view back after an undo, and returns false if that view has gone.
 */
export function change(name, body, message, restore) {
  return inTurn(async () => {
    const answer = await post(name, body);
    const text = typeof message === "function" ? message(answer) : message;
    if (answer.changes.length || restore) steps.push({ changes: answer.changes, text, restore });
    say(text);
    await refresh();
    return answer;
  });
}

export function undo() {
  return inTurn(async () => {
    const step = steps.at(-1);
    if (!step) return say("There is nothing to undo.");
    await post("undo", { changes: step.changes });
    steps.pop();
    await refresh();
    if (!step.restore?.()) reloadView();
    say(`Undone: ${step.text}`);
  });
}

export const splitNames = (text) => text.split(",").filter((name) => name.trim());

/** Resolves to the names as the server spells them. */
export async function addClasses(names) {
  const message = (answer) => (answer.changes.length ? `Added ${answer.names.join(", ")}.` : "That class exists.");
  return names.length ? (await change("classes", { names }, message))?.names : undefined;
}

function inTurn(work) {
  const failed = (error) => {
    say(error instanceof Lost ? "Not saved: the server does not answer." : `Not saved. ${error.message}`, true);
    return null;
  };
  return (queue = queue.then(work).catch(failed).finally(remember));
}

function remember() {
  sessionStorage.setItem(state.collection, JSON.stringify(steps.slice(-200)));
  $("#undo").disabled = !steps.length;
}
