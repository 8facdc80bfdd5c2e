// The list of classes, and adding, renaming, merging and describing them.
import { addClasses, change, splitNames } from "./changes.js";
import { $, fill, form, h, number, openDialog } from "./dom.js";
import { classNames, keyBadge, state } from "./state.js";
import { address } from "./viewer.js";

let drawn;

$("#add-class").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (await addClasses(splitNames(event.target.names.value))) event.target.reset();
});

export function drawClasses() {
  const wanted = JSON.stringify([state.classes, state.unclear]);
  if (wanted === drawn) return;
  drawn = wanted;
  const controls = () => [...$("#classes").querySelectorAll("a, button")];
  const focused = controls().indexOf(document.activeElement);
  fill($("#classes"), state.classes.map(row));
  controls()[focused]?.focus();
  $("#counts-key").hidden = !state.classes.length;
  askAboutFolders();
}

function row(one) {
  const { name, labelled, guessed, precision, recall } = one;
  const percent = (value) => (value === null ? "–" : `${number(value)}%`);
  return h(
    "li", {},
    h(
      "a", { href: address("class", { name }), title: one.description || name },
      keyBadge(name),
      h("span.clipped", {}, name),
      h("span.count", {}, number(labelled), guessed > 0 && h("span.faint", {}, ` + ${number(guessed)}`)),
      (precision ?? recall) !== null && h("small", {}, `precision ${percent(precision)} · recall ${percent(recall)}`),
    ),
    h("button.quiet", { "aria-label": `Edit ${name}`, title: "Rename, merge or describe", onclick: () => edit(one) }, "✎"),
  );
}

function edit({ name: old, description: oldText }) {
  const merges = () => name.value.trim() !== old && classNames().includes(name.value.trim());
  const name = h("input", {
    value: old, required: "", pattern: ".*\\S.*", maxlength: 200, list: "names", autofocus: "", autocomplete: "off",
    oninput: () => (submit.textContent = merges() ? "Merge" : "Save"),
  });
  const description = h("input", { value: oldText, maxlength: 1000, placeholder: "What such a file shows", autocomplete: "off" });
  const submit = h("button.primary", {}, "Save");
  function save(newName, message) {
    dialog.close();
    change("class", { old, name: newName, description: description.value }, message);
  }
  const dialog = openDialog("dialog", `Edit ${old}`, form(
    "form.stack", () => save(name.value, merges() ? `Merged ${old} into ${name.value}.` : `Saved ${name.value}.`),
    h("label", {}, "Name ", h("span.faint", {}, "(another class’s name merges the two)"), name),
    h("datalist", { id: "names" }, classNames().map((value) => h("option", { value }))),
    h("label", {}, "Description ", h("span.faint", {}, "(helps while there are few labels)"), description),
    h("div.row", {}, submit, h("span.grow"), h("button.quiet.problem", { type: "button", onclick: () => save("", `Deleted ${old} and its labels.`) }, "Delete class")),
  ));
}

function askAboutFolders() {
  const answer = (text, are_classes) => h("button", { onclick: () => change("folders", { are_classes }, text) }, text);
  $("#question").hidden = !state.unclear.length;
  fill($("#question"), h(
    "div.row", {},
    `Your labels differ from the folders ${state.unclear.slice(0, 5).join(", ")}. Are those folders classes?`,
    answer("They are classes", true),
    answer("They are only folders", false),
  ));
}
