// The gallery: every cell by class with those that need a look first, and then the workflow's own exhibits.

import { $, capital, dotted, fill, make, swatch } from "../dom.js";
import { propose, proposeClass } from "../orders.js";
import { corrected, isOpen, keyOf, shown, view } from "../shown.js";
import { takesDrops } from "./classes.js";
import { cropPicture, loadCrops } from "./crops.js";
import { clickTile, dragTile, drawSelection, forgetSelection } from "./selection.js";

const gallery = $("#gallery");
let [sections, tiles] = [new Map(), new Map()]; // kept between drawings, with their pictures
let drawnFrom = [];
gallery.onscroll = loadCrops;

export function drawGallery() {
  const { record } = shown;
  if (record?.case.id !== drawnFrom[0]?.case.id) {
    [sections, tiles, drawnFrom] = [new Map(), new Map(), []];
    gallery.replaceChildren();
    forgetSelection();
    loadCrops();
  }
  if (view() !== "gallery") return forgetSelection();
  const facts = [record, ...shown.corrections];
  if (facts.length !== drawnFrom.length || facts.some((each, at) => each !== drawnFrom[at])) layOut(record);
  drawnFrom = facts;
  drawSelection();
}

function layOut(record) {
  const fields = new Map(record.fields.map((each) => [each.id, each]));
  const [earlierSections, earlierTiles] = [sections, tiles];
  [sections, tiles] = [new Map(), new Map()];
  for (const part of [...classParts(record), ...record.galleries.map(exhibitPart)]) {
    const nodes = part.objects
      .filter(({ field }) => fields.get(field)?.state === "measured")
      .map((object) => tileFor(object, fields.get(object.field), part, earlierTiles));
    if (!nodes.length) continue;
    const section = earlierSections.get(part.name) ?? newSection(part);
    sections.set(part.name, section);
    section.objects = nodes.map(({ object }) => object);
    drawHeading(section, part);
    keepChildren(section.lastChild, nodes);
  }
  keepChildren(gallery, [...sections.values()]);
  loadCrops();
}

/** Moves only what is out of place, which keeps a drag alive and the scroll where it is. */
function keepChildren(parent, nodes) {
  const kept = new Set(nodes);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function classParts({ groups, object_classes }) {
  const objects = groups.flatMap((group) => group.objects).map(corrected);
  objects.sort((one, other) => one.field - other.field || one.id - other.id);
  const byType = Map.groupBy(objects, ({ type }) => type);
  const types = [...new Set([...object_classes, ...byType.keys()])].filter((type) => byType.has(type));
  return [true, false].flatMap((doubtful) =>
    types.map((type) => ({
      name: `${doubtful} ${type}`,
      title: capital(type),
      type,
      doubtful,
      objects: byType.get(type).filter(({ review }) => Boolean(review) === doubtful),
    })),
  );
}

const exhibitPart = ({ title, mark, exhibits }) => ({
  name: title,
  title,
  mark,
  objects: exhibits.map(corrected),
});

function newSection({ title, type, doubtful }) {
  const list = make("div.tiles", { role: "listbox", ariaMultiSelectable: true, ariaLabel: title });
  const section = make(
    `section.${doubtful ? "doubtful" : type ? "class" : "exhibits"}`,
    make("header"),
    list,
  );
  if (type) takesDrops(section, type);
  section.dataset.type = type ?? "";
  return section;
}

function drawHeading(section, { title, type, doubtful }) {
  const { objects } = section;
  const accepts = type && isOpen() && objects.some(({ decided_by }) => decided_by !== "person");
  const onclick = (event) => event.detail > 1 || proposeClass(type, section.objects, "accept").act();
  const colour = shown.record.colours[type];
  fill(section.firstChild, [objects.length, accepts, colour], () => [
    make("h3", { title }, type && swatch(colour), title),
    make("span.count", `${objects.length}${doubtful ? " to look at" : ""}`),
    accepts &&
      make("button", { onclick, ariaLabel: `Accept all as ${type}` }, objects[1] ? "Accept all" : "Accept"),
  ]);
}

function tileFor(object, field, { name, type, mark }, earlier) {
  const side = shown.state.crop_sides[field.mpp ? "µm" : "px"];
  const key = [type ? "" : name, keyOf(object), field.generation, side].join();
  let tile = earlier.get(key);
  if (!tile) {
    tile = make("figure.tile", { role: "option" }, cropPicture(object, side), make("figcaption"));
    tile.onclick = (event) => event.target.closest("button") || clickTile(tile, event);
    tile.ondragstart = (event) => {
      event.dataTransfer.setData("application/x-cells", "");
      dragTile(tile);
    };
  }
  tiles.set(key, Object.assign(tile, { object }));
  const colour = shown.record.colours[object.type];
  fill(tile.lastChild, [object, field.number, colour, isOpen()], () => {
    const words = dotted(
      !field.mpp && "no scale",
      object.caption,
      object.review,
      object.decided_by === "person" && `✓ ${object.changed_from ? `was ${object.changed_from}` : ""}`,
    );
    const title = dotted(
      `Field ${field.number}, ${shown.record.noun[0]} ${object.id}`,
      object.type,
      object.caption,
      object.review,
      object.decision,
    );
    Object.assign(tile, { title, ariaLabel: title, draggable: isOpen() });
    tile.style.setProperty("--colour", colour ?? "var(--rule)");
    return [words && make("span", words), mark && answers(object, mark)];
  });
  return tile;
}

function answers(object, mark) {
  const button = (name, yes, text) => {
    const onclick = () => propose(name, mark, [object], { marks: { ...object.marks, [mark]: yes } }).act();
    const ariaPressed = object.marks?.[mark] === yes;
    return make(
      "button",
      { onclick, ariaPressed, disabled: !isOpen(), title: `${capital(mark)}: ${text}` },
      text,
    );
  };
  return make("nav.switch", button("mark", true, "Yes"), button("unmark", false, "No"));
}
