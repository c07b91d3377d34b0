// Follows the station's state and keeps the page in step with it.

import { ask, Refusal } from "./api.js";
import { Commands } from "./commands.js";
import { $, capital, counted, fill, make, number, tell } from "./dom.js";
import { Field } from "./field.js";
import { drawGallery } from "./gallery.js";
import { Live } from "./live.js";
import { drawPanel } from "./panel.js";
import { STYLES } from "./shapes.js";
import { Stage } from "./stage.js";

const RETRY_MS = 1000;
const TOOLTIP_LINES = 8;
const PAN_STEP = 120;
const NO_ANSWER = "The station is not answering. If it was restarted, “station view” prints the new address.";

let state = { case: null, faults: [] };
let lost = "Connecting…"; // why the state is not known
let showsLive = null; // until the first state or the person decides
let field = null;

const live = new Live(drawStage);
const stage = new Stage({
  onHover: drawTooltip,
  onClick(id) {
    if (field.measures(id)) chooseObject(id);
    else if (field.chosen !== null) chooseField(field.id);
  },
  onRectangle({ x, y, width, height }) {
    selectRectangle(false);
    commands.send("region", { value: `${x},${y},${width},${height}` });
  },
});
const steer = (change) => () => stage.steer(change);
const own = {
  l: () => showLive(!showsLive),
  t: () => {
    stage.toggleOutlines();
    $("#show-outlines").ariaPressed = stage.showsOutlines;
  },
  r: () => selectRectangle(!stage.drawsRectangle),
  "?": () => commands.openPalette(),
  0: steer((view) => view.fit()),
  1: steer((view) => view.zoomTo(1)),
  "+": steer((view) => view.zoomTo(view.zoom * 1.5)),
  "-": steer((view) => view.zoomTo(view.zoom / 1.5)),
  ArrowLeft: steer((view) => view.pan(PAN_STEP, 0)),
  ArrowRight: steer((view) => view.pan(-PAN_STEP, 0)),
  ArrowUp: steer((view) => view.pan(0, PAN_STEP)),
  ArrowDown: steer((view) => view.pan(0, -PAN_STEP)),
  Escape: () => selectRectangle(false),
};
const commands = new Commands(own);

function showLive(wanted) {
  showsLive = wanted;
  selectRectangle(false);
}

/** Shown at once, so that a key pressed straight after the click is for this object. */
async function chooseObject(object) {
  const shown = state.case;
  const before = shown.query;
  shown.query = { ...before, field: field.id, object };
  draw();
  if (await commands.send("cell", { object })) shown.query = before;
  draw();
}

function chooseField(id) {
  commands.send("field", { field: id });
  showLive(false);
}

function selectRectangle(wanted) {
  if (wanted) showsLive = false;
  stage.drawsRectangle = wanted;
  stage.cancelDrag();
  $("#stage").classList.toggle("selecting", stage.drawsRectangle);
  draw();
}

function draw() {
  const shown = state.case;
  const stored = shown?.fields.find(({ id }) => id === shown.chosen);
  if (field?.id !== stored?.id) {
    field?.close();
    field = stored ? new Field(stored, drawStage) : null;
  }
  field?.update(shown, stored);
  commands.shown = shown;
  live.wanted = Boolean(showsLive && state.camera) && !document.hidden;
  fill($("#case"), [lost, shown?.name, shown?.patient, shown?.state], () =>
    shown
      ? [
          shown.name,
          make(
            "span",
            [shown.patient && `patient ${shown.patient}`, shown.workflow, shown.state]
              .filter(Boolean)
              .join(" · "),
          ),
        ]
      : !lost && "No case is open",
  );
  $("#faults").textContent = state.faults.join(" · ");
  $("#key").hidden = !field;
  $("#show-live").ariaPressed = showsLive;
  $("#show-field").ariaPressed = !showsLive;
  drawButtons(shown);
  drawPanel(shown, commands, chooseField);
  drawGallery(shown, commands);
  drawStage();
}

function drawButtons(shown) {
  const open = shown?.state === "open";
  fill($("#actions"), [open, state.camera, state.automatic], () => [
    state.camera && commands.button("capture", "Capture", { className: "primary", disabled: !open }),
    state.camera &&
      commands.button(state.automatic ? "automatic_off" : "automatic_on", "Automatic", {
        ariaPressed: state.automatic,
        disabled: !open,
      }),
    commands.button("undo", "Undo", { disabled: !open }),
    commands.button("new_case", "New case…"),
    commands.button("open_case", "Open…"),
    make("button", { onclick: own["?"], title: "?" }, "Commands…"),
  ]);
  const editable = open && field && !showsLive;
  const { chosen = null, stored } = field ?? {};
  const isOut = chosen === null ? Boolean(stored?.left_out) : field.statusOf(chosen) === "excluded";
  const what = chosen === null ? "field" : shown.noun[0];
  const classified = editable && shown.objects.some((each) => each.object === chosen);
  fill(
    $("#tools"),
    editable && [isOut, what, classified, stored.region, stage.drawsRectangle],
    () =>
      editable && [
        classified && commands.button("reclassify", "Reclassify…"),
        isOut ? commands.button("include", `Include ${what}`) : commands.button("exclude", `Exclude ${what}`),
        stored.region && make("button", { onclick: () => commands.send("region") }, "Whole field"),
        commands.button("region", "Rectangle", { ariaPressed: stage.drawsRectangle }),
      ],
  );
}

function drawStage() {
  const scene = (showsLive ? !state.camera_lost && live.frame : field?.scene) || null;
  const [caption, troubles] = !scene ? ["", []] : showsLive ? liveFacts(scene) : fieldFacts(field.stored);
  const scale = scene && (scene.mpp ? `${number(scene.mpp)} µm/px` : "scale unknown");
  stage.show(scene);
  $("#caption").textContent = scene ? `${caption} · ${scene.width}×${scene.height} · ${scale}` : "";
  $("#empty").textContent = scene ? "" : whyEmpty();
  $("#trouble").textContent = troubles.filter(Boolean).map(capital).join(" · ");
  $("#trouble").hidden = !$("#trouble").textContent;
  $("#simulated").hidden = !(state.case?.simulated || scene?.simulated);
  const chosen = field?.measures(field.chosen) ? field.chosen : null;
  const facts = chosen && [field.id, chosen, state.case.revision, state.case.updating];
  fill($("#chosen"), facts, () => chosen && field.describe(chosen));
}

function liveFacts({ quality, problem, count, shapes }) {
  const seen = shapes ? `${count} in view` : "outlines suspended";
  return [`${seen} · focus ${quality.focus.toFixed(2)}`, [quality.problem, problem, ...quality.warnings]];
}

function fieldFacts({ number, state: progress, counted: count, left_out, remarks }) {
  const flag = state.case.assessment.fields.find((result) => result.field === field.id)?.flag;
  const outcome =
    progress === "measured"
      ? counted(count, state.case.noun)
      : progress === "failed"
        ? progress
        : "measuring…";
  return [`Field ${number} · ${outcome}`, [left_out ? `left out: ${left_out}` : flag, ...remarks]];
}

function whyEmpty() {
  if (lost) return lost;
  if (!showsLive) return state.case ? "This case has no field yet." : "Start or open a case.";
  if (!state.camera) return "There is no camera.";
  return state.camera_lost ? "The camera is lost." : "Waiting for the camera…";
}

function drawTooltip(id, pointer) {
  const tooltip = $("#tooltip");
  tooltip.hidden = id === null || showsLive || !field;
  if (tooltip.hidden) return;
  fill(tooltip, [field.id, id, state.case.revision, state.case.updating], () =>
    field.describe(id, TOOLTIP_LINES),
  );
  const room = $("#stage").getBoundingClientRect();
  const beside = (at, size, limit) => Math.max(at + 18 + size > limit ? at - 18 - size : at + 18, 0);
  tooltip.style.left = `${beside(pointer.clientX - room.left, tooltip.offsetWidth, room.width)}px`;
  tooltip.style.top = `${beside(pointer.clientY - room.top, tooltip.offsetHeight, room.height)}px`;
}

function adopt(next) {
  if (!lost && next.said && next.said[0] !== state.said?.[0]) tell(next.said[1]);
  showsLive ??= Boolean(next.camera) && !next.case?.fields.length;
  [state, lost] = [next, null];
}

/** The server answers when the state changes. A hidden page asks nothing, and so holds no connection. */
async function follow(signal) {
  for (let since = null; !signal.aborted;) {
    try {
      const response = await ask("state", { since }, { signal });
      if (response.status === 204) continue;
      since = response.headers.get("etag");
      adopt(await response.json());
      draw();
    } catch (error) {
      if (signal.aborted) return;
      // Nothing stays on screen that may no longer be true.
      [state, since] = [{ case: null, faults: [] }, null];
      lost = error instanceof Refusal && error.status !== 403 ? capital(error.message) : NO_ANSWER;
      draw();
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
  }
}

let following = null;
function followWhileVisible() {
  following?.abort();
  following = new AbortController();
  if (!document.hidden) follow(following.signal);
  draw();
}

$("#show-live").onclick = () => showLive(true);
$("#show-field").onclick = () => showLive(false);
$("#show-outlines").onclick = own.t;
$("#fit").onclick = own[0];
$("#actual").onclick = own[1];
// A button that kept the focus after a click would take the space bar from Capture.
addEventListener(
  "click",
  (event) => event.detail && !$("dialog").open && event.target.closest("button")?.blur(),
);
$("#key").append(
  ...Object.entries(STYLES).map(([status, { colour, dash, crossed }]) => {
    const line = dash.length ? (dash[0] > 1 ? "dashed" : "dotted") : "solid";
    return make(
      "span",
      make("i", { style: { color: colour, "border-style": line } }, crossed && "×"),
      status,
    );
  }),
);
document.onvisibilitychange = followWhileVisible;
followWhileVisible();
