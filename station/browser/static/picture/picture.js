// The main stage: the live view or the chosen field, with what there is to say of it.

import { $, capital, dotted, tell } from "../dom.js";
import { choose, orderFor, send } from "../orders.js";
import { chosen, chosenField, shown, showsLive, view } from "../shown.js";
import { drawChosen, drawTooltip } from "./details.js";
import { Field } from "./field.js";
import { Live } from "./live.js";
import { Stage } from "./stage.js";

const CLOSE_UP = { gallery: 0.35, compare: 0.4 }; // the chosen object's share of the stage

export const picture = { field: null, showsGrounds: false, framings: 0 };
export const live = new Live(() => (view() === "map" ? shown.redraw() : drawStage()));
let moving = false;
let framed = null; // what the view was last set for

export const stage = new Stage($("#stage"), {
  onHover: (id, pointer) => drawTooltip(view() === "field" ? picture.field : null, id, pointer),
  onClick(id) {
    const { field } = picture;
    if (field.objects.has(id)) choose(field.id, id);
    else if (chosen().id !== null) choose(field.id);
  },
  onRectangle(region) {
    if (!region) return tell("That rectangle was too small to be meant: nothing was done", true);
    stage.drawsRectangle = false;
    send(orderFor("region", { value: `${region.x},${region.y},${region.width},${region.height}` }));
    shown.redraw();
  },
  onSlide(from, to) {
    const { zoom, picture: size } = stage.view;
    const [right, down] = [to[0] - from[0], to[1] - from[1]];
    stage.steer((each) => each.pan(-right, -down));
    moveSlide(`${(-right / zoom / size.width).toFixed(4)},${(-down / zoom / size.height).toFixed(4)}`);
  },
  onResize() {
    if (view() in CLOSE_UP) framed = null;
    shown.redraw();
  },
});

/** Of a whole-slide file. A held key sends no faster than the station answers. */
export async function moveSlide(value) {
  if (moving) return;
  moving = true;
  await send({ name: "move", value });
  moving = false;
}

export function drawPicture() {
  const stored = chosenField();
  if (picture.field?.id !== stored?.id) {
    picture.field?.close();
    picture.field = stored ? new Field(stored) : null;
  }
  picture.field?.update(stored);
  live.wanted = ["live", "map"].includes(view()) && Boolean(shown.state.camera) && !document.hidden;
  drawChosen(picture.field);
  drawStage();
}

function drawStage() {
  const { camera_lost, movable } = shown.state;
  const isLive = showsLive();
  const liveScene = () => (!camera_lost && live.frame ? { ...live.frame, movable } : null);
  const scene = isLive ? liveScene() : (picture.field?.scene(picture.showsGrounds) ?? null);
  const [caption, troubles] = !scene ? ["", []] : isLive ? liveFacts(scene) : fieldFacts(picture.field);
  stage.drawsRectangle &&= view() === "field" && Boolean(scene?.editable);
  stage.show(scene);
  frame(scene);
  $("#stage").classList.toggle("selecting", stage.drawsRectangle);
  $("#caption").textContent = caption;
  $("#empty").textContent = scene ? "" : whyEmpty();
  $("#trouble").textContent = dotted(...troubles.filter(Boolean).map(capital));
  $("#simulated").hidden = !(shown.record?.case.simulated || scene?.simulated);
}

/** Beside a gallery or a reference the stage closes in on the chosen object, and elsewhere it fits again. */
function frame(scene) {
  const share = CLOSE_UP[view()];
  const box = share && scene?.shapes?.of(scene.chosen ?? scene.queried)[0]?.box;
  const wanted = share ? `${view()} ${scene?.field} ${box}` : `${view() === "map"}`;
  if (wanted === framed) return;
  framed = wanted;
  if (box) stage.view.closeIn(box, share);
  else stage.view.fit();
  picture.framings++;
}

function liveFacts({ quality, problem, count, shapes, scale }) {
  const seen = shapes ? `${count} in view` : "outlines suspended";
  return [
    dotted(seen, `focus ${quality.focus.toFixed(2)}`, scale),
    [quality.problem, problem, ...quality.warnings],
  ];
}

function fieldFacts({ stored: { id, number, summary, left_out, flag, remarks }, failure }) {
  const guide = stage.drawsRectangle && "drag a rectangle, or press Enter for the one shown";
  return [
    dotted(`Field ${number}`, summary, shown.state.scales[id]),
    [guide, failure, left_out, flag, ...remarks],
  ];
}

function whyEmpty() {
  const { lost, record, state } = shown;
  if (lost) return lost;
  if (!showsLive()) return record ? "This case has no field yet." : "Start a case (n), or open one (O).";
  if (!state.camera) return "There is no camera.";
  return state.camera_lost ? "The camera is lost." : "Waiting for the camera…";
}
