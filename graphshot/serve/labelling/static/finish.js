// Saving the model, and taking the labels and answers away.
import { fill, h, openDialog } from "./dom.js";
import { post } from "./server.js";
import { state } from "./state.js";

export function finish() {
  const result = h("div.stack", { role: "status" });
  const save = h("button.primary", { autofocus: "", onclick }, "Save the model");
  async function onclick() {
    if (save.ariaDisabled) return;
    save.ariaDisabled = "true";
    fill(result, h("p.faint", {}, "Training on all the labels…"));
    try {
      const { folder, verdict, command } = await post("save");
      fill(result, h("p", {}, h("b", {}, "Saved. "), verdict), h("p", {}, "Its report is ", h("code", {}, `${folder}/report.html`), ". To use it: ", h("code", {}, command)));
    } catch (error) {
      fill(result, h("p.problem", {}, error.message));
    }
    save.ariaDisabled = null;
  }
  const download = (name, text) => h("div.row", {}, h("a.button", { href: `/export/${name}.csv`, download: "" }, `Download ${name}.csv`), h("span.faint", {}, text));
  openDialog(
    "dialog", "Finish",
    h("p", {}, "Your labels are already saved in the store, where ", h("code", {}, "graphshot train"), " finds them. You can come back to them at any time."),
    h("div.row", {}, save, h("span.faint", {}, "to ", h("code", {}, state.out))),
    result,
    download("labels", "what you confirmed"),
    download("answers", "with the model’s guesses"),
  );
}
