// Where the user stands, and whether more labels still help.
import { $, count, fill, h, number } from "./dom.js";
import { state } from "./state.js";

/** More labels are worth their time while they change this share of the guesses, or this many are wrong. */
const STILL_CHANGING = 0.02, STILL_WRONG = 0.05;
let drawn;

export function drawProgress() {
  $("#busy").textContent = state.learning ? "learning…" : state.testing && state.has_model ? "testing…" : "";
  const { estimate, errors, recent, note, labelled, guessed, items, has_ranges } = state;
  const wanted = JSON.stringify([estimate, errors, recent, note, labelled, guessed, state.classes.length, state.next_step]);
  if (wanted === drawn) return;
  drawn = wanted;
  fill(
    $("#progress"),
    h("p", {}, h("strong", {}, number(labelled)), has_ranges ? ` marked, ${number(guessed)} proposed` : ` of ${count(items, "file")} labelled`),
    errors !== null && guessed > 0 && h(
      "p", {}, h("strong", {}, `≈ ${number(errors)}`), ` of the ${number(guessed)} guesses ${Math.round(errors) === 1 ? "is" : "are"} wrong`,
      h("span.faint", {}, labelled ? ", by the model’s own scores" : ", at a rough guess from the names"),
    ),
    estimate && h(
      "div", {},
      h("p", {}, h("strong", {}, `${number(estimate.mean)}%`), has_ranges ? " event F1, held out" : " right on labels held out"),
      h("div.interval", { vars: { low: `${estimate.low}%`, high: `${estimate.high}%` } }, h("span")),
      h("p.faint", {}, `95% interval: ${number(estimate.low)} to ${number(estimate.high)}.`, guessed > 0 && !has_ranges && " The page asks about the harder files."),
    ),
    h("p", {}, advice()),
    note ? h("p.problem", {}, note) : null,
  );
}

function advice() {
  const { errors, recent, guessed, classes } = state;
  if (!state.has_model) return classes.length < 2 ? "Guesses appear once there are two classes." : "";
  if (state.has_ranges) return state.next_step;
  if (!guessed) return "";
  if (!recent) return "Accept a grid or two to see whether more labels help.";
  const effect = `The last ${count(recent.labels, "label")} changed ${number(recent.changed)} of the guesses.`;
  if (recent.changed > STILL_CHANGING * guessed) return [h("b", {}, "More labels still help. "), effect];
  if (errors > STILL_WRONG * guessed) return [h("b", {}, "More labels now mostly fix single files. "), effect];
  return [h("b", {}, "More labels will add little. "), effect];
}
