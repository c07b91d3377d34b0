// What is known of one object: beside the pointer, and for the chosen one in the panel.

import { pause, persist, read } from "../api.js";
import { $, capital, dotted, fill, folded, make, swatch } from "../dom.js";
import { chosen, shown, showsLive } from "../shown.js";

export const CHIEF_LINES = 6;
const RESTING_MS = 80; // a pointer that only crosses an object asks nothing

const list = (lines) =>
  make(
    "dl",
    lines.map(({ title, meaning, text }) => [make("dt", { title: meaning }, title), make("dd", text)]),
  );

function heading(object, id) {
  const title = `${capital(shown.record.noun[0])} ${id}`;
  if (!object) return [make("h2", title), make("p.soft", "Not measured: cut by an edge, or rejected.")];
  const { type, status, review, decision } = object;
  return [
    make("h2", title, make("span", status)),
    make("p", type && swatch(shown.record.colours[type]), dotted(type, decision)),
    review && make("p.doubt", capital(review)),
  ];
}

/** `node` has two children: for the heading, and for the measurements. */
function describe(node, field, id, layOut, wait = 0) {
  const object = field?.object(id);
  const [top, rest] = node.children;
  fill(top, [field?.id, id, object], () => heading(object, id));
  fill(rest, object && [field.id, field.stored.generation, id], (signal) => {
    const attempt = () =>
      pause(wait).then(() => read("measurements", { field: field.id, object: id }, signal));
    if (object) persist(attempt, signal).then((lines) => lines && rest.append(...layOut(lines)));
  });
}

function caption({ id, type, status, review }, { number }) {
  const { noun, colours } = shown.record;
  const words = dotted(type, status !== "counted" && status, `${noun[0]} ${id} of field ${number}`);
  return [type && swatch(colours[type]), capital(words), review && make("div.doubt", capital(review))];
}

export function drawChosen(field) {
  const { id } = chosen();
  $("#chosen").hidden = !field?.object(id);
  const object = !showsLive() && field?.object(id);
  fill($("#chosen-caption"), object, () => object && caption(object, field.stored));
  if ($("#chosen").hidden) return;
  describe($("#chosen"), field, id, (lines) => [
    list(lines.slice(0, CHIEF_LINES)),
    ...(lines.length > CHIEF_LINES ? [folded("values", "Other values", list(lines.slice(CHIEF_LINES)))] : []),
  ]);
}

export function drawTooltip(field, id, pointer) {
  const tooltip = $("#tooltip");
  tooltip.hidden = id === null || !field || pointer?.pointerType === "touch";
  if (tooltip.hidden) return;
  describe(tooltip, field, id, (lines) => [list(lines.slice(0, CHIEF_LINES))], RESTING_MS);
  // It is held by the corner nearest the pointer, so it may grow when its measurements come.
  const [flipX, flipY] = [pointer.clientX > innerWidth / 2, pointer.clientY > innerHeight / 2];
  Object.assign(tooltip.style, {
    left: `${pointer.clientX + (flipX ? -18 : 18)}px`,
    top: `${pointer.clientY + (flipY ? -18 : 18)}px`,
    translate: `${flipX ? -100 : 0}% ${flipY ? -100 : 0}%`,
  });
}
