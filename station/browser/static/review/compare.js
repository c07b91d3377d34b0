// The query beside one reference, at the same µm per pixel. Moving either moves the other.

import { persist, read } from "../api.js";
import { $, capital, dotted, fill, make, swatch } from "../dom.js";
import { CHIEF_LINES } from "../picture/details.js";
import { shapesOf, UNMEASURED } from "../picture/field.js";
import { picture, stage } from "../picture/picture.js";
import { PLAIN_COLOUR } from "../picture/shapes.js";
import { Stage } from "../picture/stage.js";
import { storedTiles, Tiles } from "../picture/tiles.js";
import { show, shown, view } from "../shown.js";
import { similar } from "./similar.js";

let place = 0; // among the neighbours
let pair = null; // {key, work, facts, tiles, drawing, own, theirs, failure}
let aligned = null;

const other = new Stage($("#reference"), {
  onSteer: (before) => follow(other, stage, before),
  onResize() {
    aligned = null;
    shown.redraw();
  },
});
stage.listeners.onSteer = (before) => follow(stage, other, before);

export const comparedAt = () => Math.min(place, similar().neighbours.length - 1);

export function compareWith(at) {
  place = at;
  show("compare");
}

export function leaf(by) {
  const { length } = similar().neighbours;
  if (length) compareWith((comparedAt() + by + length) % length);
}

/** How many of `to`'s pixels are as long as one of `from`'s. Where a scale is unknown, pixels match. */
const ratio = (from, to) => (from.scene.mpp && to.scene.mpp ? from.scene.mpp / to.scene.mpp : 1);

function follow(from, to, before) {
  if (!from.scene || !to.scene) return;
  const [[x, y], [nowX, nowY], scale] = [to.view.centre, from.view.centre, ratio(from, to)];
  to.view.zoom = from.view.zoom / scale;
  to.view.centreOn(x + (nowX - before.centre[0]) * scale, y + (nowY - before.centre[1]) * scale);
  to.redraw();
}

export function drawComparison() {
  const { neighbours, queried, reason } = similar();
  const neighbour = view() === "compare" && picture.field ? neighbours[comparedAt()] : null;
  const key = neighbour && [neighbour.field, neighbour.object, queried?.field, queried?.object].join();
  if (key !== pair?.key) {
    pair?.work?.abort();
    pair?.tiles?.close();
    pair = { key };
    if (key) load(neighbour, queried);
  }
  other.showOutlines(stage.showsOutlines);
  other.show(pair.tiles ? scene(pair) : null);
  if (other.scene && stage.scene && aligned !== `${key} ${picture.framings}`) {
    aligned = `${key} ${picture.framings}`;
    other.view.zoom = stage.view.zoom / ratio(stage, other);
    other.view.centreOn(...(pair.facts.centre ?? [pair.facts.width / 2, pair.facts.height / 2]));
  }
  const unscaled = other.scene && !(other.scene.mpp && stage.scene?.mpp);
  $("#reference .empty").textContent = neighbour ? "" : capital(reason ?? "");
  $("#reference .trouble").textContent = capital(
    dotted(pair.failure, pair.tiles?.failure, unscaled && "a scale is unknown: sizes cannot be compared"),
  );
  const outlining = !pair.drawing && "drawing outlines…";
  fill(
    $("#reference .caption"),
    [neighbour, place, pair.facts?.scale, outlining],
    () =>
      neighbour && [
        swatch(shown.record.colours[neighbour.label]),
        make("b", neighbour.label),
        " · ",
        dotted(`reference ${comparedAt() + 1} of ${neighbours.length}`, pair.facts?.scale, outlining),
      ],
  );
  const own = queried ? pair.own : shown.record?.quantities;
  fill(
    $("#differences"),
    neighbour && [own, pair.theirs, neighbour.label],
    () =>
      neighbour &&
      differences(own ?? [], pair.theirs ?? [], queried ? `This ${shown.record.noun[0]}` : "This case"),
  );
}

const styleBy = (types, colours) => (id) =>
  id in types ? { status: "counted", colour: colours[types[id]] ?? PLAIN_COLOUR } : UNMEASURED;

function scene({ facts: { width, height, mpp, centre }, tiles, drawing }) {
  const queried = centre && drawing?.shapes.at(...centre);
  return { width, height, mpp, ...drawing, queried, draw: (context, at) => tiles.draw(context, at) };
}

async function load({ field, object }, queried) {
  const own = Object.assign(pair, { work: new AbortController() });
  const fetchThen = async (path, query, take) => {
    const { signal } = own.work;
    const onFailure = (error) => {
      own.failure = error.message;
      shown.redraw();
    };
    const found = await persist(() => read(path, query, signal), signal, onFailure);
    if (!found) return;
    Object.assign(own, { failure: null }, take(found));
    shown.redraw();
  };
  if (queried)
    fetchThen("measurements", { field: queried.field, object: queried.object }, (lines) => ({ own: lines }));
  await fetchThen("reference", { field, object }, (facts) => ({
    facts,
    theirs: facts.lines,
    tiles: new Tiles(storedTiles({ ...facts, id: field, reference: true }), shown.redraw),
  }));
  await fetchThen("reference-outlines", { field }, ({ drawing, types, quantities }) => ({
    drawing: { ...shapesOf(drawing), styleOf: styleBy(types, shown.record.colours) },
    theirs: queried ? own.theirs : quantities,
  }));
}

function differences(own, theirs, whose) {
  const lines = own.slice(0, CHIEF_LINES);
  const row = (title, cells) =>
    make(
      "tr",
      make("th", title),
      cells.map((cell) => make("td", cell)),
    );
  const textOf = ({ key }) => theirs.find((each) => each.key === key)?.text ?? "–";
  return (
    lines.length > 0 && [
      make(
        "thead",
        row(
          "",
          lines.map(({ title, meaning }) => make("span", { title: meaning }, title)),
        ),
      ),
      make(
        "tbody",
        row(
          whose,
          lines.map(({ text }) => text),
        ),
        row("Reference", lines.map(textOf)),
      ),
    ]
  );
}

$("#previous-reference").onclick = () => leaf(-1);
$("#next-reference").onclick = () => leaf(1);
