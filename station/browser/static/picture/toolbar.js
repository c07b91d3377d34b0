// The views, and the tools for the picture.

import { table } from "../api.js";
import { commandButton } from "../commands.js";
import { $, fill, make, tell } from "../dom.js";
import { mapStage } from "../map/map.js";
import { choose } from "../orders.js";
import { chosen, hasGallery, isOpen, show, shown, showsLive, view } from "../shown.js";
import { picture, stage } from "./picture.js";

const hasGrounds = () => [...(picture.field?.objects.values() ?? [])].some(({ grounds }) => grounds);

export function toggleOutlines() {
  stage.showOutlines(!stage.showsOutlines);
  shown.redraw();
}

export function toggleGrounds() {
  picture.showsGrounds = !picture.showsGrounds;
  if (picture.showsGrounds && !hasGrounds()) tell("Nothing in this field is singled out as grounds");
  shown.redraw();
}

export function toggleRectangle(wanted = !stage.drawsRectangle) {
  if (wanted && !(isOpen() && picture.field)) return tell("A rectangle needs a field of an open case", true);
  stage.drawsRectangle = wanted;
  if (wanted) show("field");
  else shown.redraw();
}

export function drawToolbar() {
  const { record, state } = shown;
  const tab = (name, text, key, disabled) =>
    make("button", { onclick: () => show(name), ariaPressed: view() === name, title: key, disabled }, text);
  fill($("#views"), [view(), state.camera, hasGallery(), Boolean(picture.field)], () => [
    tab("live", "Live", "l", !state.camera),
    tab("field", "Field", ""),
    tab("gallery", "Gallery", "q", !hasGallery()),
    tab("compare", "Compare", "=", !picture.field),
    tab("map", "Map", "/", !picture.field),
  ]);
  const fields = showsLive() ? [] : (record?.fields.map(({ id }) => id) ?? []);
  const at = fields.indexOf(chosen().field);
  const leaf = (text, title, id) =>
    make("button", { title, ariaLabel: title, disabled: !id, onclick: () => choose(id) }, text);
  fill(
    $("#leafing"),
    [fields, at],
    () =>
      fields.length > 1 && [
        leaf("‹", "Previous field", fields[at - 1]),
        leaf("›", "Next field", fields[at + 1]),
      ],
  );
  const { stored } = picture.field ?? {};
  const editable = isOpen() && stored && view() === "field";
  const grounds = view() === "field" && hasGrounds() && [picture.showsGrounds];
  const facts = editable && [
    record.case.workflow,
    stored.left_out,
    stored.region,
    stored.added,
    stage.drawsRectangle,
  ];
  fill($("#tools"), [facts, grounds, stage.showsOutlines, chosen().field], () => [
    editable && fieldTools(stored, table.workflows[record.case.workflow].rectangle === "adds"),
    grounds &&
      toggle(
        "Grounds",
        `Fill the ${record.noun[1]} that the suggestion rests on (#)`,
        ...grounds,
        toggleGrounds,
      ),
    toggle("Outlines", "t", stage.showsOutlines, toggleOutlines),
  ]);
}

const toggle = (text, title, ariaPressed, act) =>
  make("button", { title, ariaPressed, onclick: () => act() }, text);

function fieldTools({ left_out, region, added }, adds) {
  return [
    left_out
      ? commandButton("include_field", "Include field")
      : commandButton("exclude_field", "Exclude field"),
    (region || added.length > 0) &&
      commandButton("region", adds ? "Drop added" : "Whole field", { title: "" }),
    toggle(
      adds ? "Add a cell" : "Rectangle",
      `${table.commands.region.title} (r)`,
      stage.drawsRectangle,
      toggleRectangle,
    ),
  ];
}

/** The one that keys zoom and pan. */
export const activeStage = () => (view() === "map" ? mapStage : stage);

export const ZOOMS = {
  in: (on) => on.zoomBy(1.5),
  out: (on) => on.zoomBy(1 / 1.5),
  fit: (on) => on.steer((each) => each.fit()),
  actual: (on) => on.steer((each) => each.zoomTo(1)),
};

for (const on of [stage, mapStage]) {
  const button = (name, text, ariaLabel) =>
    make(`button.${name}`, { ariaLabel, title: ariaLabel, onclick: () => ZOOMS[name](on) }, text);
  on.node.append(
    make(
      "nav.switch",
      button("out", "−", "Zoom out"),
      button("in", "+", "Zoom in"),
      button("fit", "Fit", "Fit"),
      button("actual", "1:1", "Pixel for pixel"),
    ),
  );
}
