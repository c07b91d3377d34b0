// The query beside its nearest references, with their votes and the attributes that found them.

import { address, bitmapOf, parcel, table } from "./api.js";
import { closeButton, showDialog } from "./commands.js";
import { $, capital, colourOf, fill, make, number } from "./dom.js";
import { QUERY_COLOUR, strokeBoldly, STYLES, trace } from "./shapes.js";

const CLOSE_UP_SIDE = 160; // CSS pixels

export function drawGallery(shown, commands) {
  const { neighbours = [], queried = null } = shown?.assessment ?? {};
  const field = shown?.fields.find(({ id }) => id === queried?.field);
  $("#gallery").hidden = !neighbours.length && !queried;
  $("#gallery").classList.toggle("updating", Boolean(shown?.updating));
  if ($("#gallery").hidden) return;
  const asked = queried && field?.state === "measured" && [field.id, field.generation, queried.object];
  fill($("#gallery-title"), [asked, neighbours, shown.updating], () => title(shown, field));
  fill(
    $("#attributes"),
    [queried, shown.query.attributes, shown.state],
    () => queried && switches(shown, commands),
  );
  fill($("#query"), asked, () => asked && closeUps(field.id, queried.object));
  fill($("#neighbours"), [neighbours, shown.classes], () =>
    neighbours.map((each) => neighbour(each, shown.classes)),
  );
}

function title({ assessment: { queried, neighbours }, noun, updating }, field) {
  const votes = [
    ...Map.groupBy(
      neighbours.filter((each) => each.votes),
      (each) => each.label,
    ),
  ]
    .sort((one, other) => other[1].length - one[1].length)
    .map(([label, voters]) => `${voters.length} ${label}`);
  return [
    queried && field
      ? `${capital(noun[0])} ${queried.object} of field ${field.number} and its likes`
      : "Most similar confirmed cases",
    make(
      "span",
      updating
        ? "updating…"
        : votes.length
          ? `votes: ${votes.join(", ")}`
          : "nearest first, with distances; they do not vote",
    ),
  ];
}

function switches({ assessment, query, state }, commands) {
  const used = query.attributes.length ? query.attributes : assessment.queried.attributes;
  const button = (text, ariaPressed, attributes) => {
    const onclick = () => commands.send("similar", { value: attributes.join() });
    return make("button", { onclick, ariaPressed, disabled: state !== "open" }, text);
  };
  const toggled = (name) => table.attributes.filter((each) => used.includes(each) !== (each === name));
  return [
    table.attributes.map((name) => button(name, used.includes(name), toggled(name))),
    button("model’s choice", !query.attributes.length, []),
  ];
}

function closeUps(field, object) {
  const side = Math.round(CLOSE_UP_SIDE * devicePixelRatio);
  const figures = ["query", "outline", "rebuilt shape"].map((caption) =>
    make(
      "figure.assessed",
      make("canvas", { width: side, height: side }),
      make("figcaption", make("b", caption)),
    ),
  );
  const contexts = figures.map((figure) => figure.firstChild.getContext("2d"));
  parcel("close-up", { field, object })
    .then(async (found) => {
      figures[2].hidden = !found.sketch;
      drawCloseUps(contexts, found, await bitmapOf(found.tail), side);
    })
    .catch((error) => figures[0].lastChild.append(make("span.refused", error.message)));
  return figures;
}

function drawCloseUps([plain, outlined, rebuilt], { region, outlines, nuclei, sketch }, bitmap, side) {
  const zoom = side / Math.max(region.width, region.height);
  const [left, top] = [region.width, region.height].map((extent) => (side - extent * zoom) / 2);
  const view = { x: left - region.x * zoom, y: top - region.y * zoom, zoom };
  const path = (context, polygons) => {
    context.beginPath();
    for (const points of polygons) trace(context, points, view);
  };
  for (const context of [plain, outlined]) {
    context.imageSmoothingQuality = "high";
    context.drawImage(bitmap, left, top, region.width * zoom, region.height * zoom);
  }
  bitmap.close();
  path(outlined, [...outlines, ...nuclei]);
  Object.assign(outlined, { strokeStyle: STYLES.counted.colour, lineWidth: 2 * devicePixelRatio }).stroke();
  if (!sketch) return;
  path(rebuilt, [sketch]);
  rebuilt.fillStyle = `${QUERY_COLOUR}44`;
  rebuilt.fill();
  strokeBoldly(rebuilt, QUERY_COLOUR, 2);
}

function neighbour({ field, object, label, distance, votes }, classes) {
  const picture = (enlarged) =>
    make("img", { src: address("neighbour", { field, object, enlarged }), alt: `A reference: ${label}` });
  const onclick = () =>
    showDialog(make("div.heading", make("h2", `Reference: ${label}`), closeButton("Close")), picture(true));
  return make(
    `figure.assessed.${colourOf(label, classes)}`,
    make("button", { onclick, title: "Enlarge" }, picture(false)),
    make(
      "figcaption",
      make("b", { title: label }, label),
      make("span.soft", { title: "Distance" }, number(distance), votes && " · votes"),
    ),
  );
}
