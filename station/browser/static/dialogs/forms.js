// The dialogs that ask for a command's values.

import { table } from "../api.js";
import { capital, make, swatch, tell } from "../dom.js";
import { shown } from "../shown.js";
import { choiceBox, showForm, textBox } from "./dialog.js";

const LABELS = { note: "Note", patient: "Patient id", scale: "µm per pixel", dictate: "Words", move: "Way" };
const NEW_CLASS = "\n"; // the name of no class

/** A free text, with the library's diagnoses a click away. */
export function diagnosisBox(value) {
  const box = textBox("Diagnosis", "value", value, { autofocus: true });
  const offer = (label) => {
    const onclick = () => {
      box.control.value = label;
      box.dispatchEvent(new Event("input", { bubbles: true }));
    };
    return make("button", { type: "button", onclick }, label);
  };
  return [box, make("nav", shown.record.diagnoses.map(offer))];
}

export function askPlainly(command, order) {
  const { name, argument, target, state } = command;
  const { note, patient, draft, diagnosis, state: progress } = shown.record?.case ?? {};
  const label = LABELS[name] ?? capital(argument ?? "");
  const value = () => {
    if (argument === "class") return diagnosisBox(diagnosis ?? draft);
    if (argument === "objective") return choiceBox(label, "value", table.objectives);
    return textBox(
      label,
      "value",
      { note, patient }[name],
      { required: !command.optional },
      name === "note" ? "textarea" : "input",
    );
  };
  const changesSigned = name === "amend" || (target === "named case" && !state && progress === "signed");
  showForm(command, order, [
    argument && value(),
    changesSigned && textBox("Reason", "reason"),
    name === "amend" && textBox("Signer", "user", table.user),
  ]);
}

export function askForNewCase(command, order) {
  showForm(command, order, [
    textBox("Case id", "value"),
    textBox("Patient id, if known", "patient", "", { required: false }),
    choiceBox("Workflow", "workflow", Object.keys(table.workflows), table.workflow),
  ]);
}

/** One of the classes that there are. A new one must be chosen as such, so that no slip makes one. */
export function askForClass(command, order) {
  const { object_classes, library_classes, colours, case: own } = shown.record;
  const ofObjects = command.target === "object";
  const classes = ofObjects ? object_classes : library_classes;
  const option = (value, ...label) => {
    const checked = value === own.diagnosis;
    const radio = make("input", { type: "radio", name: "value", value, required: true, checked });
    return make("label.tick", radio, ...label);
  };
  const mayAdd = !ofObjects || table.workflows[own.workflow].library_of_objects;
  const newName = textBox("Name of the new class", "new_name", "", { disabled: true });
  const form = showForm(
    command,
    order,
    [
      ofObjects && order.objects.length > 1 && make("p", `${order.objects.length} ${shown.record.noun[1]}`),
      make(
        "div.options",
        classes.map((name) => option(name, swatch(colours[name]), name)),
        mayAdd && option(NEW_CLASS, "Start a new class"),
      ),
      newName,
    ],
    ({ value, new_name }) => (new_name ? { value: new_name, new_class: true } : { value }),
    "Apply",
  );
  form.onchange = () => (newName.hidden = newName.control.disabled = form.elements.value.value !== NEW_CLASS);
  form.onchange();
}

export function askForValues(command, order) {
  const { inputs, case: own } = shown.record;
  const box = ({ name, title, unit }, value) =>
    textBox(`${title}, ${unit}`, name, value, { required: false, inputMode: "decimal" });
  askForEach(command, order, inputs, own.inputs, box);
}

export function askForItems(command, order) {
  const { items, case: own } = shown.record;
  const box = ({ name, title, choices }, value) =>
    choices.length
      ? choiceBox(title, name, [...new Set(["", ...choices, value])], value)
      : textBox(title, name, value, { required: false });
  askForEach(
    command,
    order,
    items,
    Object.fromEntries(own.answers.map((each) => [each.name, each.value])),
    box,
  );
}

/** Sends NAME=VALUE for each value that was changed. */
function askForEach(command, order, wanted, values, box) {
  if (!wanted.length) return tell("This case has nothing of that kind to fill in", true);
  const before = ({ name }) => `${values[name] ?? ""}`;
  const changed = (typed) =>
    wanted
      .filter((each) => typed[each.name] !== before(each))
      .map(({ name }) => ({ value: `${name}=${typed[name]}` }));
  const boxes = wanted.map((each) => box(each, before(each)));
  showForm(command, order, make(wanted.length > 4 ? "div.boxes.two" : "div.boxes", boxes), changed, "Save");
}
