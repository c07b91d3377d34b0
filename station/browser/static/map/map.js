// The slide's map: what has been covered, a layer over it, and where the view is now.

import { commandButton } from "../commands.js";
import { $, capital, dotted, fill, make } from "../dom.js";
import { choose } from "../orders.js";
import { live } from "../picture/picture.js";
import { strokeBoldly, trace } from "../picture/shapes.js";
import { Stage } from "../picture/stage.js";
import { Tiles } from "../picture/tiles.js";
import { chosen, shown, view } from "../shown.js";
import { Chart } from "./chart.js";

const [VIEW_COLOUR, WORST_COLOUR] = ["#39e1ff", "#ff5d6c"];
const TINTED_BELOW = 0.5; // zoom: any closer, and a tint would hide the chromatin
const tints = make("canvas").getContext("2d");
let [chart, tiles] = [null, null];
let wantedMap = null; // it lasts until another field is chosen
let [followed, layerTitle] = [null, null];

export const mapStage = new Stage($("#map"), {
  onClick(_, point) {
    const field = fieldAt(point);
    if (field) choose(field);
  },
  onHover: (_, __, point) => describe((point && fieldAt(point)) || chosen().field),
});

const fieldAt = (point) => chart?.fields.at(...mapStage.view.inPicture(...point));
const layer = () => shown.record?.layers.find(({ title }) => title === layerTitle);

export function drawMap() {
  const maps = view() === "map" ? shown.record.maps : [];
  if (chosen().field !== followed) [followed, wantedMap] = [chosen().field, null];
  const holdsChosen = ({ fields }) => fields.some(({ field }) => field === followed);
  const map = maps.find(({ id }) => id === wantedMap) ?? maps.find(holdsChosen) ?? maps[0];
  if (map !== chart?.map) adopt(map);
  mapStage.show(
    chart && {
      field: map.id,
      width: chart.width,
      height: chart.height,
      mpp: map.unit === "µm" ? chart.pitch : null,
      draw,
    },
  );
  $("#map .warning").textContent = capital(tiles?.failure ?? "");
  $("#map-bar").hidden = !map;
  if (!map) return;
  const { layers, worst_field } = shown.record;
  const titles = maps.map(({ id, title, summary }) => [id, `${title}: ${summary}`]);
  fill($("#map-choice"), [titles, map.id], () => titles.length > 1 && mapChoice(titles, map.id));
  fill($("#layers"), [layers.map(({ title }) => title), layerTitle, worst_field], () => [
    layers.length > 0 && make("nav.switch", [null, ...layers.map(({ title }) => title)].map(layerButton)),
    worst_field &&
      commandButton("worst_area", [make("i.frame", { style: { color: WORST_COLOUR } }), "Worst area"]),
  ]);
  fill($("#legend"), [layer()?.least, layer()?.most, shown.state.camera], legend);
  describe(chosen().field);
}

/** A map that grows stays where the person put it. */
function adopt(map) {
  const [before, { view: place }] = [chart, mapStage];
  chart = map ? new Chart(map) : null;
  if (map?.id !== before?.map.id) {
    tiles?.close();
    tiles = map && new Tiles((...at) => chart.tiles(...at), shown.redraw);
  } else if (!place.fitted) {
    place.picture = { width: chart.width, height: chart.height };
    place.x += ((chart.left - before.left) / before.pitch) * place.zoom;
    place.y += ((chart.top - before.top) / before.pitch) * place.zoom;
    place.zoom *= chart.pitch / before.pitch;
  }
}

function draw(context, place) {
  const inView = chart.fields.within(place.bounds);
  const outline = (polygons) => {
    context.beginPath();
    for (const { points } of polygons) trace(context, points, place);
  };
  context.save();
  outline(inView);
  context.clip(); // what no field covers stays dark
  tiles.draw(context, place);
  context.restore();
  if (layer() && (place.zoom < TINTED_BELOW || place.fitted)) tint(context, place, inView, layer().colours);
  const [onMap, corners] = live.frame?.on_map ?? [];
  for (const [polygons, colour, width] of [
    [chart.fields.of(shown.record.worst_field), WORST_COLOUR, 5],
    [chart.fields.of(chosen().field), "#fff", 1.5],
    [onMap === chart.map.id ? [{ points: chart.polygon(corners) }] : [], VIEW_COLOUR, 2.5],
  ]) {
    outline(polygons);
    strokeBoldly(context, colour, width);
  }
}

/** Where fields overlap, the earliest shows alone: its objects are those that count, and a blend would mean nothing. */
function tint(context, place, fields, colours) {
  Object.assign(tints.canvas, place.screen);
  for (const { id, points } of fields.filter(({ id }) => id in colours).reverse()) {
    tints.beginPath();
    trace(tints, points, place);
    Object.assign(tints, { fillStyle: colours[id] }).fill();
  }
  context.globalAlpha = 0.6;
  context.drawImage(tints.canvas, 0, 0);
  context.globalAlpha = 1;
}

function describe(id) {
  const field = chart && shown.record?.fields.find((each) => each.id === id);
  $("#map .caption").textContent = chart ? `${chart.map.title}: ${chart.map.summary}` : "";
  $("#map-field").textContent = field
    ? dotted(
        `Field ${field.number}`,
        field.summary,
        field.label,
        layer()?.texts[id] && `${layer().title}: ${layer().texts[id]}`,
      )
    : "";
}

function mapChoice(titles, current) {
  const onchange = ({ target }) => {
    wantedMap = +target.value;
    target.blur(); // or it would take the keys
    shown.redraw();
  };
  const options = titles.map(([value, title]) =>
    make("option", { value, selected: value === current }, title),
  );
  return make("select", { onchange, ariaLabel: "Map" }, options);
}

function layerButton(title) {
  const onclick = () => {
    layerTitle = title;
    shown.redraw();
  };
  return make("button", { onclick, ariaPressed: title === layerTitle }, capital(title ?? "no layer"));
}

function legend() {
  const { least, most, ramp } = layer() ?? {};
  return [
    ramp && [least, make("i.ramp", { style: { background: `linear-gradient(to right, ${ramp})` } }), most],
    shown.state.camera && [make("i.frame", { style: { color: VIEW_COLOUR } }), "view now"],
  ];
}
