// The bar of classes. It is the key to the colours, and gives a class to what is selected or chosen.

import { table } from "../api.js";
import { commandButton } from "../commands.js";
import { $, fill, make, swatch } from "../dom.js";
import { proposeClass, targets } from "../orders.js";
import { picture } from "../picture/picture.js";
import { LINES } from "../picture/shapes.js";
import { isOpen, shown, view } from "../shown.js";

const ONE_ROW = 6; // with more classes, a picture is topped only by its own

/** By class. The commands that a review cannot do without keep their own keys. */
export function classKeys() {
  const kept = ["accept", "exclude", "reclassify", "next_doubtful"].map((name) => table.commands[name].key);
  return Object.fromEntries(
    Object.entries(shown.record?.class_keys ?? {}).filter(([, key]) => !kept.includes(key)),
  );
}

export function takesDrops(node, type) {
  node.ondragover = (event) => {
    if (!event.dataTransfer.types.includes("application/x-cells")) return;
    event.preventDefault();
    node.classList.add("over");
  };
  node.ondragleave = () => node.classList.remove("over");
  node.ondrop = (event) => {
    event.preventDefault();
    node.classList.remove("over");
    const moved = [...shown.selection.values()].filter((each) => each.type !== type);
    if (moved.length) proposeClass(type, moved).act();
  };
  return node;
}

/** In the gallery only a selection is acted on, so that without one a class's button can lead to its cells. */
const aimedAt = () => (!isOpen() || (view() === "gallery" && !shown.selection.size) ? [] : targets());

export function drawClasses() {
  const { record, state } = shown;
  const inGallery = view() === "gallery";
  const place = inGallery ? $(".toolbar") : $("#classes");
  if ($("#aim").parentNode !== place) place.append($("#aim"));
  $("#classes").hidden = !picture.field || ["live", "map"].includes(view());
  if ($("#classes").hidden) return;
  const [{ object_classes, colours, noun }, class_keys] = [record, classKeys()];
  const count = aimedAt().length;
  $("#classes").classList.toggle("aimed", count > 0);
  const offered = inGallery || object_classes.length <= ONE_ROW ? object_classes : inField(object_classes);
  fill($("#class-buttons"), [offered, colours, inGallery, isOpen()], () =>
    offered.map((type) => {
      const onclick = (event) => {
        if (event.detail > 1) return;
        if (aimedAt().length) return proposeClass(type).act();
        [...$("#gallery").children].find(({ dataset }) => dataset.type === type)?.scrollIntoView();
      };
      const key = inGallery && isOpen() && class_keys[type];
      return takesDrops(
        make("button", { onclick }, swatch(colours[type]), type, key && make("kbd", key)),
        type,
      );
    }),
  );
  const excluded = count === 1 && !inGallery && picture.field.object(aimedAt()[0].id)?.status === "excluded";
  fill($("#aim"), [count, excluded, inGallery, noun, state.crop_sides, view()], () => {
    if (!count) return inGallery ? tileSizes(state.crop_sides) : view() === "field" && lineKey();
    return [
      inGallery && make("b", `${count} selected`),
      excluded
        ? commandButton("include", `Include ${noun[0]}`)
        : commandButton("exclude", inGallery ? "Exclude" : `Exclude ${noun[0]}`),
      record.groups.length > 0 && commandButton("accept", "Accept"),
      object_classes.length > 0 && commandButton("reclassify", "Class…"),
    ];
  });
}

function inField(classes) {
  const present = new Set([...picture.field.objects.values()].map(({ type }) => type));
  return classes.filter((type) => present.has(type));
}

const tileSizes = (sides) =>
  Object.entries(sides).map(([unit, side]) => make("span.soft", `Each picture is ${side} ${unit} wide`));

const lineKey = () =>
  Object.entries(LINES).map(([status, { dash, crossed }]) => {
    const line = dash.length ? (dash[0] > 1 ? "dashed" : "dotted") : "solid";
    return make("span.line-key", make("i", { style: { "border-style": line } }, crossed && "×"), status);
  });
