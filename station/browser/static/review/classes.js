// The bar of classes. It is the key to the colours, and gives a class to what is selected or chosen.

import { commandButton } from "../commands.js";
import { $, fill, make, swatch } from "../dom.js";
import { proposeClass, targets } from "../orders.js";
import { picture } from "../picture/picture.js";
import { LINES } from "../picture/shapes.js";
import { isOpen, shown, view } from "../shown.js";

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
  $("#classes").hidden = !picture.field || ["live", "map"].includes(view());
  if ($("#classes").hidden) return;
  const { object_classes, colours, class_keys, noun } = record;
  const count = aimedAt().length;
  $("#classes").classList.toggle("aimed", count > 0);
  fill($("#class-buttons"), [object_classes, colours, inGallery, isOpen()], () =>
    object_classes.map((type) => {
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
        : commandButton("exclude", `Exclude ${noun[+(count > 1)]}`),
      record.groups.length > 0 && commandButton("accept", "Accept"),
      object_classes.length > 0 && commandButton("reclassify", "Class…"),
    ];
  });
}

const tileSizes = (sides) =>
  Object.entries(sides).map(([unit, side]) => make("span.soft", `Each picture is ${side} ${unit} wide`));

const lineKey = () =>
  Object.entries(LINES).map(([status, { dash, crossed }]) => {
    const line = dash.length ? (dash[0] > 1 ? "dashed" : "dotted") : "solid";
    return make("span.line-key", make("i", { style: { "border-style": line } }, crossed && "×"), status);
  });
