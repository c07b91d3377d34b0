// The one dialog, and the form that asks for a command.

import { $, capital, make } from "../dom.js";
import { send } from "../orders.js";
import { patience } from "../scanner.js";

export const dialog = $("dialog");
let follower = null;

export function showDialog(...children) {
  follower = null;
  dialog.replaceChildren(make("div.sheet", children));
  if (!dialog.open) dialog.showModal();
  (dialog.querySelector("[autofocus]") ?? dialog.querySelector("input, textarea, select, button"))?.focus();
}

/** `follow` is called now, and at every change for as long as this dialog is shown. */
export function keepCurrent(follow) {
  follower = follow;
  follow();
}

export const followInDialog = () => dialog.open && follower?.();
export const closeButton = (text) => make("button", { type: "button", onclick: () => dialog.close() }, text);

export const textBox = (label, name, value, properties = {}, tag = "input") =>
  make(
    "label",
    label,
    make(tag, { name, value: value ?? "", required: true, autocomplete: "off", ...properties }),
  );

export function choiceBox(label, name, choices, value) {
  const options = choices.map((each) =>
    make("option", { value: each, selected: each === value }, each || "–"),
  );
  return make("label", label, make("select", { name }, options));
}

export const tickBox = (label, name) =>
  make("label.tick", make("input", { type: "checkbox", name, required: true }), make("span", label));

/**
 * Shows the command's question, if it has one, and sends `order` with what `complete(values)` adds:
 * one set of members, or a list of them for as many orders. A refusal leaves all that was typed.
 */
export function showForm(command, order, parts, complete = (values) => values, verb = command.title) {
  const refusal = make("p.refused", { role: "alert" });
  const submit = make("button.primary", verb);
  const form = make(
    "form",
    make("h2", command.title, command.target !== "station" && make("span", `Case ${order.case}`)),
    parts,
    command.question && make("p.question", command.question),
    refusal,
    make("nav.closing", closeButton("Cancel"), submit),
  );
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = true;
    let refused = null;
    for (const given of [complete(Object.fromEntries(new FormData(form)))].flat())
      refused ??= (await send({ ...order, ...given, confirmed: Boolean(command.question) })).refusal;
    form.ariaBusy = null;
    if (refused) refusal.textContent = capital(refused);
    else if (form.isConnected) dialog.close();
  };
  if (command.question) guardAgainstScanner(form, submit);
  showDialog(form);
  return form;
}

/** A scan ends in Enter, which must not answer a question. Enter leads to the button, and a later one presses it. */
function guardAgainstScanner(form, submit) {
  let lastAt = performance.now();
  form.onkeydown = (event) => {
    const hasty = event.timeStamp - lastAt < patience();
    lastAt = event.timeStamp;
    if (event.key === " " && hasty && event.target === submit) event.preventDefault();
    if (event.key !== "Enter") return;
    if (hasty || event.target.matches("input")) event.preventDefault();
    if (event.target.matches("input")) submit.focus();
  };
}
