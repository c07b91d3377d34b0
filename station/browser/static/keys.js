// What each key does: a class for the selection, then the page's own keys, then the table's commands.

import { table } from "./api.js";
import { keyOfCommand, prepare } from "./commands.js";
import { dialog } from "./dialogs/dialog.js";
import { showHelp } from "./dialogs/help.js";
import { tell } from "./dom.js";
import { orderFor, proposeClass, send } from "./orders.js";
import { moveSlide, stage } from "./picture/picture.js";
import { activeStage, toggleGrounds, toggleOutlines, toggleRectangle, ZOOMS } from "./picture/toolbar.js";
import { classKeys } from "./review/classes.js";
import { leaf } from "./review/compare.js";
import { moveCursor, selectSection } from "./review/selection.js";
import { Scanner } from "./scanner.js";
import { isOpen, show, shown, showsLive, view } from "./shown.js";

const PAN_STEP = 120;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const toggleView = (name) => () => show(view() === name ? "field" : name);
const OWN = {
  l: ["Live view, or the field", toggleView("live")],
  q: ["Gallery, or the field", toggleView("gallery")],
  "/": ["Map, or the field", toggleView("map")],
  "=": ["Side by side, or the field", toggleView("compare")],
  "<": ["Previous reference", () => leaf(-1)],
  ">": ["Next reference", () => leaf(1)],
  t: ["Outlines on or off", toggleOutlines],
  "#": ["Show what the suggestion rests on", toggleGrounds],
  "*": ["Select the whole class", selectSection],
  "+": ["Zoom in", () => ZOOMS.in(activeStage())],
  "-": ["Zoom out", () => ZOOMS.out(activeStage())],
  0: ["Fit the picture", () => ZOOMS.fit(activeStage())],
  1: ["Pixel for pixel", () => ZOOMS.actual(activeStage())],
  "?": ["This list", help],
};

export function help() {
  showHelp(OWN, (name) => commandAction(name)());
}

const commandAction = (name) => (name === "region" ? toggleRectangle : prepare(name));

function actionFor(key) {
  const offered = Object.entries(shown.selection.size && isOpen() ? classKeys() : {});
  const [type] = offered.find(([, each]) => each === key) ?? [];
  if (type) return proposeClass(type);
  if (key in OWN) return { act: OWN[key][1], repeats: "+-<>".includes(key) };
  const command = Object.values(table.commands).find((each) => keyOfCommand(each) === key);
  if (!command) return null;
  const [act, caseId] = [commandAction(command.name), shown.record?.case.id];
  return { act: () => caseId === shown.record?.case.id && act(), repeats: "[]j".includes(key) };
}

const scanner = new Scanner(actionFor, (id) => {
  if (id) send(orderFor("open_case", { value: id }));
  else tell("Those keys came as fast as a scanner’s, but were no whole id: nothing was done", true);
});

function press(event) {
  const { key, target } = event;
  if (dialog.open || ["Shift", "CapsLock", "AltGraph"].includes(key)) return;
  if ((event.metaKey || event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph")) {
    if (key.toLowerCase() !== "z" || event.altKey || event.repeat) return;
    scanner.release();
    prepare(event.shiftKey ? "redo" : "undo")();
  } else if (key === "Enter" || key === "Tab") {
    if (!scanner.end(event) && !(key === "Enter" && stage.takeGuide())) return;
  } else if (key.length > 1) {
    scanner.release();
    if (!navigate(event)) return;
  } else if (key === " " && !scanner.busy) {
    if (target.matches?.("button:focus-visible, summary:focus-visible")) return;
    if (!event.repeat) actionFor(key)?.act(); // no id begins with a space, and the view must not move on
  } else if (!event.repeat) {
    scanner.type(event);
  }
  event.preventDefault();
}

function navigate({ key, shiftKey, target }) {
  if (key === "Escape") {
    shown.selection.clear();
    toggleRectangle(false);
  }
  if (!(key in ARROWS) || target.closest?.("aside, select")) return false;
  const [right, down] = ARROWS[key];
  if (view() === "gallery") moveCursor(right, down, shiftKey);
  else if (showsLive() && shown.state.movable) moveSlide(key.slice("Arrow".length).toLowerCase());
  else activeStage().steer((each) => each.pan(-right * PAN_STEP, -down * PAN_STEP));
  return true;
}

addEventListener("keydown", press);
addEventListener("pointerdown", () => scanner.release(), { capture: true });
// A button that kept the focus after a click would take the space bar from Capture.
addEventListener("click", (event) => event.detail && !dialog.open && document.activeElement?.blur());
