// The header and the footer: the case, the chief commands, and the states that stand.

import { commandButton } from "./commands.js";
import { closeButton, showDialog } from "./dialogs/dialog.js";
import { $, capital, dotted, fill, make } from "./dom.js";
import { help } from "./keys.js";
import { shown } from "./shown.js";

export function drawFrame() {
  const { record, lost, state } = shown;
  const { name, patient, workflow, state: progress } = record?.case ?? {};
  fill($("#case"), [lost, name, patient, progress], () =>
    record
      ? [
          make("h1", { title: name }, name),
          commandButton("patient", patient ? `patient ${patient}` : "Add patient id…", {
            className: "quiet",
          }),
          make("span.soft", dotted(workflow, progress === "open" ? "not signed" : progress)),
        ]
      : make("h1", lost ? "Microscope station" : "No case is open"),
  );
  fill($("#actions"), [progress, state.camera, state.automatic, state.survey, state.waiting_count], actions);
  fill($("#steps"), [record?.undo, record?.redo], () => [step("undo", "Undo"), step("redo", "Redo")]);
  fill($("#standing"), state.standing, () => state.standing.map(indicator));
}

function actions() {
  const { camera, automatic, survey, waiting_count, watches_folder } = shown.state;
  const follows = camera && !watches_folder;
  return [
    waiting_count > 0 &&
      commandButton("dismiss_waiting", `${waiting_count} waiting…`, {
        className: "alert",
        title: "Pictures that wait for a case (w)",
      }),
    camera && commandButton("capture", "Capture", { className: "primary" }),
    follows &&
      commandButton(automatic ? "automatic_off" : "automatic_on", "Automatic", { ariaPressed: automatic }),
    follows && commandButton(survey ? "survey_off" : "survey_on", "Survey", { ariaPressed: survey }),
    commandButton("open_case", "Cases…"),
    commandButton("new_case", "New case…"),
    make("button", { onclick: help, title: "Every command and key (?)" }, "Keys…"),
  ];
}

function step(name, idle) {
  const offer = shown.record?.[name];
  const properties = { id: name, disabled: !offer, ariaLabel: offer?.text ?? idle, title: offer?.text ?? "" };
  return commandButton(name, name === "undo" ? (offer?.text ?? idle) : idle, properties);
}

function indicator({ name, text }) {
  const onclick = () =>
    showDialog(
      make("h2", "The station’s state"),
      shown.state.standing.map((each) => make("p.warning", make("b", capital(each.name)), `: ${each.text}`)),
      make("nav.closing", closeButton("Close")),
    );
  return make("button.alert", { onclick, title: text }, `⚠ ${name}`);
}
