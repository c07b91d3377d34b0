// The strip of references that are like the chosen cell, or like the whole case.

import { persist, pictureAddress, read, table } from "../api.js";
import { prepare } from "../commands.js";
import { $, capital, dotted, fill, make, swatch } from "../dom.js";
import { PLAIN_COLOUR, QUERY_COLOUR, strokeBoldly, trace } from "../picture/shapes.js";
import { chosen, chosenField, shown, view } from "../shown.js";
import { compareWith, comparedAt } from "./compare.js";
import { fetchedPicture } from "./crops.js";

const CLOSE_UP_SIDE = 120; // CSS pixels

/** The record's, unless the person has already chosen another object. */
export function similar() {
  const { similar: found = { neighbours: [] } } = shown.record ?? {};
  const [{ queried }, { field, id }] = [found, chosen()];
  const outrun = queried && (queried.field !== field || (id !== null && queried.object !== id));
  return outrun ? { neighbours: [], reason: "searching…" } : found;
}

export function drawSimilar() {
  const [{ record, state }, { neighbours, queried, reason }, field] = [shown, similar(), chosenField()];
  $("#similar").hidden =
    !field || ["live", "map"].includes(view()) || !(neighbours.length || record.library_classes.length);
  $("#similar").classList.toggle("updating", Boolean(record?.updating));
  const { attributes = [] } = table.workflows[record?.case.workflow] ?? {};
  const asked = queried && field?.state === "measured" && [field.id, field.generation, queried.object];
  fill($("#similar-title"), [asked, attributes], () =>
    asked
      ? `Like ${record.noun[0]} ${queried.object} of field ${field.number}`
      : `Similar ${attributes.length ? record.noun[1] : "cases"}`,
  );
  fill($("#attributes"), [attributes, record?.case.query.attributes], () => switches(attributes));
  fill($("#query"), asked, (signal) => asked && closeUps(field.id, queried.object, signal));
  fill($("#neighbours"), [neighbours, reason, record?.colours], (signal) =>
    neighbours.length
      ? neighbours.map((each, at) => neighbour(each, at, state.distances[at], signal))
      : make("p.soft", capital(reason ?? "")),
  );
  $("#neighbours")
    .querySelectorAll("button")
    .forEach((button, at) => (button.ariaPressed = view() === "compare" && at === comparedAt()));
}

/** A click searches by that attribute alone; with Shift it joins or leaves the others. */
function switches(attributes) {
  if (!attributes.length) return null;
  const used = shown.record.case.query.attributes;
  const button = (text, ariaPressed, title, wanted) => {
    const onclick = (event) => prepare("similar", { value: wanted(event).join() })();
    return make("button", { onclick, ariaPressed, title }, text);
  };
  const toggled = (name) => attributes.filter((each) => used.includes(each) !== (each === name));
  return [
    button("model’s choice", !used.length, "", () => []),
    attributes.map((name) =>
      button(name, used.includes(name), `By ${name} alone; Shift adds it`, (event) =>
        event.shiftKey ? toggled(name) : [name],
      ),
    ),
  ];
}

function neighbour({ field, object, label, votes }, at, distance, signal) {
  const picture = fetchedPicture("neighbour", { field, object }, `A reference: ${label}`, signal);
  return make(
    "figure.assessed",
    make("button", { onclick: () => compareWith(at), title: "Compare side by side" }, picture),
    make(
      "figcaption",
      make("b", { title: label }, swatch(shown.record.colours[label]), label),
      make("span.soft", { title: "Distance" }, dotted(distance, votes && "votes")),
    ),
  );
}

function closeUps(field, object, signal) {
  const side = Math.round(CLOSE_UP_SIDE * devicePixelRatio);
  const figures = ["query", "rebuilt shape"].map((caption) =>
    make("figure", make("canvas", { width: side, height: side }), make("figcaption", make("b", caption))),
  );
  const attempt = async () => {
    const found = await read("close-up", { field, object }, signal);
    const image = make("img", { src: pictureAddress(found.picture, "png") });
    await image.decode();
    figures[1].hidden = !found.sketch;
    drawCloseUps(...figures.map((figure) => figure.firstChild.getContext("2d")), found, image, side);
  };
  persist(attempt, signal);
  return figures;
}

function drawCloseUps(plain, rebuilt, { region, outlines, sketch }, image, side) {
  const zoom = side / Math.max(region.width, region.height);
  const [left, top] = [region.width, region.height].map((extent) => (side - extent * zoom) / 2);
  const place = { x: left - region.x * zoom, y: top - region.y * zoom, zoom };
  plain.drawImage(image, left, top, region.width * zoom, region.height * zoom);
  if (!sketch) return;
  for (const points of outlines) trace(rebuilt, points, place);
  Object.assign(rebuilt, { strokeStyle: PLAIN_COLOUR, lineWidth: devicePixelRatio }).stroke();
  rebuilt.beginPath();
  trace(rebuilt, sketch, place);
  Object.assign(rebuilt, { fillStyle: `${QUERY_COLOUR}44` }).fill();
  strokeBoldly(rebuilt, QUERY_COLOUR, 2);
}
